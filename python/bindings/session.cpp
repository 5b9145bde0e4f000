#include "diagnose/session.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "base/error.h"
#include "device/device.h"
#include "diagnose/cut_short.h"
#include "flow/recording.h"
#include "path.h"
#include "tensor.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {

using PythonLocation = std::optional<std::pair<nb::object, int>>;
using PythonObstacle = std::tuple<std::string, std::string, PythonLocation>;

std::optional<Location> to_location(const PythonLocation& location) {
  if (!location) return std::nullopt;
  return Location{to_path(location->first), location->second};
}

Obstacle to_obstacle(const PythonObstacle& obstacle) {
  const auto& [kind, message, location] = obstacle;
  return {kind, message, to_location(location)};
}

void observe(Session& session, nb::handle actual, nb::handle golden, double rtol, double atol, bool equal_nan,
             std::optional<bool> passed, const PythonLocation& location, bool is_final) {
  session.observe(
      {to_tensor(actual), to_tensor(golden), {rtol, atol, equal_nan}, passed, to_location(location), is_final});
}

void seek_golden(Session& session, const std::vector<std::pair<std::string, nb::object>>& arrays) {
  std::vector<NamedTensor> candidates;
  for (const auto& [name, array] : arrays) {
    try {
      candidates.push_back({name, to_tensor(array)});
    } catch (const InputError&) {
      continue;  // An array of strings, say, is no candidate.
    }
  }
  session.seek_golden(candidates);
}

void compare_with_file(Session& session, nb::handle output, nb::handle golden) {
  session.compare_with_file(to_path(output), to_path(golden));
}

Report conclude(Session& session, const std::optional<std::string>& failure, const PythonLocation& location,
                const std::vector<PythonObstacle>& obstacles) {
  TestOutcome outcome{.passed = !failure, .failure = failure.value_or(""), .location = to_location(location)};
  for (const PythonObstacle& obstacle : obstacles) outcome.obstacles.push_back(to_obstacle(obstacle));
  return session.conclude(outcome);
}

}  // namespace

void init_session(nb::module_& module) {
  nb::class_<Session>(module, "Session", "Gathers what one run of a test shows, and concludes from it.")
      .def(nb::init<>())
      .def("observe", observe, "actual"_a, "golden"_a, "rtol"_a, "atol"_a, "equal_nan"_a, "passed"_a.none(),
           "location"_a.none(), "is_final"_a = false)
      .def("seek_golden", seek_golden, "arrays"_a)
      .def("compare_with_file", compare_with_file, "output"_a, "golden"_a)
      .def(
          "needs_recording", [](Session& session, bool passed) { return session.needs_recording({.passed = passed}); },
          "passed"_a, "Whether a comparison has failed in elements that the checks do not explain.")
      .def("has_repaired", &Session::has_repaired)
      .def("skip_repairs", &Session::skip_repairs)
      .def("conclude", conclude, "failure"_a.none(), "location"_a.none(), "obstacles"_a);

  module.def("start_recording", [] { flow::start_recording(); }, "Starts a tape of how the test's numbers come about.");
  module.def("stop_recording", flow::stop_recording);
  module.def("add_assumption", [](const std::string& text) { Device::instance().add_assumption(text); }, "text"_a);
  module.def(
      "cut_short",
      [](std::optional<Report> so_far, std::int64_t launches, const PythonObstacle& reason) {
        return cut_short(std::move(so_far), launches, to_obstacle(reason));
      },
      "so_far"_a.none(), "launches"_a, "reason"_a, "The report of a test whose process died or was killed.");
}

}  // namespace tileprobe
