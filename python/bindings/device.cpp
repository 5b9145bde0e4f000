#include "ascendc/device.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "ascendc/module/submit.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {

void check_signals() {
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void configure_device(const std::optional<std::string>& soc, bool auto_sync, std::uint64_t seed, double timeout,
                      bool keep_history) {
  Device::instance().configure({soc.value_or(""), auto_sync, seed, timeout, keep_history, check_signals});
}

void poison(std::uintptr_t address, std::size_t bytes) {
  Device::instance().poison(reinterpret_cast<void*>(address), bytes);
}

void on_launch(const std::optional<nb::callable>& callback) {
  if (!callback) return set_launch_observer({});
  set_launch_observer([callback = *callback](std::size_t findings) {
    const nb::gil_scoped_acquire gil;
    callback(findings);
  });
}

}  // namespace

void init_device(nb::module_& module) {
  Device::instance().configure({.poll = check_signals});
  // The observer holds a Python object, which must go before the interpreter does.
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] { on_launch(std::nullopt); }));

  module.def("configure_device", configure_device, "soc"_a.none(), "auto_sync"_a, "seed"_a, "timeout"_a,
             "keep_history"_a, "Sets up the simulated NPU. The timeout is in seconds from now; 0 for none.");
  module.def("poison", poison, "address"_a, "bytes"_a, "Marks fresh memory as unwritten.");
  module.def("on_launch", on_launch, "callback"_a.none(),
             "After each launch, from Python or from a program, calls back with the number of its findings.");
}

}  // namespace tileprobe
