include(${CMAKE_CURRENT_LIST_DIR}/simd.cmake)

# Contraction is off everywhere, so that a result does not depend on whether the host has FMA.
function(tileprobe_compile_options target)
  target_compile_options(${target} PRIVATE -ffp-contract=off -Wall -Wextra -Wno-missing-field-initializers
                                           $<$<BOOL:${TILEPROBE_DEVELOP}>:-Werror>)
endfunction()

# Compiles each folder's files as one unit, which takes a third of the time. So names in anonymous namespaces must
# differ within a folder.
function(build_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source ${ARGN})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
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
  build_by_folder(${name} ${sources})
  add_simd_levels(${name} ${sources})
  include(${folder}/room.cmake OPTIONAL)
  set_property(GLOBAL APPEND PROPERTY TILEPROBE_ROOMS ${name})
endfunction()
