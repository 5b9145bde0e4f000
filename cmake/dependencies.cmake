include(FetchContent)

# Sets OUT to a folder that holds HEADER: the system's, else that of the distribution's PACKAGE unpacked into the
# build folder (which needs neither root nor GitHub), else that of a pinned release.
function(locate_library out)
  cmake_parse_arguments(PARSE_ARGV 1 LIB "" "HEADER;PACKAGE;GIT;TAG" "")
  set(unpacked ${PROJECT_BINARY_DIR}/packages/${LIB_PACKAGE})
  find_path(${out} ${LIB_HEADER})
  if(NOT ${out})
    file(MAKE_DIRECTORY ${unpacked})
    execute_process(COMMAND sh -c "apt-get download ${LIB_PACKAGE} && dpkg-deb -x ${LIB_PACKAGE}_*.deb ."
                    WORKING_DIRECTORY ${unpacked} OUTPUT_QUIET ERROR_QUIET)
    find_path(${out} ${LIB_HEADER} PATHS ${unpacked}/usr/include NO_DEFAULT_PATH)
  endif()
  if(NOT ${out})
    message(STATUS "${LIB_PACKAGE} is not installed: fetching ${LIB_GIT} at ${LIB_TAG}")
    FetchContent_Declare(${out} GIT_REPOSITORY ${LIB_GIT} GIT_TAG ${LIB_TAG} GIT_SHALLOW ON SOURCE_SUBDIR none)
    FetchContent_MakeAvailable(${out})
    FetchContent_GetProperties(${out} SOURCE_DIR fetched)
    find_path(${out} ${LIB_HEADER} PATHS ${fetched}/include ${fetched} NO_DEFAULT_PATH REQUIRED)
  endif()
endfunction()

locate_library(FMT_FOLDER HEADER fmt/format.h PACKAGE libfmt-dev GIT https://github.com/fmtlib/fmt TAG 10.2.1)
add_library(fmt_headers INTERFACE)
target_include_directories(fmt_headers SYSTEM INTERFACE ${FMT_FOLDER})

locate_library(JSON_FOLDER HEADER nlohmann/json.hpp PACKAGE nlohmann-json3-dev GIT https://github.com/nlohmann/json
               TAG v3.11.3)
add_library(json_headers INTERFACE)
target_include_directories(json_headers SYSTEM INTERFACE ${JSON_FOLDER})

locate_library(PROTOZERO_FOLDER HEADER protozero/pbf_reader.hpp PACKAGE libprotozero-dev
               GIT https://github.com/mapbox/protozero TAG v1.7.1)
add_library(protozero_headers INTERFACE)
target_include_directories(protozero_headers SYSTEM INTERFACE ${PROTOZERO_FOLDER})

# Every Python has zlib's shared library, so only the header may be missing.
locate_library(ZLIB_FOLDER HEADER zlib.h PACKAGE zlib1g-dev GIT https://github.com/madler/zlib TAG v1.3.1)
find_library(ZLIB_FILE NAMES z libz.so.1 REQUIRED)
add_library(zlib_library INTERFACE)
target_include_directories(zlib_library SYSTEM INTERFACE ${ZLIB_FOLDER})
target_link_libraries(zlib_library INTERFACE ${ZLIB_FILE})
