#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "ir/well_formed.h"
#include "passes/legalize_tile_cast.h"
#include "passes/pipeline.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {

auto stages_of(const ir::Graph& captured, const std::string& soc) {
  std::vector<std::pair<std::string, std::shared_ptr<ir::Graph>>> stages;
  for (const passes::Pass& pass : passes::pipeline()) {
    ir::Graph graph = pass.run(stages.empty() ? captured : *stages.back().second, find_chip(soc));
    ir::require_well_formed(graph);
    stages.emplace_back(pass.name, std::make_shared<ir::Graph>(std::move(graph)));
  }
  return stages;
}

}  // namespace

void init_passes(nb::module_& core) {
  nb::module_ module = core.def_submodule("passes", "The compiler.");
  module.def(
      "legalize_tile_cast",
      [](const ir::Graph& graph, const std::string& soc) {
        return std::make_shared<ir::Graph>(passes::legalize_tile_cast(graph, find_chip(soc)));
      },
      "graph"_a, "soc"_a = "", "The graph with a chain of instructions for each cast that the platform lacks.");
  module.def("stages", stages_of, "graph"_a, "soc"_a = "", "The name of each pass, and the graph that it leaves.");
}

}  // namespace tileprobe
