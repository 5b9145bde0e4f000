#include "base/file.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/string_view.h>

namespace nb = nanobind;

namespace tileprobe {

void init_file(nb::module_& module) {
  module.def(
      "write_file",
      [](const nb::bytes& path, std::string_view text) { write_file(std::string(path.c_str(), path.size()), text); },
      nb::arg("path"), nb::arg("text"), "Replaces the file in one step.");
}

}  // namespace tileprobe
