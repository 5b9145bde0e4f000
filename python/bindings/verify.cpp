#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "path.h"
#include "tensor.h"
#include "tensor/layout.h"
#include "verify/staged_folder.h"
#include "verify/verification.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {

using Tolerances = std::pair<double, double>;

/// As the kernel sees it: with at least one axis, and with bytes read as its parameter's type.
Tensor as_parameter(nb::handle array, const ir::Graph& graph, std::size_t index) {
  Tensor tensor = to_tensor(array);
  if (tensor.shape.empty()) tensor = reshaped(tensor, {1});
  if (index >= graph.parameters.size()) return tensor;
  const DType dtype = graph.type(graph.parameters[index]).dtype;
  if (dtype == tensor.dtype) return tensor;
  tensor = packed(tensor);
  tensor.shape.back() = tensor.shape.back() * bits(tensor.dtype) / bits(dtype);
  return Tensor::over(dtype, tensor.shape, tensor.data, tensor.owner);
}

std::vector<Tensor> to_arguments(const ir::Graph& graph, const nb::sequence& arrays) {
  std::vector<Tensor> tensors;
  for (const nb::handle array : arrays) tensors.push_back(as_parameter(array, graph, tensors.size()));
  return tensors;
}

verify::Goldens to_goldens(const ir::Graph& graph, const nb::sequence& arrays) {
  verify::Goldens goldens;
  for (const nb::handle array : arrays)
    goldens.push_back(array.is_none() ? std::nullopt : std::optional(as_parameter(array, graph, goldens.size())));
  return goldens;
}

/// Through Python, so that it keeps its place among the script's own lines.
void print_line(const std::string& line) {
  const nb::gil_scoped_acquire gil;
  nb::print(nb::steal(PyUnicode_DecodeUTF8(line.data(), std::ssize(line), "replace")));
}

void construct_verification(verify::Verification* self, std::shared_ptr<ir::Graph> graph, bool saves_operations,
                            nb::handle output, nb::handle folder, Tolerances tolerances, int digits,
                            std::int64_t threshold, std::int64_t edge_items) {
  new (self) verify::Verification(std::move(graph), {.saves_operations = saves_operations,
                                                     .output = to_path(output),
                                                     .folder = to_path(folder),
                                                     .tolerance = {tolerances.first, tolerances.second},
                                                     .printing = {digits, threshold, edge_items},
                                                     .print = print_line});
}

verify::Verdicts compare_with_goldens(verify::Verification& self, const nb::sequence& arguments,
                                      const nb::sequence& goldens) {
  return self.compare(to_arguments(self.graph(), arguments), to_goldens(self.graph(), goldens));
}

verify::Verdicts judge_goldens(const ir::Graph& graph, const nb::sequence& arguments, const nb::sequence& goldens,
                               Tolerances tolerances) {
  return verify::judge_all(to_arguments(graph, arguments), to_goldens(graph, goldens),
                           {tolerances.first, tolerances.second});
}

}  // namespace

void init_verify(nb::module_& module) {
  const nb::class_<ir::Observer> observer(module.attr("ir"), "Observer", "Watches a run of a graph.");
  nb::class_<verify::Verification, ir::Observer>(module, "Verification", "Watches a run, and writes its verify folder.")
      .def("__init__", construct_verification, "graph"_a, "saves_operations"_a, "output"_a, "folder"_a, "tolerances"_a,
           "digits"_a, "threshold"_a, "edge_items"_a)
      .def("compare", compare_with_goldens, "arguments"_a, "goldens"_a)
      .def("report_exception", &verify::Verification::report_exception, "reason"_a)
      .def("finish", &verify::Verification::finish)
      .def("discard", &verify::Verification::discard);
  module.def("new_output_path", [] { return nb::bytes(verify::new_output_path().c_str()); });
  module.def("last_output_folder", [] { return nb::bytes(verify::last_output_folder().c_str()); });
  module.def("judge_goldens", judge_goldens, "graph"_a, "arguments"_a, "goldens"_a, "tolerances"_a,
             "The verdicts of a verification, with nothing written.");
}

}  // namespace tileprobe
