set_source_files_properties(${folder}/fmt_library.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
