#include "device/graph_launch.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "base/error.h"
#include "device/submit.h"
#include "graph_arguments.h"
#include "path.h"
#include "tensor.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {

/// The same bytes as elements of another type. The last axis takes up a change of width.
Tensor with_dtype(const Tensor& tensor, const std::string& dtype_name, const std::string& what) {
  const std::optional<DType> dtype = parse_dtype(dtype_name);
  if (!dtype) refuse("{} cannot be read as `{}`, which is no element type", what, dtype_name);
  Shape shape = tensor.shape;
  const std::int64_t row_bits = shape.back() * bits(tensor.dtype);
  if (row_bits % bits(*dtype) != 0) refuse("the rows of {} do not hold whole elements of {}", what, dtype_name);
  shape.back() = row_bits / bits(*dtype);
  return Tensor::over(*dtype, shape, tensor.data, tensor.owner);
}

GraphArgument to_graph_argument(nb::handle value, const std::optional<std::string>& dtype, std::size_t number) {
  const std::string what = fmt::format("argument {}", number);
  auto [tensor, writable, copied] = to_array(value, what);
  if (tensor.shape.empty()) tensor = Tensor::over(tensor.dtype, {1}, tensor.data, tensor.owner);
  if (dtype && tensor.contiguous()) tensor = with_dtype(tensor, *dtype, what);
  return {std::move(tensor), writable};
}

void launch_graph(std::shared_ptr<ir::Graph> graph, const nb::sequence& tensors, nb::handle file, int line,
                  const std::optional<DTypeNames>& dtypes, std::vector<ir::Observer*> observers, bool rehearsal) {
  std::erase(observers, nullptr);
  const std::vector<GraphArgument> arguments = to_graph_arguments(tensors, dtypes);
  submit_or_throw(launch_of(std::move(graph), arguments, std::move(observers), Location{to_path(file), line},
                            rehearsal ? Purpose::rehearsal : Purpose::result));
}

}  // namespace

std::vector<GraphArgument> to_graph_arguments(const nb::sequence& tensors, const std::optional<DTypeNames>& dtypes) {
  const std::size_t count = nb::len(tensors);
  if (dtypes && dtypes->size() != count) refuse("{} types are given for {} tensors", dtypes->size(), count);
  std::vector<GraphArgument> arguments;
  for (std::size_t i = 0; i < count; ++i)
    arguments.push_back(to_graph_argument(tensors[i], dtypes ? (*dtypes)[i] : std::nullopt, i + 1));
  return arguments;
}

void init_graph_launch(nb::module_& module) {
  // The device keeps the graphs of its launches until the process ends.
  nb::set_leak_warnings(false);
  module.def("launch_graph", launch_graph, "graph"_a, "tensors"_a, "file"_a, "line"_a, "dtypes"_a.none() = nb::none(),
             "observers"_a = nb::tuple(), "rehearsal"_a = false,
             "Runs a graph on the tensors where they lie. `dtypes` may reinterpret each.");
}

}  // namespace tileprobe
