#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "ascendc/host/program.h"
#include "ascendc/module/module.h"
#include "base/error.h"
#include "device/submit.h"
#include "tensor.h"
#include "toolchain/compile_error.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {

using Paths = std::vector<std::filesystem::path>;

// For text that may hold a file's name, which need not be UTF-8.
nb::object decode(std::string_view text) {
  return nb::steal(PyUnicode_DecodeFSDefaultAndSize(text.data(), std::ssize(text)));
}

nb::object file_of(const std::optional<Location>& location) { return location ? decode(location->file) : nb::none(); }
nb::object line_of(const std::optional<Location>& location) { return location ? nb::cast(location->line) : nb::none(); }

// The exception classes are plain Python, in tileprobe/ascendc.py.
template <typename... Arguments>
void set_error(const char* class_name, const Arguments&... arguments) {
  const nb::object type = nb::module_::import_("tileprobe.ascendc").attr(class_name);
  PyErr_SetObject(type.ptr(), type(arguments...).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const KernelError& error) {
    set_error("KernelError", decode(error.what()));
  } catch (const CompileError& error) {
    nb::list obstacles;
    for (const auto& [kind, message, location] : error.problems()) {
      obstacles.append(nb::make_tuple(decode(name(kind)), decode(message), file_of(location), line_of(location)));
    }
    set_error("CompileError", decode(error.what()), obstacles);
  }
}

Argument to_argument(nb::handle value, std::size_t number) {
  if (value.is_none()) return nullptr;
  if (PyLong_Check(value.ptr())) return IntegerArgument{nb::str(nb::steal(PyNumber_ToBase(value.ptr(), 10))).c_str()};
  if (PyFloat_Check(value.ptr())) return nb::cast<double>(value);
  if (!is_array(value)) return OtherArgument{fmt::format("a value of type {}", nb::inst_name(value).c_str())};
  PythonArray array = to_array(value, fmt::format("argument {}", number));
  if (array.copied) return OtherArgument{"an array that is sparse, packed, unaligned or in another byte order"};
  return ArrayArgument{std::move(array.tensor), array.writable};
}

void launch(const Module& module, const std::string& kernel, std::int64_t blocks, const nb::list& values,
            const std::filesystem::path& file, int line) {
  std::vector<Argument> arguments;
  for (const nb::handle value : values) arguments.push_back(to_argument(value, arguments.size() + 1));
  module.launch(kernel, blocks, arguments, Location{file, line});
}

// The caller keeps `serve` alive.
Server server_of(nb::handle serve) {
  if (serve.is_none()) return {};
  return [serve](const std::vector<std::string>& words) {
    const nb::gil_scoped_acquire locked;
    nb::list decoded;
    for (const std::string& word : words) decoded.append(decode(word));
    return nb::cast<std::int64_t>(serve(*decoded));
  };
}

nb::tuple run(Program& program, const std::vector<nb::bytes>& argv, std::optional<double> timeout, nb::handle serve,
              bool spoils_results) {
  std::vector<std::string> arguments;
  for (const nb::bytes& argument : argv) arguments.emplace_back(argument.c_str());
  ProgramExit exit;
  {
    const nb::gil_scoped_release unlocked;  // The program may launch from a thread of its own.
    exit = program.run(std::move(arguments), timeout, server_of(serve), spoils_results);
  }
  nb::list arrays;
  for (HostArray& array : exit.arrays) {
    const std::vector<std::byte> contents = std::move(array.contents);
    arrays.append(nb::make_tuple(decode(array.name), nb::bytes(contents.data(), contents.size())));
  }
  return nb::make_tuple(exit.status, decode(exit.failure), file_of(exit.location), line_of(exit.location), arrays);
}

// The compiler runs for a while, so other threads may.
template <typename Built>
void construct(Built* built, Paths sources, Paths include_dirs, std::vector<std::string> defines,
               std::filesystem::path own_headers, bool auto_sync, bool binds_late) {
  const nb::gil_scoped_release unlocked;
  BuildRequest request{std::move(sources), std::move(include_dirs), std::move(defines), std::move(own_headers)};
  request.binds_late = binds_late;
  new (built) Built(std::move(request), auto_sync);
}

}  // namespace

void init_ascendc(nb::module_& module) {
  nb::register_exception_translator(translate);
  nb::class_<Module>(module, "Module", "The kernels of a compiled source.")
      .def("__init__", construct<Module>, "sources"_a, "include_dirs"_a, "defines"_a, "own_headers"_a, "auto_sync"_a,
           "binds_late"_a = false)
      .def("kernel_names", &Module::kernel_names)
      .def("full_name", [](const Module& self, const std::string& name) { return self.find(name).name; })
      .def("address_of",
           [](const Module& self, const std::string& symbol) {
             return reinterpret_cast<std::uintptr_t>(self.address_of(symbol));
           })
      .def("launch", launch, "kernel"_a, "blocks"_a, "arguments"_a, "file"_a, "line"_a);
  nb::class_<Program>(module, "Program", "Compiled sources with a main.")
      .def("__init__", construct<Program>, "sources"_a, "include_dirs"_a, "defines"_a, "own_headers"_a, "auto_sync"_a,
           "binds_late"_a = false)
      .def("run", run, "argv"_a, "timeout"_a.none(), "serve"_a.none() = nb::none(), "spoils_results"_a = false)
      .def_static("skip_launches", [] { host().device_failed = true; });
}

}  // namespace tileprobe
