find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOSTRIP ${sources})
tileprobe_compile_options(_core)
# Kernels call into the ascendc room, which the linker cannot know.
target_link_libraries(_core PRIVATE ascendc bundle driver network onboard repair report ir passes runtime tiling torch_source verify view ${CMAKE_DL_LIBS})
set_property(TARGET _core PROPERTY LINK_LIBRARY_OVERRIDE_ascendc WHOLE_ARCHIVE)
target_link_options(_core PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS _core LIBRARY DESTINATION tileprobe)
