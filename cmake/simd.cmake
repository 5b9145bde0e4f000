# The levels above the baseline (SSE2 or NEON). src/numeric/simd_level.cpp asks the CPU for the same features.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(SIMD_LEVELS avx2 avx512)
  set(SIMD_FLAGS_avx2 -mavx2 -mfma -mf16c)
  set(SIMD_FLAGS_avx512 ${SIMD_FLAGS_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
endif()

# Integer lanes wrap. Optimisation is on in every build type, as it is what inlines the helpers that levels share.
set(SIMD_FLAGS -O2 -fwrapv -fno-math-errno -Wno-psabi)

# Compiles each of the given sources that is named *.simd.cpp once more for every level; see src/numeric/simd_level.h.
# Sanitizers watch only the baseline, whose source is the same: they make these files slow to compile.
function(add_simd_levels target)
  list(FILTER ARGN INCLUDE REGEX "\\.simd\\.cpp$")
  foreach(source ${ARGN})
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${SIMD_FLAGS}")
    cmake_path(GET source STEM stem)
    foreach(level ${SIMD_LEVELS})
      set(copy ${PROJECT_BINARY_DIR}/simd/${target}/${stem}.${level}.cpp)
      cmake_path(GET copy PARENT_PATH folder)
      file(RELATIVE_PATH original ${folder} ${source})
      file(CONFIGURE OUTPUT ${copy} CONTENT "#define TILEPROBE_LEVEL ${level}\n#include \"${original}\"\n")
      set_source_files_properties(${copy} PROPERTIES COMPILE_OPTIONS "${SIMD_FLAGS};${SIMD_FLAGS_${level}};-fno-sanitize=all")
      target_sources(${target} PRIVATE ${copy})
    endforeach()
  endforeach()
endfunction()
