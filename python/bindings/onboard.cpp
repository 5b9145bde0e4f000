#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>

#include "onboard/check/device_check.h"
#include "onboard/launch_dumps.h"
#include "path.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {

void init_onboard(nb::module_& core) {
  using onboard::DeviceCheck;
  nb::module_ module =
      core.def_submodule("onboard", "The dumps of a device: writing them, and checking a test by them.");
  module.def(
      "start_dumping", [](nb::handle file, bool is_rerun) { onboard::start_dumping(to_path(file), is_rerun); },
      "config_file"_a, "is_rerun"_a);
  module.def("stop_dumping", onboard::stop_dumping);
  module.def("require_device_data", [](nb::handle path) { onboard::require_device_data(to_path(path)); }, "path"_a);
  nb::class_<DeviceCheck>(module, "DeviceCheck")
      .def(
          "__init__",
          [](DeviceCheck* self, nb::handle path, const Report& first) { new (self) DeviceCheck(to_path(path), first); },
          "path"_a, "first"_a)
      .def("report", &DeviceCheck::report);
  module.def("with_device_check", onboard::with_device_check, "report"_a, "check"_a.none());
}

}  // namespace tileprobe
