find_package(Threads REQUIRED)
target_link_libraries(compare PRIVATE Threads::Threads)
