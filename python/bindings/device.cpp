#include "device/device.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <map>

#include "device/submit.h"
#include "machine/chip.h"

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

nb::tuple chip() {
  const Chip found = find_chip(Device::instance().options().soc);
  return nb::make_tuple(std::string(found.name), std::string(found.architecture), found.vector_cores);
}

std::int64_t memory_bytes(const std::string& memory, bool is_950) {
  const Memories all = find_chip(is_950 ? "Ascend950" : "").memories;
  const std::map<std::string_view, std::int64_t> by_name{{"UB", all.ub},   {"L1", all.l1},   {"L0A", all.l0a},
                                                         {"L0B", all.l0b}, {"L0C", all.l0c}, {"bias", all.bias}};
  return by_name.at(memory);
}

void look_inside(const std::vector<std::pair<std::string, int>>& lines, std::uint32_t core, std::int64_t tile) {
  std::vector<Watch> watches;
  for (const auto& [file, line] : lines) watches.push_back({{file, line}, core, tile});
  Device::instance().onlooker().enable(std::move(watches));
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

using Lines = std::vector<std::pair<std::string, int>>;

void intervene(bool one_block, bool cores_in_series, bool reverse_cores, const std::variant<bool, Lines>& barriers,
               const Lines& wide_lines) {
  Intervention intervention{.one_block = one_block, .cores_in_series = cores_in_series, .reverse_cores = reverse_cores};
  if (const Lines* lines = std::get_if<Lines>(&barriers)) {
    for (const auto& [file, line] : *lines) intervention.barrier_lines.push_back({file, line});
  } else {
    intervention.barriers_everywhere = std::get<bool>(barriers);
  }
  for (const auto& [file, line] : wide_lines) intervention.wide_lines.push_back({file, line});
  Device::instance().intervene(std::move(intervention));
}

}  // namespace

void init_device(nb::module_& module) {
  Device::instance().configure({.poll = check_signals});
  // The observer holds a Python object, which must go before the interpreter does.
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] { on_launch(std::nullopt); }));

  module.def("configure_device", configure_device, "soc"_a.none(), "auto_sync"_a, "seed"_a, "timeout"_a,
             "keep_history"_a, "Sets up the simulated NPU. The timeout is in seconds from now; 0 for none.");
  module.def("intervene", intervene, nb::kw_only(), "one_block"_a = false, "cores_in_series"_a = false,
             "reverse_cores"_a = false, "barriers"_a = false, "wide_lines"_a = Lines(),
             "Changes all later Ascend C launches. A full barrier comes before every instruction, or before those of "
             "the given (file, line) pairs. Narrow integers at `wide_lines` get 32 bits.");
  module.def("chip", chip, "The simulated chip's name, its architecture and its number of vector cores.");
  module.def("memory_bytes", memory_bytes, "memory"_a, "is_950"_a,
             "Of one core's UB, L1, L0A, L0B, L0C or bias table.");
  module.def("look_inside", look_inside, "lines"_a, "core"_a, "tile"_a,
             "Reviews the values inside each kernel, and watches those at some lines.");
  module.def("poison", poison, "address"_a, "bytes"_a, "Marks fresh memory as unwritten.");
  module.def("on_launch", on_launch, "callback"_a.none(),
             "After each launch, from Python or from a program, calls back with the number of its findings.");
}

}  // namespace tileprobe
