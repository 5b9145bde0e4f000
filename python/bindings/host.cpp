#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "numeric/simd_level.h"
#include "toolchain/cache.h"
#include "toolchain/compiler.h"

namespace nb = nanobind;

namespace tileprobe {

void init_host(nb::module_& core) {
  nb::module_ module = core.def_submodule("host", "What this machine has.");
  module.def("compiler", [] {
    const Compiler compiler = find_compiler();
    return nb::make_tuple(compiler.command, compiler.is_clang ? "clang" : "GCC", compiler.version);
  });
  module.def("simd_levels", [] {
    std::vector<std::string_view> names;
    for (const SimdLevel level : host_simd_levels()) names.push_back(name(level));
    return nb::make_tuple(name(simd_level()), names);
  });
  module.def("cache_folder",
             [] { return nb::steal(PyUnicode_DecodeFSDefault(Cache::from_environment().folder().c_str())); });
}

}  // namespace tileprobe
