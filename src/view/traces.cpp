#include "view/traces.h"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <utility>

#include "base/error.h"

namespace tileprobe::view {
namespace {

using ir::JsonValue;

double number_in(const JsonValue& value) {
  if (value.kind != JsonValue::Kind::real) return static_cast<double>(value.integer());
  if (!(std::abs(value.real) < 1e30)) value.fail("a time is too large");
  return value.real;
}

/// Empty for a member that is missing, or is no text or number.
std::string member_text(const JsonValue& object, std::string_view key) {
  const JsonValue* value = object.find(key);
  if (value == nullptr) return "";
  if (value->kind == JsonValue::Kind::real) return fmt::format("{}", value->real);
  return value->kind == JsonValue::Kind::integer ? std::to_string(value->whole) : value->characters;
}

std::string facts_in(const JsonValue* object) {
  std::string facts;
  if (object == nullptr || object->kind != JsonValue::Kind::object) return facts;
  for (const JsonValue& member : object->children) add_fact(facts, member.key, member_text(*object, member.key));
  return facts;
}

struct Lanes {
  Texts texts;
  Json names = Json::array();
  Json tasks = Json::array();
  Json links = Json::array();

  std::size_t add(std::size_t lane, double start, double duration, const std::string& name, const JsonValue* facts) {
    tasks.push_back({lane, start, std::max(duration, 0.0), texts(readable(name)), texts(facts_in(facts))});
    return tasks.size() - 1;
  }

  [[nodiscard]] Json json(std::string_view unit, const std::string& note) const {
    if (tasks.empty()) refuse("it is a trace without any task");
    return {{"unit", unit},   {"note", readable(note)}, {"texts", texts.all()},
            {"lanes", names}, {"tasks", tasks},         {"links", links}};
  }
};

/// A thread of a Chrome trace.
struct Thread {
  std::string name;
  std::optional<std::size_t> lane;
  std::map<double, std::size_t> tasks;  ///< By their start.

  /// The task that an end of an arrow belongs to: the one that it lies in, or else the next.
  [[nodiscard]] std::optional<std::size_t> task_at(double time, bool is_inside) const {
    const auto found = is_inside ? tasks.upper_bound(time) : tasks.lower_bound(time);
    if (found == (is_inside ? tasks.begin() : tasks.end())) return std::nullopt;
    return (is_inside ? std::prev(found) : found)->second;
  }
};

}  // namespace

Json lanes_of_trace(const JsonValue& trace) {
  const bool is_bare = trace.kind == JsonValue::Kind::array;
  const std::vector<JsonValue>& events = (is_bare ? trace : trace.at("traceEvents")).items();
  Lanes lanes;
  std::map<std::pair<std::string, std::string>, Thread> threads;
  const auto thread_of = [&](const JsonValue& event) -> Thread& {
    return threads[{member_text(event, "pid"), member_text(event, "tid")}];
  };
  for (const JsonValue& event : events) {
    if (member_text(event, "ph") == "M" && member_text(event, "name") == "thread_name")
      thread_of(event).name = member_text(event.at("args"), "name");
  }
  for (const JsonValue& event : events) {
    if (member_text(event, "ph") != "X") continue;
    Thread& thread = thread_of(event);
    if (!thread.lane) {
      thread.lane = lanes.names.size();
      lanes.names.push_back(readable(thread.name.empty() ? "thread " + member_text(event, "tid") : thread.name));
    }
    const double start = number_in(event.at("ts"));
    thread.tasks[start] =
        lanes.add(*thread.lane, start, number_in(event.at("dur")), member_text(event, "name"), event.find("args"));
  }
  std::map<std::string, std::pair<std::optional<std::size_t>, std::optional<std::size_t>>> arrows;
  for (const JsonValue& event : events) {
    const std::string phase = member_text(event, "ph");
    if (phase != "s" && phase != "f") continue;
    auto& [from, to] = arrows[member_text(event, "id")];
    (phase == "s" ? from : to) =
        thread_of(event).task_at(number_in(event.at("ts")), phase == "s" || member_text(event, "bp") == "e");
    if (from && to) lanes.links.push_back({*std::exchange(from, {}), *std::exchange(to, {})});
  }
  const JsonValue* other = is_bare ? nullptr : trace.find("otherData");
  return lanes.json("µs", other != nullptr ? member_text(*other, "note") : "");
}

Json lanes_of_cores(const JsonValue& cores, const Topology& topology) {
  Lanes lanes;
  std::map<std::pair<std::int64_t, std::int64_t>, std::size_t> by_id;
  bool is_estimate = false;
  for (const JsonValue& core : cores.items()) {
    const std::string type = member_text(core, "coreType");
    is_estimate |= core.find("isEstimate") != nullptr;
    if (core.at("tasks").items().empty()) continue;
    for (const JsonValue& task : core.at("tasks").items()) {
      const double start = number_in(task.at("execStart"));
      const std::string leaf = member_text(task, task.find("leafIndex") != nullptr ? "leafIndex" : "subGraphId");
      const JsonValue* sequence = topology.has_sequences ? task.find("seqNo") : nullptr;
      by_id[{sequence != nullptr ? sequence->integer() : 0, task.at("taskId").integer()}] =
          lanes.add(lanes.names.size(), start, number_in(task.at("execEnd")) - start, "leaf " + leaf, &task);
    }
    const bool is_numbered = type.find('_') != std::string::npos;
    lanes.names.push_back(readable(is_numbered ? type : type + '_' + member_text(core, "blockIdx")));
  }
  // A topology that lies beside the timings may be another program's.
  if (by_id.size() <= topology.successors.size() && 2 * by_id.size() > topology.successors.size()) {
    for (const auto& [task, successors] : topology.successors) {
      const auto from = by_id.find(task);
      if (from == by_id.end()) continue;
      for (const std::int64_t successor : successors) {
        if (const auto to = by_id.find({task.first, successor}); to != by_id.end())
          lanes.links.push_back({from->second, to->second});
      }
    }
  }
  return lanes.json("ticks", is_estimate ? "The times are an estimate." : "");
}

Json graph_of_topology(const JsonValue& topology) {
  Texts texts;
  Json operations = Json::array(), waits = Json::array();
  std::map<std::int64_t, std::size_t> places;
  for (const JsonValue& task : topology.items()) {
    std::string facts;
    add_fact(facts, "function", member_text(task, "funcName"));
    add_fact(facts, "label", member_text(task, "semanticLabel"));
    places[task.at("taskId").integer()] = operations.size();
    operations.push_back(
        {task.at("taskId").integer(), texts("TASK"), Json::array(), Json::array(), 0, 0, texts(facts), 0});
  }
  for (const JsonValue& task : topology.items()) {
    for (const JsonValue& successor : task.at("successors").items()) {
      if (!places.contains(successor.integer())) successor.fail("a successor is no task of the file");
      waits.push_back({places[task.at("taskId").integer()], places[successor.integer()]});
    }
  }
  return {{"name", "tasks"},          {"kind", "Execute Graph"},  {"hash", ""},    {"texts", texts.all()},
          {"tensors", Json::array()}, {"operations", operations}, {"waits", waits}};
}

}  // namespace tileprobe::view
