#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "device/device.h"
#include "device/record.h"
#include "diagnose/guide/boundary.h"
#include "diagnose/guide/isolation.h"
#include "diagnose/guide/recorded.h"
#include "diagnose/guide/wraps.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {
namespace guide_bindings {

using namespace guide;
using Lines = std::vector<std::pair<std::string, int>>;
using Traits = decltype(Case::traits);

nb::list launches(std::size_t first) {
  nb::list all;
  const auto& history = Device::instance().history();
  for (std::size_t i = first; i < history.size(); ++i) {
    const LaunchRecord& record = *history[i];
    std::vector<std::pair<std::string_view, Shape>> tensors;
    for (const GmArgument& argument : record.launch.arguments)
      tensors.emplace_back(argument.dtype ? name(*argument.dtype) : "", argument.shape);
    std::int64_t written = 0;
    for (const RegionTrace& region : record.trace.regions) written += total_size(region.written);
    all.append(nb::make_tuple(record.launch.kernel, record.launch.graph ? 0 : record.launch.blocks, tensors, written,
                              record.faults.size()));
  }
  return all;
}

Lines candidates(const Report& first) {
  Lines lines;
  for (const Location& line : barrier_candidates(first)) lines.emplace_back(line.file, line.line);
  return lines;
}

Reading barriers(const Report& first, const Report& again, const Lines& needed) {
  std::vector<Location> lines;
  for (const auto& [file, line] : needed) lines.push_back({file, line});
  return read_barriers(first, again, lines);
}

Reading sizes(const Report& first, const std::string& name, const std::string& original,
              const std::vector<std::pair<std::string, Likeness>>& runs) {
  std::vector<Varied> varied;
  varied.reserve(runs.size());
  for (const auto& [value, outcome] : runs) varied.push_back({value, outcome});
  return read_sizes(first, name, original, varied);
}

std::optional<Reading> suite(const Report& first, const std::vector<std::pair<Traits, bool>>& given) {
  std::vector<Case> cases;
  cases.reserve(given.size());
  for (const auto& [traits, failed] : given) cases.push_back({traits, failed});
  return read_suite(cases.size() > 1 ? cases : cases_in(first));
}

void define(nb::module_& module) {
  nb::enum_<Likeness>(module, "Likeness")
      .value("PASSES", Likeness::passes)
      .value("SAME", Likeness::same)
      .value("DIFFERENT", Likeness::different);
  const nb::class_<Reading> reading(module, "Reading");

  module.def("launches", launches, "first"_a = 0);
  module.def("likeness", likeness);
  module.def("with_recording", with_recording);
  module.def("with_recorded_cases", with_recorded_cases);
  module.def("wrapped_lines", [](const Report& report) {
    std::vector<std::pair<std::string, int>> lines;
    for (const Location& line : wrapped_lines(report)) lines.emplace_back(line.file, line.line);
    return lines;
  });
  module.def("with_wide_run",
             [](const Report& report, const Report& wide, const std::vector<std::pair<std::string, int>>& given) {
               std::vector<Location> lines;
               for (const auto& [file, line] : given) lines.push_back({file, line});
               return with_wide_run(report, wide, lines);
             });
  module.def("with_readings", with_readings);
  module.def("stopped_by", stopped_by);
  module.def("excuse",
             [](std::string_view step, const Report& report, std::int64_t most_blocks, bool has_sizes,
                bool is_demanded) { return excuse(parse_step(step), report, {most_blocks, has_sizes, is_demanded}); });
  module.def("cut_off", [](std::string_view step) {
    return Reading{parse_step(step), Result::not_run, "The search ended before it."};
  });
  module.def("read_repeat", read_repeat);
  module.def("read_one_block", read_one_block);
  module.def("read_series", read_series);
  module.def("barrier_candidates", candidates);
  module.def("is_in_order", is_in_order);
  module.def("read_barriers", barriers);
  module.def("read_inputs", read_inputs);
  module.def("read_random_inputs", read_random_inputs);
  module.def("read_stability", [](std::string_view step, const Report& first, const std::vector<Report>& others) {
    return read_stability(parse_step(step), first, others);
  });
  module.def("read_sizes", sizes);
  module.def("read_suite", suite);
}

}  // namespace guide_bindings
}  // namespace

void init_guide(nb::module_& module) {
  nb::module_ guide = module.def_submodule("guide", "What the runs of an experiment mean.");
  guide_bindings::define(guide);
}

}  // namespace tileprobe
