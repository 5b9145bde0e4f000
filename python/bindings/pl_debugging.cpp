#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "device/device.h"
#include "driver/kernel.h"
#include "driver/pl/args_recorder.h"
#include "driver/pl/passes_dump.h"
#include "graph_arguments.h"
#include "passes/pl/pipeline.h"
#include "path.h"
#include "torch_source/torch_source.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {
namespace pl_bindings {

std::vector<std::string> pass_names() {
  std::vector<std::string> names;
  for (const passes::Pass& pass : passes::pl_pipeline()) names.push_back(pass.name);
  return names;
}

auto parameters(const ir::Graph& graph) {
  std::vector<std::tuple<std::string, std::string_view, Shape>> found;
  for (const ir::Value parameter : graph.parameters)
    found.emplace_back(graph.values[parameter].name, name(graph.type(parameter).dtype), graph.type(parameter).shape);
  return found;
}

void dump_passes(const driver::Kernel& kernel, nb::handle folder, bool is_explicit) {
  driver::write_passes_dump(kernel.compilation(), to_path(folder), is_explicit);
}

void dump_inputs(const driver::Kernel& kernel, nb::handle folder, const nb::sequence& tensors,
                 const DTypeNames& dtypes) {
  std::vector<Tensor> inputs;
  for (const GraphArgument& argument : to_graph_arguments(tensors, dtypes)) inputs.push_back(packed(argument.tensor));
  driver::add_dump_inputs(kernel.compilation(), to_path(folder), inputs, Device::instance().options().seed);
}

}  // namespace pl_bindings
}  // namespace

void init_pl_debugging(nb::module_& core) {
  nb::module_ module = core.def_submodule("pl", "What the debugging calls of the pl dialect write.");
  module.def("pass_names", pl_bindings::pass_names);
  module.def("parameters", pl_bindings::parameters, "graph"_a, "The name, the type and the shape of each.");
  module.def("dump_passes", pl_bindings::dump_passes, "kernel"_a, "folder"_a, "is_explicit"_a);
  module.def("dump_inputs", pl_bindings::dump_inputs, "kernel"_a, "folder"_a, "tensors"_a, "dtypes"_a);
  module.def(
      "torch_source",
      [](const std::vector<ir::Graph>& graphs, bool checks_shapes) {
        return torch_source::write(graphs, checks_shapes);
      },
      "graphs"_a, "checks_shapes"_a);
  nb::class_<driver::ArgsRecorder, ir::Observer>(module, "ArgsRecorder", "Watches a launch, and writes its args dump.")
      .def(
          "__init__",
          [](driver::ArgsRecorder* self, nb::handle folder, int level) {
            new (self) driver::ArgsRecorder(to_path(folder), level);
          },
          "folder"_a, "level"_a)
      .def("finish", &driver::ArgsRecorder::finish);
}

}  // namespace tileprobe
