#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "casts/chain.h"
#include "casts/platform.h"
#include "diagnose/cast_report.h"
#include "machine/chip.h"
#include "numeric/mode_names.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {

std::optional<std::vector<std::string_view>> named_cast_path(const std::string& source, const std::string& target,
                                                             const std::string& soc) {
  const auto path = casts::platform_path(casts::parse_type(source), casts::parse_type(target), find_chip(soc).is_950());
  if (!path) return std::nullopt;
  std::vector<std::string_view> names;
  for (const DType dtype : *path) names.push_back(name(dtype));
  return names;
}

}  // namespace

void init_casts(nb::module_& module) {
  module.def(
      "cast_report",
      [](std::vector<std::string> types, std::string round, std::string overflow, std::string soc) {
        return cast_report({std::move(types), std::move(round), std::move(overflow), std::move(soc)});
      },
      "types"_a, "round"_a = "nearest_even", "overflow"_a = "standard", "soc"_a = "", "What `tileprobe cast` says.");
  module.def("cast_path", named_cast_path, "source"_a, "target"_a, "soc"_a = "",
             "The type after each instruction of the platform's shortest chain, or None if it has none.");
  module.def(
      "cast_overflow",
      [](const std::string& source, const std::string& target) {
        return name(casts::platform_overflow(casts::parse_type(source), casts::parse_type(target)));
      },
      "source"_a, "target"_a, "The overflow mode of the instruction, when none is asked for.");
}

}  // namespace tileprobe
