// Calls between Python and the host code of a PyTorch extension, in both directions.
#include "ascendc/host/extension.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "device/device.h"
#include "device/submit.h"
#include "diagnose/verdict.h"
#include "path.h"
#include "tileprobe/torch/abi.h"
#include "toolchain/diagnostics.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {

struct HostFunction {
  python::Callback callback;
  void* closure;
};

/// One stay in host code. They nest when an operator calls another, or needs a source that is not yet built.
struct Visit {
  nb::object services;
  CallStack caller{};          ///< Of the service that was last asked for.
  std::exception_ptr failure;  ///< Of Python, and not for host code to catch.
};
Visit* current_visit = nullptr;

PyObject* as_python(python::Handle handle) { return handle != nullptr ? reinterpret_cast<PyObject*>(handle) : Py_None; }
python::Handle as_handle(nb::object object) { return reinterpret_cast<python::Handle>(object.release().ptr()); }

nb::object file_name(const std::string& file) { return nb::steal(PyUnicode_DecodeFSDefault(file.c_str())); }

/// Leaves the fiber for Python. A failure there unwinds the host code.
void with_python(const std::function<void()>& work) {
  if (current_visit == nullptr || !tileprobe_on_host()) std::abort();
  bool has_failed = false;
  off_fiber([&] {
    const nb::gil_scoped_acquire gil;
    try {
      work();
    } catch (...) {
      has_failed = true;
      if (!current_visit->failure) current_visit->failure = std::current_exception();
    }
  });
  if (has_failed) throw Abandoned{};
}

template <typename Result, typename... Arguments>
Result ask_services(const char* service, const Arguments&... arguments) {
  Result result{};
  with_python([&] { result = nb::cast<Result>(current_visit->services.attr(service)(arguments...)); });
  return result;
}

std::optional<LentTensor> lent_tensor_at(const void* address, bool whole) {
  using Description = std::tuple<std::uintptr_t, std::size_t, std::string, Shape, bool, bool>;
  const auto found =
      ask_services<std::optional<Description>>("tensor_at", reinterpret_cast<std::uintptr_t>(address), whole);
  if (!found) return std::nullopt;
  const auto& [first, bytes, dtype, shape, contiguous, on_device] = *found;
  return LentTensor{{.data = reinterpret_cast<std::byte*>(first),
                     .bytes = bytes,
                     .dtype = parse_dtype(dtype),
                     .shape = shape,
                     .contiguous = contiguous},
                    on_device};
}

void* late_function(const std::string& symbol, const CallStack& caller) {
  current_visit->caller = caller;
  return ask_services<Unit*>("unit_with_function", symbol, demangle(symbol))->find(symbol);
}

const Kernel* find_in_unit(const Unit& unit, const std::string& name) {
  for (const Kernel& kernel : unit.kernels()) {
    if (kernel.answers_to(name)) return &kernel;
  }
  return nullptr;
}

const Kernel* late_kernel(const std::string& name, const CallStack& caller) {
  current_visit->caller = caller;
  return find_in_unit(*ask_services<Unit*>("unit_with_kernel", name), name);
}

nb::bytes packed_stack(const CallStack& stack) { return nb::bytes(stack.data(), sizeof stack); }

/// Raises what `services.failure` makes of an exception or a crash of the code.
void visit_host_code(const nb::object& services, const std::function<void()>& code) {
  static const Embedder embedder{lent_tensor_at, late_function, late_kernel};
  Visit visit{services};
  struct Scope {
    Visit* outer;
    ~Scope() { current_visit = outer; }
  } const scope{std::exchange(current_visit, &visit)};
  const char* kind = nullptr;
  std::string message;
  const auto catching = [&] {
    try {
      code();
    } catch (const std::exception& error) {
      kind = dynamic_cast<const std::out_of_range*>(&error) != nullptr       ? "IndexError"
             : dynamic_cast<const std::invalid_argument*>(&error) != nullptr ? "ValueError"
                                                                             : "RuntimeError";
      message = error.what();
    }
  };
  EmbeddedEnding ended;
  {
    const nb::gil_scoped_release unlocked;  // The code may have threads of its own.
    ended = run_embedded(embedder, catching);
  }
  if (visit.failure) std::rethrow_exception(visit.failure);
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  if (!ended.failed_launch.empty()) throw KernelError(ended.failed_launch);
  if (const Ending& ending = ended.ending; ending.status != 0 || ending.stack[0] != 0) {
    services.attr("ended")(ending.status, file_name(ending.failure), packed_stack(ending.stack));
  }
  if (kind != nullptr) services.attr("threw")(kind, file_name(message));
}

nb::object call_host_function(const HostFunction& function, const nb::object& services, const nb::tuple& arguments) {
  python::Handle result = nullptr;
  const auto* items = reinterpret_cast<const python::Handle*>(PySequence_Fast_ITEMS(arguments.ptr()));
  const std::size_t count = arguments.size();
  visit_host_code(services, [&] { result = function.callback(function.closure, items, count); });
  return result != nullptr ? nb::steal(as_python(result)) : nb::none();
}

nb::list list_of_handles(const python::Handle* items, std::size_t count) {
  nb::list list;
  for (std::size_t i = 0; i < count; ++i) list.append(nb::handle(as_python(items[i])));
  return list;
}

nb::object object_with(const python::Contents& contents) {
  switch (contents.kind) {
    case python::Kind::boolean:
      return nb::bool_(contents.integer != 0);
    case python::Kind::integer:
      return nb::int_(contents.integer);
    case python::Kind::real:
      return nb::float_(contents.real);
    case python::Kind::text:
      return nb::steal(PyUnicode_DecodeUTF8(contents.text, static_cast<Py_ssize_t>(contents.size), "replace"));
    case python::Kind::list:
      return list_of_handles(contents.items, contents.size);
    case python::Kind::function:
      return nb::cast(HostFunction{contents.callback, contents.closure});
    default:
      return nb::none();
  }
}

python::Contents contents_of_object(PyObject* object) {
  using python::Kind;
  if (object == Py_None) return {};
  if (PyLong_Check(object)) {
    const auto value = static_cast<std::int64_t>(PyLong_AsUnsignedLongLongMask(object));
    return {PyBool_Check(object) ? Kind::boolean : Kind::integer, value, static_cast<double>(value)};
  }
  if (PyFloat_Check(object)) return {.kind = Kind::real, .real = PyFloat_AsDouble(object)};
  if (PyUnicode_Check(object)) return {.kind = Kind::text, .text = nb::cast<const char*>(nb::handle(object))};
  if (!PyList_Check(object) && !PyTuple_Check(object)) return {Kind::other};
  return {.kind = Kind::list,
          .items = reinterpret_cast<const python::Handle*>(PySequence_Fast_ITEMS(object)),
          .size = static_cast<std::size_t>(PySequence_Fast_GET_SIZE(object))};
}

using PythonLine = std::pair<nb::object, int>;

std::vector<PythonLine> lines_of_stack(const nb::bytes& packed) {
  CallStack stack{};
  std::memcpy(stack.data(), packed.data(), std::min(sizeof stack, packed.size()));
  std::vector<PythonLine> lines;
  const std::vector<std::vector<Location>> resolved = resolve({&stack, 1});
  for (const Location& line : resolved.front()) lines.emplace_back(file_name(line.file), line.line);
  return lines;
}

/// From the fields of `tileprobe.runner.extension.observed.Observed`.
Finding observed_finding(const nb::sequence& fields) {
  const auto text = [&](std::size_t index) { return to_path(fields[index]); };
  const auto line = [](nb::handle pair) { return Location{to_path(pair[0]), nb::cast<int>(pair[1])}; };
  Finding finding{.cause = parse_cause(text(0)).value(), .message = text(1), .label = text(3), .fix = text(4)};
  if (!nb::object(fields[2]).is_none()) finding.location = line(fields[2]);
  finding.confirmed = true;
  finding.experiment = text(5);
  for (const nb::handle related : fields[6]) finding.related.push_back({line(related[0]), to_path(related[1])});
  return finding;
}

Report report_with_observed(Report report, const nb::sequence& fields) {
  report.findings.push_back(observed_finding(fields));
  consolidate(report);
  judge(report, {.passed = false}, nullptr);
  return report;
}

void construct_unit(Unit* unit, const std::filesystem::path& source, std::vector<std::filesystem::path> siblings,
                    std::vector<std::filesystem::path> include_dirs, std::vector<std::string> defines,
                    std::filesystem::path own_headers, bool auto_sync) {
  const nb::gil_scoped_release unlocked;
  new (unit) Unit({.sources = {source},
                   .include_dirs = std::move(include_dirs),
                   .defines = std::move(defines),
                   .own_headers = std::move(own_headers),
                   .siblings = std::move(siblings)},
                  auto_sync);
}

}  // namespace

void init_extension(nb::module_& core) {
  nb::module_ module = core.def_submodule("extension", "The host code of PyTorch extensions.");
  nb::class_<HostFunction>(module, "Function", "A C++ function that host code has handed over.")
      .def("call", call_host_function, "services"_a, "arguments"_a);
  nb::class_<Unit>(module, "Unit", "One compiled source of an extension.")
      .def("__init__", construct_unit, "source"_a, "siblings"_a, "include_dirs"_a, "defines"_a, "own_headers"_a,
           "auto_sync"_a)
      .def("load", &Unit::load)
      .def("initialize",
           [](Unit& unit, const nb::object& services) { visit_host_code(services, [&] { unit.initialize(); }); })
      .def("share_variables", &Unit::share_variables)
      .def("defines", [](const Unit& unit, const std::string& symbol) { return unit.find(symbol) != nullptr; })
      .def("has_kernel", [](const Unit& unit, const std::string& name) { return find_in_unit(unit, name) != nullptr; });
  module.def(
      "caller", [] { return packed_stack(current_visit != nullptr ? current_visit->caller : CallStack{}); },
      "The stack of the host code that is asking for a service.");
  module.def("lines", lines_of_stack, "stack"_a, "The user's lines of a stack, innermost first.");
  module.def("report", [](const nb::sequence& fields) {
    warn(observed_finding(fields));
    Device::instance().add_host_finding(observed_finding(fields));
  });
  module.def("undefined", [](const std::string& function) {
    const CompileProblem problem = undefined_name(function);
    return std::pair(std::string(name(problem.kind)), problem.message);
  });
  module.def("with_finding", report_with_observed, "report"_a, "fields"_a);
}

}  // namespace tileprobe

using tileprobe::python::Contents;
using tileprobe::python::Handle;

Handle tileprobe_python_make(const Contents* contents) {
  Handle made = nullptr;
  tileprobe::with_python([&] { made = tileprobe::as_handle(tileprobe::object_with(*contents)); });
  return made;
}

void tileprobe_python_read(Handle object, Contents* contents) {
  tileprobe::with_python([&] { *contents = tileprobe::contents_of_object(tileprobe::as_python(object)); });
}

void tileprobe_python_count(Handle object, bool one_more) {
  if (object == nullptr) return;
  const nb::handle counted = tileprobe::as_python(object);
  tileprobe::with_python([&] { one_more ? counted.inc_ref() : counted.dec_ref(); });
}

bool tileprobe_python_ask(const char* service, const Handle* arguments, size_t count, Handle* result) {
  using namespace tileprobe;
  const CallStack caller = stack_above(__builtin_frame_address(0));
  bool has_succeeded = true;
  with_python([&] {
    current_visit->caller = caller;
    const nb::object answer = current_visit->services.attr("answer")(service, list_of_handles(arguments, count));
    has_succeeded = nb::cast<bool>(answer[0]);
    *result = as_handle(answer[1]);
  });
  return has_succeeded;
}
