# Fails if code that is compiled for a wide instruction set could run on a CPU that lacks it: through a function whose
# name another level shares, of which the linker keeps any one copy, or through a static initialiser.
file(GLOB_RECURSE objects ${BUILD}/CMakeFiles/*.avx*.o)
if(NOT objects)
  message(FATAL_ERROR "${BUILD} holds no object file of a SIMD level")
endif()
execute_process(COMMAND ${NM} --demangle --defined-only ${objects} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " ([TW] |t _GLOBAL__sub_I)[^\n]*" leaks "${symbols}")
list(FILTER leaks EXCLUDE REGEX "SimdLevel\\)[0-9]|::avx[0-9]+::|__clang_call_terminate")
if(leaks)
  list(JOIN leaks "\n" leaks)
  message(FATAL_ERROR "These leak from a SIMD level:\n${leaks}")
endif()
