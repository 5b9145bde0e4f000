#include "base/file.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/string_view.h>

#include "path.h"

namespace nb = nanobind;

namespace tileprobe {

void init_file(nb::module_& module) {
  module.def(
      "write_file", [](nb::handle path, std::string_view text) { write_file(to_path(path), text); }, nb::arg("path"),
      nb::arg("text"), "Replaces the file in one step.");
  module.def(
      "write_file",
      [](nb::handle path, const nb::bytes& content) { write_file(to_path(path), {content.c_str(), content.size()}); },
      nb::arg("path"), nb::arg("text"));
}

}  // namespace tileprobe
