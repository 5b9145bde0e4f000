#include "diagnose/graph/padding.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {
namespace padding_bindings {

using Lines = std::vector<std::pair<std::string, int>>;

/// Where this process reads padding: nowhere, at some lines, or with none at all.
std::optional<std::vector<Location>> chosen;

void choose(bool reads, const Lines& lines) {
  chosen.reset();
  if (!reads) return;
  chosen.emplace();
  for (const auto& [file, line] : lines) chosen->push_back({file, line});
}

std::shared_ptr<ir::Graph> as_chosen(std::shared_ptr<ir::Graph> graph) {
  return chosen ? std::make_shared<ir::Graph>(padding::read_at(*graph, *chosen)) : std::move(graph);
}

std::optional<Report> suspects() {
  Report report{.findings = padding::suspects()};
  return report.findings.empty() ? std::nullopt : std::optional(std::move(report));
}

Lines lines_of(const Report& suspects) {
  Lines lines;
  for (const Finding& finding : suspects.findings) {
    const Location line = finding.location.value_or(Location{});
    lines.emplace_back(line.file, line.line);
  }
  return lines;
}

Report with_hazards(Report first, const Report& suspects, const std::vector<std::size_t>& culprits,
                    const Report& failure) {
  std::vector<Finding> findings;
  for (const std::size_t index : culprits) findings.push_back(suspects.findings.at(index));
  return padding::with_hazards(std::move(first), std::move(findings), failure);
}

}  // namespace padding_bindings
}  // namespace

void init_padding(nb::module_& core) {
  nb::module_ module = core.def_submodule("padding", "Whether a reduction of the pl dialect reads a tile's padding.");
  module.def("choose", padding_bindings::choose, "reads"_a, "lines"_a = nb::list());
  module.def("as_chosen", padding_bindings::as_chosen, "graph"_a);
  module.def("suspects", padding_bindings::suspects);
  module.def("lines_of", padding_bindings::lines_of, "suspects"_a);
  module.def("fails_anew", padding::fails_anew, "first"_a, "again"_a);
  module.def("with_hazards", padding_bindings::with_hazards, "first"_a, "suspects"_a, "culprits"_a, "failure"_a);
}

}  // namespace tileprobe
