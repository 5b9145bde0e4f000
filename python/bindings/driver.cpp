#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "base/error.h"
#include "device/device.h"
#include "device/graph_launch.h"
#include "device/submit.h"
#include "driver/bisect_folder.h"
#include "driver/graph_files.h"
#include "driver/kernel.h"
#include "driver/tasks/estimate.h"
#include "graph_arguments.h"
#include "ir/spelling.h"
#include "passes/pl/pipeline.h"
#include "path.h"
#include "report/printable.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {

/// Its name, the pass before it, the function, whether it keeps every bit, and its file and line.
using OwnPassTuple = std::tuple<std::string, std::string, nb::callable, bool, nb::object, int>;

driver::OwnPass to_own_pass(const OwnPassTuple& given) {
  const auto& [name, after, function, keeps_bits, file, line] = given;
  const auto run = [function = function](const ir::Graph& graph) {
    try {
      return nb::cast<ir::Graph>(function(std::make_shared<ir::Graph>(graph)));
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) throw;
      throw InputError(nb::str(error.value()).c_str());
    }
  };
  return {name, after, run, keeps_bits, {to_path(file), line}};
}

/// A script may choose the architecture by itself.
Chip chip_for(bool is_950) {
  const Chip chip = find_chip(Device::instance().options().soc);
  return chip.is_950() == is_950 ? chip : find_chip(is_950 ? "Ascend950" : "");
}

void construct_kernel(driver::Kernel* self, const ir::Graph& graph, bool is_950, const std::vector<OwnPassTuple>& given,
                      bool keeps_stages, std::optional<int> pl_checking) {
  std::vector<driver::OwnPass> own;
  std::ranges::transform(given, std::back_inserter(own), to_own_pass);
  driver::Pipeline pipeline;
  if (pl_checking) pipeline = {passes::pl_pipeline(), "frontend", static_cast<driver::Checking>(*pl_checking)};
  new (self) driver::Kernel(graph, chip_for(is_950), own, keeps_stages, pipeline);
}

std::optional<std::pair<std::string, std::string>> to_pair(const std::optional<driver::Failure>& failure) {
  static constexpr const char* kKinds[] = {"does_not_fit", "limit", "own_pass"};
  if (!failure) return std::nullopt;
  return std::pair(kKinds[static_cast<int>(failure->kind)], printable(failure->message));
}

Report verify_kernel(driver::Kernel& self, const nb::sequence& tensors, const std::optional<DTypeNames>& dtypes,
                     const std::vector<std::string>& wanted, verify::Verification* files) {
  std::vector<Tensor> inputs;
  for (const GraphArgument& argument : to_graph_arguments(tensors, dtypes)) inputs.push_back(packed(argument.tensor));
  return self.verify(inputs, wanted, files);
}

auto launch_kernel(driver::Kernel& self, const std::shared_ptr<ir::Graph>& interpreted, const nb::sequence& tensors,
                   nb::handle file, int line, const std::optional<DTypeNames>& dtypes, nb::handle folder, bool swimlane,
                   bool operands) {
  if (self.compilation().failure) throw InputError(self.compilation().failure->message);
  const driver::LaunchFiles files{to_path(folder), swimlane, operands};
  const Route route = [&](std::span<const ir::Argument> arguments, const ir::RunOptions& options) {
    return self.run(*interpreted, arguments, options, files);
  };
  submit_or_throw(launch_of(interpreted, to_graph_arguments(tensors, dtypes), {}, Location{to_path(file), line},
                            Purpose::result, route));
  return to_pair(self.take_refusal());
}

void write_kernels_graph_files(const driver::Kernel& self, nb::handle folder, std::vector<std::string> wanted) {
  driver::write_graph_files(self.compilation(), to_path(folder), std::move(wanted));
}

void write_estimate(const ir::Graph& graph, bool is_950, const nb::sequence& tensors,
                    const std::optional<DTypeNames>& dtypes, nb::handle folder) {
  std::vector<Tensor> inputs;
  for (const GraphArgument& argument : to_graph_arguments(tensors, dtypes)) inputs.push_back(packed(argument.tensor));
  driver::write_estimate(graph, chip_for(is_950), inputs, Device::instance().options().seed, to_path(folder));
}

std::vector<std::string> pass_names() {
  std::vector<std::string> names;
  for (const passes::Pass& pass : passes::pipeline()) names.push_back(pass.name);
  return names;
}

/// The front end is imported only for a folder that needs it.
driver::DumpReader pl_dump_reader() {
  using Flaw = std::pair<std::string, int>;
  const auto call = [reader = std::make_shared<nb::object>()](const char* method, const driver::Dump& dump,
                                                              const auto&... rest) {
    if (!reader->is_valid()) *reader = nb::module_::import_("tileprobe.pl.dumps").attr("DumpReader")();
    return reader->attr(method)(nb::bytes(dump.path.data(), dump.path.size()),
                                nb::bytes(dump.text.data(), dump.text.size()), rest...);
  };
  const auto signature = [call](const driver::Dump& dump) -> std::variant<driver::DumpSignature, driver::DumpFlaw> {
    using Parameter = std::tuple<std::string, std::string, Shape, std::vector<std::string>, bool>;
    const nb::object found = call("signature", dump);
    if (Flaw flaw; nb::try_cast(found, flaw)) return driver::DumpFlaw{flaw.first, flaw.second};
    const auto [entry, line, parameters] = nb::cast<std::tuple<std::string, int, std::vector<Parameter>>>(found);
    driver::DumpSignature made{entry, line};
    for (const auto& [parameter, dtype, shape, extents, is_scalar] : parameters)
      made.parameters.push_back({parameter, {ir::dtype_named(dtype), shape}, extents, is_scalar});
    return made;
  };
  const auto translate = [call](const driver::Dump& dump, const std::vector<driver::DumpArgument>& arguments)
      -> std::variant<std::shared_ptr<ir::Graph>, driver::DumpFlaw> {
    const nb::object found = call("translate", dump, arguments, dump.has_addresses, dump.has_moves);
    if (Flaw flaw; nb::try_cast(found, flaw)) return driver::DumpFlaw{flaw.first, flaw.second};
    return nb::cast<std::shared_ptr<ir::Graph>>(found);
  };
  return {signature, translate};
}

Report bisect_given_folder(nb::handle folder, const nb::sequence& inputs) {
  std::vector<std::string> options;
  for (const nb::handle option : inputs) options.push_back(to_path(option));
  return driver::bisect_folder(to_path(folder), options, pl_dump_reader());
}

}  // namespace

void init_driver(nb::module_& core) {
  nb::module_ module = core.def_submodule("driver", "Compiles kernels, runs them on the machine, and verifies passes.");
  module.def("pass_names", pass_names);
  module.def("write_estimate", write_estimate, "graph"_a, "is_950"_a, "tensors"_a, "dtypes"_a.none(), "folder"_a);
  module.def("is_diagnosed", driver::is_diagnosed);
  module.def("bisect_folder", bisect_given_folder, "folder"_a, "inputs"_a);
  module.def(
      "warn",
      [](const std::string& sentence) {
        warn(sentence);
        Device::instance().add_assumption(sentence);
      },
      "sentence"_a, "On standard error, or among the report's assumptions.");
  nb::class_<driver::Kernel>(module, "Kernel", "A graph that has been through the pipeline.")
      .def("__init__", construct_kernel, "graph"_a, "is_950"_a, "own_passes"_a, "keeps_stages"_a,
           "pl_checking"_a.none() = nb::none(),
           "With a `VerificationLevel` as `pl_checking`, the pipeline is that of the pl dialect.")
      .def_prop_ro("lowered", [](const driver::Kernel& self) { return self.compilation().stages.back().graph; })
      .def_prop_ro("failure", [](const driver::Kernel& self) { return to_pair(self.compilation().failure); })
      .def("write_graph_files", write_kernels_graph_files, "folder"_a, "wanted"_a)
      .def("verify", verify_kernel, "tensors"_a, "dtypes"_a.none(), "wanted"_a, "files"_a.none())
      .def("launch", launch_kernel, "interpreted"_a, "tensors"_a, "file"_a, "line"_a, "dtypes"_a.none(), "folder"_a,
           "swimlane"_a, "operands"_a,
           "Gives the kind and the reason if the machine refused, and the interpreter ran.");
}

}  // namespace tileprobe
