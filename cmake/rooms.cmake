include(${CMAKE_CURRENT_LIST_DIR}/simd.cmake)

# Contraction is off everywhere, so that a result does not depend on whether the host has FMA. A target's files are compiled as
# one unit, since most of a file's time goes to headers and templates that its neighbours need too.
function(tileprobe_compile_options target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${target} PRIVATE -ffp-contract=off -Wall -Wextra -Wno-missing-field-initializers
                                           $<$<BOOL:${TILEPROBE_DEVELOP}>:-Werror>)
endfunction()

# room(NAME USES ...) builds src/NAME. Its headers are reached through a folder that holds nothing else, so an
# include of a room that it does not use fails to compile. A room.cmake in the folder may add to the target.
function(room name)
  cmake_parse_arguments(PARSE_ARGV 1 ROOM "" "" USES)
  set(folder ${PROJECT_SOURCE_DIR}/src/${name})
  set(door ${PROJECT_BINARY_DIR}/rooms/${name})
  file(MAKE_DIRECTORY ${door})
  file(CREATE_LINK ${folder} ${door}/${name} SYMBOLIC)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
  add_library(${name} STATIC ${sources})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(${name} PUBLIC ${door})
  target_link_libraries(${name} PUBLIC ${ROOM_USES})
  tileprobe_compile_options(${name})
  add_simd_levels(${name} ${sources})
  include(${folder}/room.cmake OPTIONAL)
  set_property(GLOBAL APPEND PROPERTY TILEPROBE_ROOMS ${name})
endfunction()
