#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>

#include "path.h"
#include "report/json.h"
#include "report/lore.h"
#include "report/markdown.h"
#include "report/printable.h"
#include "report/sarif.h"
#include "report/text.h"
#include "report/verdict.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {

std::string folder_or_working(nb::handle folder) { return folder.is_none() ? working_folder() : to_path(folder); }

}  // namespace

void init_report(nb::module_& module) {
  module.def(
      "explain",
      [](nb::handle cause, bool colour, std::size_t width) {
        return explain(to_path(cause), {.colour = colour, .width = width});
      },
      "cause"_a, "colour"_a, "width"_a, "The story of a cause; for an empty name, a list of them all.");
  module.def("printable", [](nb::handle text) { return printable(to_path(text)); }, "text"_a);
  nb::class_<Report>(module, "Report", "What a command found. Files are named relative to `folder` or the working one.")
      .def_prop_ro("verdict", [](const Report& report) { return name(report.verdict); })
      .def_prop_ro("summary", [](const Report& report) { return printable(report.summary); })
      .def_prop_ro("exit_status", [](const Report& report) { return exit_status(report.verdict); })
      .def_prop_ro("has_obstacles", [](const Report& report) { return !report.obstacles.empty(); })
      .def_prop_ro(
          "ran_out_of_time",
          [](const Report& report) { return std::ranges::count(report.obstacles, "timeout", &Obstacle::kind) > 0; })
      .def(
          "to_json", [](const Report& report, nb::handle folder) { return to_json(report, folder_or_working(folder)); },
          "folder"_a = nb::none())
      .def(
          "to_text",
          [](const Report& report, bool colour, std::size_t width, nb::handle folder) {
            return to_text(report, {.colour = colour, .width = width, .folder = folder_or_working(folder)});
          },
          "colour"_a = false, "width"_a = TextOptions{}.width, "folder"_a = nb::none())
      .def(
          "to_markdown",
          [](const Report& report, nb::handle folder) { return to_markdown(report, folder_or_working(folder)); },
          "folder"_a = nb::none())
      .def(
          "to_sarif",
          [](const Report& report, std::string_view version, nb::handle folder) {
            return to_sarif(report, folder_or_working(folder), version);
          },
          "version"_a, "folder"_a = nb::none())
      .def_static(
          "from_json",
          [](std::string_view text, nb::handle folder) { return report_from_json(text, folder_or_working(folder)); },
          "text"_a, "folder"_a = nb::none());
}

}  // namespace tileprobe
