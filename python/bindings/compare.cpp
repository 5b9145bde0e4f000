#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include "diagnose/compare_files.h"
#include "path.h"
#include "report/json.h"
#include "report/text.h"
#include "tensor.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {

using Number = std::optional<double>;

std::optional<std::string> flag_text(nb::handle flag) {
  return flag.is_none() ? std::nullopt : std::optional(to_path(flag));  // Like a path, an argument may be any bytes.
}

std::pair<std::string, std::string> compare_arrays(nb::handle actual, nb::handle golden, Number rtol, Number atol) {
  const Tensor actual_tensor = to_tensor(actual, "the actual");
  const Tensor golden_tensor = to_tensor(golden, "the golden");
  const nb::gil_scoped_release release;
  const ComparisonResult result = analyse(actual_tensor, golden_tensor, {rtol, atol});
  return {to_json(result), to_text(result)};
}

Report compare_paths(nb::handle actual, nb::handle golden, Number rtol, Number atol, nb::handle dtype,
                     nb::handle shape) {
  const std::string actual_path = to_path(actual);
  const std::string golden_path = to_path(golden);
  const CompareOptions options{{rtol, atol}, flag_text(dtype), flag_text(shape)};
  const nb::gil_scoped_release release;
  return compare_files(actual_path, golden_path, options);
}

}  // namespace

void init_compare(nb::module_& module) {
  module.def("compare", compare_arrays, "actual"_a.none(), "golden"_a.none(), "rtol"_a = nb::none(),
             "atol"_a = nb::none(), "The error analysis of two arrays, as JSON and as text.");
  module.def("compare_files", compare_paths, "actual"_a, "golden"_a, "rtol"_a = nb::none(), "atol"_a = nb::none(),
             "dtype"_a = nb::none(), "shape"_a = nb::none(), "Compares two tensor files, or two folders of them.");
}

}  // namespace tileprobe
