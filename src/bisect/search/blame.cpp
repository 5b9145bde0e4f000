#include "bisect/search/blame.h"

#include <fmt/core.h>

#include <cmath>

#include "bisect/difference.h"
#include "bisect/search/likeness.h"
#include "bisect/search/naming.h"
#include "ir/spelling.h"

namespace tileprobe::bisect {
namespace {

std::string worded(const ir::Graph& graph, const Moment& moment) {
  std::string text;
  const auto add = [&](const std::string& part) { text.append(text.empty() ? "" : ", ") += part; };
  for (const auto& [loop, index] : moment.loops) {
    const auto* hint = std::get_if<std::string>(loop->attributes.find("index_name"));
    const std::string& given = hint != nullptr ? *hint : graph.values[loop->results.front()].name;
    add(given.empty() ? fmt::format("loop index {}", index) : fmt::format("{}={}", given, index));
  }
  if (moment.call != nullptr) {
    const auto* id = std::get_if<ir::Expr>(moment.call->attributes.find("id"));
    add(id != nullptr && id->constant() ? fmt::format("call {}", *id->constant()) : "a call");
  }
  return text;
}

std::string memory_name(const ir::Graph& graph, ir::Value memory) {
  const std::string& given = graph.values[memory].name;
  return given.empty() ? "a temporary in GM" : fmt::format("`{}`", given);
}

std::string worded(const ir::Graph& graph, const Event& event, const Input& input) {
  if (!input.content)
    return fmt::format("{} at {}", memory_name(graph, *input.memory), to_string(event.read->box.offsets));
  std::string text = fmt::format("{}{}", tileprobe::name(input.content->dtype), to_string(input.content->valid));
  if (input.memory) text += " in " + memory_name(graph, *input.memory);
  if (input.producer != nullptr) text += " from " + mention(graph, *input.producer->node);
  if (!input.content->data) return text;
  double least = NAN, most = NAN;
  for_each_sound({&*input.content->data, 1}, input.content->garbage, [&](std::int64_t, std::span<const double> values) {
    least = std::fmin(least, values[0]);
    most = std::fmax(most, values[0]);
  });
  if (std::isnan(least)) return text;
  return text + (least == most ? fmt::format(", all {:.6g}", least) : fmt::format(", {:.6g} to {:.6g}", least, most));
}

Range bytes_at(const ir::Type& type) {
  if (!type.address || type.is_dynamic()) return {};
  return {*type.address, *type.address + static_cast<std::int64_t>(bytes_of(type.dtype, count_of(type.shape)))};
}

std::optional<std::string> moved(const History& before, const std::optional<Place>& old, const History& after,
                                 const std::optional<Place>& place, std::string_view verb) {
  if (!old || !place) return std::nullopt;
  if (before.position_of(old->memory) != after.position_of(place->memory)) {
    return fmt::format("{} {} in place of {}", verb, memory_name(after.graph, place->memory),
                       memory_name(before.graph, old->memory));
  }
  if (old->box.offsets == place->box.offsets) return std::nullopt;
  return fmt::format("{} at {} in place of {}", verb, to_string(place->box.offsets), to_string(old->box.offsets));
}

std::string change_of(const History& before, const Event& old, const History& after, const Event& event) {
  if (const auto text = moved(before, old.read, after, event.read, "reads")) return *text;
  if (const auto text = moved(before, old.written, after, event.written, "writes")) return *text;
  if (old.is_update != event.is_update)
    return event.is_update ? "adds where it should overwrite" : "overwrites where it should add";
  for (std::size_t i = 0; i < std::min(old.results.size(), event.results.size()); ++i) {
    const Content &was = *old.results[i], &is = *event.results[i];
    if (was.valid != is.valid)
      return fmt::format("gives the valid shape {} in place of {}", to_string(is.valid), to_string(was.valid));
    if (const auto worst = Distance(was, is).worst) {
      return fmt::format("gives {:.9g} in place of {:.9g}{}, from the same inputs", is.data->at(*worst),
                         was.data->at(*worst),
                         is.valid.empty() ? "" : " at " + to_string(coordinates_of(is.valid, *worst)));
    }
  }
  return event.written ? "writes other values" : "gives other values from the same inputs";
}

bool same_attribute(const ir::Node& a, const ir::Node& b, std::string_view key) {
  const ir::Attribute *x = a.attributes.find(key), *y = b.attributes.find(key);
  return x == nullptr || y == nullptr ? x == y : *x == *y;
}

/// Whether the node is as it was, and its call gives it other arguments.
bool is_calls_doing(const Event& old, const Event& event) {
  const ir::Node *was = old.moment->call, *is = event.moment->call;
  if (was == nullptr || is == nullptr || old.node->attributes.all() != event.node->attributes.all()) return false;
  return old.node->operands == event.node->operands && (old.read || old.written) &&
         (was->operands != is->operands || !same_attribute(*was, *is, "scalars"));
}

}  // namespace

Culprit blame(const History& history, const Event& event, std::string role) {
  Culprit culprit{.node = named(history.graph, *event.node, std::move(role)),
                  .moment = worded(history.graph, *event.moment)};
  for (const Input& input : event.inputs) {
    culprit.inputs.push_back(worded(history.graph, event, input));
    const Site site = input.producer != nullptr ? input.producer->node->site : kNoSite;
    if (const auto& lines = history.graph.sites.lines(site); !lines.empty()) culprit.sources.push_back(lines.front());
  }
  return culprit;
}

Culprit blame_change(const History& before, const Event& old, const History& after, const Event& event) {
  Culprit culprit = blame(after, event, change_of(before, old, after, event));
  if (is_calls_doing(old, event)) {
    const std::string role =
        fmt::format("has other arguments, so that its `{}` {}", culprit.node.operation, culprit.node.role);
    culprit.related.push_back(std::exchange(culprit.node, named(after.graph, *event.moment->call, role)));
  }
  return culprit;
}

Culprit blame_overlap(const History& history, const Event& reader, const Input& input) {
  const ir::Graph& graph = history.graph;
  const ir::Type& victim = graph.type(input.value);
  for (std::size_t time = input.producer->time + 1; time < reader.time; ++time) {
    const Event& event = *history.events[time];
    for (const ir::Value result : event.node->results) {
      const ir::Type& type = graph.type(result);
      if (type.space != victim.space || !bytes_at(type).overlaps(bytes_at(victim))) continue;
      Culprit culprit = blame(history, event,
                              fmt::format("puts its result in {} at {}, over a tile at {} that is still live",
                                          ir::name(type.space), *type.address, *victim.address));
      culprit.related = {named(graph, *input.producer->node, "makes the tile that is overwritten"),
                         named(graph, *reader.node, "reads it afterwards")};
      return culprit;
    }
  }
  Culprit culprit =
      blame(history, reader,
            fmt::format("reads a tile in {} at {} that has been overwritten", ir::name(victim.space), *victim.address));
  culprit.related = {named(graph, *input.producer->node, "makes that tile")};
  return culprit;
}

std::optional<Culprit> blame_shared_workspace(const History& history, const Event& write, const Event& reader) {
  const ir::Value memory = write.written->memory;
  const Range own = bytes_at(history.graph.type(memory));
  for (std::size_t time = write.time + 1; !own.empty() && time < reader.time; ++time) {
    const Event& event = *history.events[time];
    if (!event.written || event.written->memory == memory || event.node->is("declare")) continue;
    const Range other = bytes_at(history.graph.type(event.written->memory));
    if (other.empty() || !other.overlaps(own)) continue;
    Culprit culprit = blame(history, event,
                            fmt::format("writes a temporary at {} of the workspace, over one at {} that is still live",
                                        other.begin, own.begin));
    culprit.related = {named(history.graph, *write.node, "writes the temporary that is overwritten"),
                       named(history.graph, *reader.node, "reads it afterwards")};
    return culprit;
  }
  return std::nullopt;
}

Culprit blame_omission(const History& before, const Event& write, const History& after) {
  const Moment& moment = *write.moment;
  Culprit culprit = blame(before, write,
                          fmt::format("no longer writes {} at {}", memory_name(before.graph, write.written->memory),
                                      to_string(write.written->box.offsets)));
  culprit.is_missing = true;
  for (std::size_t depth = 0; depth < moment.loops.size(); ++depth) {
    const auto [loop, index] = moment.loops[depth];
    const ir::Node* twin = nullptr;
    bool is_reached = false;
    for (const auto& event : after.events) {
      const auto& loops = event->moment->loops;
      if (loops.size() <= depth || !correspond(before.graph, *loop, after.graph, *loops[depth].first)) continue;
      twin = loops[depth].first;
      is_reached |= loops[depth].second == index;
    }
    if (twin != nullptr && !is_reached)
      return {.node = named(after.graph, *twin, fmt::format("never reaches the index {}", index)),
              .moment = culprit.moment};
  }
  const auto makes_the_call = [&](const auto& event) {
    return event->moment->call != nullptr && magic_of(*event->moment->call) == magic_of(*moment.call);
  };
  if (moment.call != nullptr && magic_of(*moment.call) && std::ranges::none_of(after.events, makes_the_call)) {
    culprit.node = named(before.graph, *moment.call, "is gone, and its task " + culprit.node.role);
  }
  return culprit;
}

}  // namespace tileprobe::bisect
