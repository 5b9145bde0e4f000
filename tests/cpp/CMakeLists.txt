find_package(GTest REQUIRED)
find_library(MPFR_FILE mpfr REQUIRED)

# tests/cpp/ROOM becomes the program ROOM_test. Tests are built without optimisation, which halves their build time.
add_custom_target(cpp_tests)
get_property(rooms GLOBAL PROPERTY TILEPROBE_ROOMS)
foreach(room ${rooms})
  file(GLOB sources CONFIGURE_DEPENDS ${room}/*.cpp)
  if(sources)
    add_executable(${room}_test EXCLUDE_FROM_ALL ${sources})
    target_link_libraries(${room}_test PRIVATE ${room} GTest::gtest_main ${MPFR_FILE} ${CMAKE_DL_LIBS})
    target_include_directories(${room}_test PRIVATE .)
    tileprobe_compile_options(${room}_test)
    target_compile_options(${room}_test PRIVATE -O0)
    add_test(NAME ${room} COMMAND ${room}_test --gtest_brief=1)
    add_dependencies(cpp_tests ${room}_test)
  endif()
endforeach()

if(SIMD_LEVELS)
  add_test(NAME simd_leaks COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DBUILD=${PROJECT_BINARY_DIR} -P
                                   ${CMAKE_CURRENT_SOURCE_DIR}/simd_leaks.cmake)
endif()
