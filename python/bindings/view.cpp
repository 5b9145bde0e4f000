#include "view/view.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include "diagnose/result.h"
#include "path.h"
#include "report/paths.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {

void init_view(nb::module_& module) {
  module.def("keep_pictures", view::keep_pictures, "Has failed comparisons drawn for `report_page`, from now on.");
  module.def(
      "report_page",
      [](const Report& report, nb::handle folder) {
        return view::page_of(report, folder.is_none() ? working_folder() : to_path(folder));
      },
      "report"_a, "folder"_a = nb::none(), "The report as one HTML page.");
  module.def(
      "view_page",
      [](const nb::list& paths) {
        std::vector<std::string> names;
        for (const nb::handle path : paths) names.push_back(to_path(path));
        return view::page_of(names);
      },
      "paths"_a, "Reports, graphs and traces as one HTML page.");
}

}  // namespace tileprobe
