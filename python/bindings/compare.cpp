#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>

#include "diagnose/compare_files.h"
#include "network/plan.h"
#include "path.h"
#include "report/json.h"
#include "report/notebook.h"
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

std::optional<Standard> standard_of(nb::handle flag) {
  return flag.is_none() ? std::nullopt : std::optional(Standard(to_path(flag)));
}

std::tuple<std::string, std::string, std::string> compare_arrays(nb::handle actual, nb::handle golden, Number rtol,
                                                                 Number atol, nb::handle standard, nb::handle peer) {
  const Tensor actual_tensor = to_tensor(actual, "the actual");
  const Tensor golden_tensor = to_tensor(golden, "the golden");
  const Tensor peer_tensor = peer.is_none() ? Tensor() : to_tensor(peer, "the peer");
  CompareOptions options{.tolerance = {rtol, atol}, .standard = standard_of(standard)};
  if (!peer.is_none()) options.peer = "the peer";
  options.check();
  const nb::gil_scoped_release release;
  const ComparisonResult result = analyse(actual_tensor, golden_tensor, options.peer ? &peer_tensor : nullptr, options);
  return {to_json(result), to_text(result), to_notebook(result)};
}

Report compare_paths(nb::handle actual, nb::handle golden, Number rtol, Number atol, nb::handle dtype,
                     nb::handle shape) {
  const std::string actual_path = to_path(actual);
  const std::string golden_path = to_path(golden);
  const CompareOptions options{{rtol, atol}, flag_text(dtype), flag_text(shape)};
  const nb::gil_scoped_release release;
  return compare_files(actual_path, golden_path, options);
}

std::unique_ptr<network::Plan> plan_paths(nb::handle actual, nb::handle golden, Number rtol, Number atol,
                                          nb::handle dtype, nb::handle shape, nb::handle standard, nb::handle peer) {
  const std::string actual_path = to_path(actual);
  const std::string golden_path = to_path(golden);
  const CompareOptions options{
      {rtol, atol}, flag_text(dtype), flag_text(shape), standard_of(standard), flag_text(peer)};
  const nb::gil_scoped_release release;
  return network::plan_comparison(actual_path, golden_path, options);
}

void bind_plan(nb::module_& module) {
  using network::Plan;
  nb::class_<Plan>(module, "Plan", "A comparison as numbered jobs, which may run on any machine.")
      .def_prop_ro("size", &Plan::size)
      .def_prop_ro("fingerprint", &Plan::fingerprint)
      .def("run", &Plan::run, nb::call_guard<nb::gil_scoped_release>())
      .def("give",
           [](Plan& plan, std::int64_t begin, std::int64_t end) {
             const std::string results = plan.give(begin, end);
             return nb::bytes(results.data(), results.size());
           })
      .def("take", [](Plan& plan, std::int64_t begin, std::int64_t end,
                      const nb::bytes& results) { plan.take(begin, end, {results.c_str(), results.size()}); })
      .def("conclude", &Plan::conclude, nb::call_guard<nb::gil_scoped_release>());
  module.def("plan_comparison", plan_paths, "actual"_a, "golden"_a, "rtol"_a.none(), "atol"_a.none(), "dtype"_a.none(),
             "shape"_a.none(), "standard"_a.none(), "peer"_a.none());
}

}  // namespace

void init_compare(nb::module_& module) {
  bind_plan(module);
  module.def("compare", compare_arrays, "actual"_a.none(), "golden"_a.none(), "rtol"_a = nb::none(),
             "atol"_a = nb::none(), "standard"_a = nb::none(), "peer"_a = nb::none(),
             "The error analysis of two arrays, as JSON, text and HTML.");
  module.def("compare_files", compare_paths, "actual"_a, "golden"_a, "rtol"_a = nb::none(), "atol"_a = nb::none(),
             "dtype"_a = nb::none(), "shape"_a = nb::none(), "Compares two tensor files, or two folders of them.");
}

}  // namespace tileprobe
