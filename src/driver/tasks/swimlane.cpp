#include "driver/tasks/swimlane.h"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "ir/operation.h"
#include "passes/footprint.h"

namespace tileprobe::driver {
namespace {

using runtime::Task;

constexpr std::string_view kEstimateNote =
    "The times are an estimate from tileprobe's cost model, and the tasks come from tileprobe's passes. Nothing here "
    "was "
    "measured on an NPU.";

std::string json_text(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

double microseconds(std::int64_t cycles) { return static_cast<double>(cycles) / runtime::kCyclesPerMicrosecond; }

std::string_view core_kind(const Task& task) { return task.is_cube ? "AIC" : "AIV"; }

/// What all tasks of one call show.
struct CallCaption {
  std::string name;    ///< As JSON.
  std::string fields;  ///< Members of `args`.
};

std::string operands_hint(const Task& task, const ir::Graph& graph, bool are_outputs) {
  std::vector<std::string> names;
  for (const passes::Reach& reach : passes::footprint(*task.function, graph)) {
    const ir::Value tensor = task.call->operands[reach.operand];
    const std::string& given = graph.values[tensor].name;
    const std::string shown = given.empty() ? fmt::format("%{}", tensor) : given;
    if ((reach.use != passes::Use::read) == are_outputs && std::ranges::count(names, shown) == 0)
      names.push_back(shown);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

/// The user's label if there is one, and else the last operation that computes.
CallCaption caption_of(const Task& task, const ir::Graph& graph, const graphs::CallNames& names) {
  const ir::Node* last = task.call;
  const std::string* label = nullptr;
  for (const ir::Node& node : task.function->blocks.front()) {
    if (const auto* given = std::get_if<std::string>(node.attributes.find("label"))) label = given;
    const bool computes = !node.results.empty() && !node.is("argument") && !node.is("copy_in") && !node.is("view");
    if (computes || (last == task.call && node.operation->writes_operand)) last = &node;
  }
  const std::string& called = graph.sites.call(last->site);
  const std::string name = label != nullptr ? *label : called.empty() ? std::string(last->operation->name) : called;
  const std::vector<Location>& lines = graph.sites.lines(last->site);
  return {json_text(name),
          fmt::format(R"("wrapId":-1,"color":{},"source":{},"ioperand-hint":{},"ooperand-hint":{},)"
                      R"("event-hint":"rootHash:{}, callOpMagic:{}, leafHash:{}")",
                      json_text(name),
                      json_text(lines.empty() ? "" : fmt::format("{}:{}", lines.front().file, lines.front().line)),
                      json_text(operands_hint(task, graph, false)), json_text(operands_hint(task, graph, true)),
                      names.root_hash, names.call_magic, names.leaf_hash)};
}

std::string iteration_hint(const Task& task, const TaskNames& names) {
  std::string text = fmt::format("estimated; scheduler {}", task.core % runtime::kSchedulers);
  for (std::size_t depth = 0; const auto& [loop, index] : task.loops)
    text += fmt::format(", {}={}", names.index_name(*loop, depth++), index);
  return text;
}

}  // namespace

void Swimlane::ended(const Task& task) {
  if (tasks_.size() == kMostTasks) return void(++left_out_);
  tasks_.push_back(task);
}

void Swimlane::write(verify::StagedFolder& output) const {
  output.write("merged_swimlane.json", chrome_trace());
  output.write("tilefwk_L1_prof_data.json", timings());
  output.write("dyn_topo.txt", topology());
}

std::string Swimlane::chrome_trace() const {
  std::string text = fmt::format(
      R"({{"otherData":{{"note":{},"is_estimate":true,"kernel":{},"chip":{},"tasks_left_out":{},"obstacle":{}}},"traceEvents":[)"
      "\n"
      R"({{"ph":"M","name":"process_name","pid":1,"args":{{"name":"Machine View"}}}},)"
      "\n"
      R"({{"ph":"M","name":"process_labels","pid":1,"args":{{"labels":"estimated times"}}}})",
      json_text(kEstimateNote), json_text(names_.graph.name), json_text(names_.chip.name), left_out_,
      json_text(obstacle));
  const auto out = std::back_inserter(text);
  const auto thread_of = [&](const Task& task) { return 1000 + 2 * names_.block_index(task); };

  std::map<std::uint32_t, const Task*> threads;
  std::map<std::pair<std::int64_t, std::int64_t>, const Task*> by_id;
  for (const Task& task : tasks_) threads[thread_of(task)] = by_id[{task.sequence, task.id}] = &task;
  for (const auto& [thread, task] : threads) {
    fmt::format_to(out,
                   ",\n"
                   R"({{"ph":"M","name":"thread_name","pid":1,"tid":{},"args":{{"name":"{}_{}"}}}})",
                   thread, core_kind(*task), names_.block_index(*task));
  }
  std::unordered_map<const ir::Node*, CallCaption> captions;
  std::int64_t arrows = 0;
  for (const Task& task : tasks_) {
    const auto [caption, is_new] = captions.try_emplace(task.call);
    if (is_new) caption->second = caption_of(task, names_.graph, names_.of(task));
    fmt::format_to(out,
                   ",\n"
                   R"({{"ph":"X","cat":"event","name":{},"pid":1,"tid":{},"ts":{:.3f},"dur":{:.3f},)"
                   R"("args":{{"taskId":{},"seqNo":{},{},"execution-hint":{}}}}})",
                   caption->second.name, thread_of(task), microseconds(task.start), microseconds(task.end - task.start),
                   task.id, task.sequence, caption->second.fields, json_text(iteration_hint(task, names_)));
    for (const std::int64_t id : task.successors) {
      const auto successor = by_id.find({task.sequence, id});
      if (successor == by_id.end()) continue;
      // A viewer ties each end of an arrow to the slice that it lies inside.
      constexpr std::int64_t kInside = 10;
      constexpr std::string_view kEnd =
          ",\n"
          R"({{{},"cat":"dependency","name":"dependency","id":{},"pid":1,"tid":{},"ts":{:.3f}}})";
      ++arrows;
      fmt::format_to(out, kEnd, R"("ph":"s")", arrows, thread_of(task), microseconds(task.end - kInside));
      fmt::format_to(out, kEnd, R"("ph":"f","bp":"e")", arrows, thread_of(*successor->second),
                     microseconds(successor->second->start + kInside));
    }
  }
  return text + "\n]}\n";
}

std::string Swimlane::timings() const {
  std::map<std::uint32_t, std::string> cores;
  for (const Task& task : tasks_) {
    std::string& core = cores[names_.block_index(task)];
    core += !core.empty() ? ","
                          : fmt::format(R"({{"blockIdx":{},"coreType":"{}","isEstimate":true,"tasks":[)",
                                        names_.block_index(task), core_kind(task));
    core += fmt::format(R"({{"seqNo":{},"taskId":{},"leafIndex":{},"execStart":{},"execEnd":{}}})", task.sequence,
                        task.id, names_.of(task).leaf_index, names_.ticks(task.start), names_.ticks(task.end));
  }
  std::string text;
  for (const auto& [index, core] : cores) text += (text.empty() ? "" : ",\n") + core + "]}";
  return "[" + text + "]\n";
}

std::string Swimlane::topology() const {
  std::string text =
      "seqNo,taskId,rootIndex,rootHash,opmagic,leafIndex,leafHash,coreType,psgId,wrapId,staticSuccCount,successors\n";
  for (const Task& task : tasks_) {
    const graphs::CallNames& names = names_.of(task);
    text += fmt::format("{},{},{},{},{},{},{},{},{},-1,{}", task.sequence, task.id, names.root_index, names.root_hash,
                        names.call_magic, names.leaf_index, names.leaf_hash, task.is_cube ? 1 : 0, names.leaf_index,
                        task.successors.size());
    for (const std::int64_t successor : task.successors) text += fmt::format(",{}", successor);
    text += '\n';
  }
  return text;
}

}  // namespace tileprobe::driver
