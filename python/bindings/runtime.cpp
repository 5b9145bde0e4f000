#include "runtime/runtime.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "base/error.h"
#include "ir/usage.h"
#include "ir/well_formed.h"
#include "machine/memory.h"
#include "tensor.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {

passes::Settled parse_settled(const std::string& text) {
  if (text == "addresses") return passes::Settled::addresses;
  if (text == "syncs") return passes::Settled::syncs;
  if (text != "dependencies") refuse("`settled` is `addresses`, `syncs` or `dependencies`, and not `{}`", text);
  return passes::Settled::dependencies;
}

nb::object hint_of(const ir::Node* node, std::string_view key) {
  const auto* expr = node == nullptr ? nullptr : std::get_if<ir::Expr>(node->attributes.find(key));
  return nb::cast(expr == nullptr ? std::nullopt : expr->constant());
}

class RunLog : public runtime::Observer {
 public:
  [[nodiscard]] bool watches_steps() const override { return false; }

  void ended(const runtime::Task& task) override {
    nb::dict entry;
    entry["call"] = hint_of(task.call, "id");
    entry["serial"] = task.serial;
    entry["sequence"] = task.sequence;
    entry["kind"] = task.is_cube ? "cube" : "vector";
    entry["core"] = task.core;
    entry["start"] = task.start;
    entry["end"] = task.end;
    tasks.append(entry);
  }

  void found(const runtime::Hazard& hazard) override {
    nb::dict entry;
    entry["check"] = std::string(hazard.check->code);
    entry["message"] = hazard.wording.message;
    entry["node"] = hint_of(hazard.node, "magic");
    entry["other"] = hint_of(hazard.other, "magic");
    entry["call"] = hint_of(hazard.call, "id");
    entry["other_call"] = hint_of(hazard.other_call, "id");
    hazards.append(entry);
  }

  nb::list tasks, hazards;
};

nb::dict to_dict(const Fault& fault, const Sites& sites) {
  const auto line_of = [&](Site site) { return sites.lines(site).empty() ? 0 : sites.lines(site).front().line; };
  nb::list lines;
  lines.append(line_of(fault.site));
  for (const RelatedSite& related : fault.wording.related) lines.append(line_of(related.site));
  nb::dict entry;
  entry["check"] = std::string(fault.check->code);
  entry["is_note"] = fault.check->is_note;
  entry["message"] = fault.wording.message;
  entry["label"] = fault.wording.label;
  entry["count"] = fault.count;
  entry["lines"] = lines;
  return entry;
}

nb::dict run_on_machine(const ir::Graph& graph, const nb::sequence& tensors, const std::string& settled,
                        std::uint64_t seed, const std::string& soc, bool tracks) {
  ir::require_well_formed(graph);
  const ir::Usage usage(graph);
  std::vector<ir::Argument> arguments;
  for (std::size_t i = 0; i < nb::len(tensors); ++i) {
    const PythonArray array = to_array(tensors[i], fmt::format("argument {}", i + 1));
    if (i < graph.parameters.size() && usage.is_written[graph.parameters[i]] && !array.writable)
      refuse("`{}` writes argument {}, which is read-only", graph.name, i + 1);
    arguments.push_back({array.tensor, i});
  }
  RunLog log;
  const auto may_go_on = [] { return PyErr_CheckSignals() == 0 ? true : throw nb::python_error(); };
  const Trace trace = runtime::run(
      graph, arguments, {find_chip(soc), parse_settled(settled), seed, poison_word(0), {&log}, may_go_on, tracks});
  nb::list faults;
  for (const Fault& fault : trace.faults.all()) faults.append(to_dict(fault, trace.sites));
  nb::dict result;
  result["faults"] = faults;
  result["hazards"] = log.hazards;
  result["tasks"] = log.tasks;
  return result;
}

}  // namespace

void init_runtime(nb::module_& core) {
  core.def_submodule("passes").def(
      "run", run_on_machine, "graph"_a, "tensors"_a, "settled"_a = "dependencies", "seed"_a = 0, "soc"_a = "",
      "tracks"_a = true,
      "Runs a compiled graph on the machine, on the arrays where they lie. Gives lists of dicts: the trace's `faults`, "
      "the `hazards` among them with their nodes and calls, and the `tasks` in the order of the schedule.");
}

}  // namespace tileprobe
