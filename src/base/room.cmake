set_source_files_properties(${folder}/fmt_library.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
find_package(Threads REQUIRED)
target_link_libraries(base PUBLIC Threads::Threads)
