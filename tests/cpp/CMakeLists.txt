find_package(GTest REQUIRED)
find_library(MPFR_FILE mpfr REQUIRED)

# Tests are built without optimisation, which halves their build time.
add_custom_target(cpp_tests)
function(add_test_program name library)
  add_executable(${name}_test EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${name}_test PRIVATE ${library} GTest::gtest_main ${MPFR_FILE} ${CMAKE_DL_LIBS})
  target_include_directories(${name}_test PRIVATE .)
  tileprobe_compile_options(${name}_test)
  target_compile_options(${name}_test PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
  add_dependencies(cpp_tests ${name}_test)
endfunction()

# tests/cpp/ROOM becomes the program ROOM_test.
get_property(rooms GLOBAL PROPERTY TILEPROBE_ROOMS)
foreach(room ${rooms})
  file(GLOB sources CONFIGURE_DEPENDS ${room}/*.cpp)
  if(sources)
    add_test_program(${room} ${room} ${sources})
  endif()
endforeach()

if(SIMD_LEVELS)
  add_test(NAME simd_leaks COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DBUILD=${PROJECT_BINARY_DIR} -P
                                   ${CMAKE_CURRENT_SOURCE_DIR}/simd_leaks.cmake)
endif()

add_library(fuzz_targets STATIC EXCLUDE_FROM_ALL fuzz/targets.cpp)
target_link_libraries(fuzz_targets PUBLIC driver onboard tiling view)
target_include_directories(fuzz_targets PUBLIC .)
target_compile_definitions(fuzz_targets PUBLIC TILEPROBE_TESTS="${PROJECT_SOURCE_DIR}/tests")
tileprobe_compile_options(fuzz_targets)
target_compile_options(fuzz_targets PRIVATE -O0)
add_test_program(crashes fuzz_targets fuzz/crashes_test.cpp)

# Only clang can link it; see scripts/fuzz.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/fuzzer.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_targets)
tileprobe_compile_options(fuzzer)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
