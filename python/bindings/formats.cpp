#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "formats/read.h"
#include "path.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {

void init_formats(nb::module_& module) {
  module.def(
      "read_tensors",
      [](nb::handle path, const std::string& dtype, std::optional<Shape> shape) {
        nb::dict found;
        for (const auto& [key, tensor] : read_tensors(to_path(path), {parse_dtype(dtype), shape})) {
          const Tensor dense = tensor.clone();
          const nb::bytes elements(dense.data, bytes_of(dense.dtype, dense.count()));
          found[key.c_str()] = nb::make_tuple(std::string(name(dense.dtype)), dense.shape, elements);
        }
        return found;
      },
      "path"_a, "dtype"_a = "", "shape"_a = nb::none(),
      "Each tensor in a file by name, as its dtype, its shape and a copy of its elements in row-major order.");
}

}  // namespace tileprobe
