#include "onboard/check/probes.h"

#include "flow/probe.h"
#include "tensor/layout.h"

namespace tileprobe::onboard {
namespace {

/// The region and the element that an id is a copy of.
std::optional<std::pair<std::size_t, std::int64_t>> argument_behind(const Rerun& rerun, flow::Id id) {
  while (id != flow::kUnknown) {
    const flow::Event& event = rerun.tape.event_of(id);
    if (event.recipe.kind != flow::Kind::move || event.operands.size() > 1) break;
    const flow::Id from = event.operands.front().at(id - event.first);
    if (event.role == flow::Role::argument) {
      if (rerun.tape.event_of(from).role == flow::Role::garbage) break;
      const auto& tensors = rerun.record.flow.tensors;
      return std::pair<std::size_t, std::int64_t>(
          std::ranges::find(tensors, event.label, &TensorFlow::label) - tensors.begin(), id - event.first);
    }
    id = from;
  }
  return std::nullopt;
}

}  // namespace

Occurrences place_probes(const Rerun& rerun, Occurrences before, Readings& readings) {
  std::map<std::tuple<std::int64_t, std::int64_t, std::int64_t>, const flow::Event*> calls;
  for (const flow::Event& event : rerun.tape.events()) {
    if (const auto desc = flow::desc_of(rerun.tape, event))
      calls[{event.place.core, *desc, before[{event.place.core, *desc}]++}] = &event;
  }
  for (Reading& reading : readings) {
    const dumps::Entry& entry = *reading.entry;
    const auto call = calls.find({core_number(entry.core), *entry.desc, entry.index});
    if (call == calls.end() || entry.core.starts_with("AIC") || call->second->recipe.dtype != reading.values.dtype)
      continue;
    // A shape that is too small hides the last values.
    reading.ids = pick(call->second->operands.front(), {{0, std::min(call->second->count, reading.values.count())}});
    reading.is_certain = true;
    reading.shown_at = call->second->place.site;
  }
  return before;
}

Feed inputs_in_probes(const Rerun& rerun, const Readings& readings) {
  Feed feed;
  for (const Reading& reading : readings) {
    for (std::int64_t i = 0; i < reading.ids.size(); ++i) {
      const auto argument = argument_behind(rerun, reading.ids.at(i));
      if (!argument || rerun.tensor(argument->first).dtype != reading.values.dtype) continue;
      const auto [region, element] = *argument;
      std::int64_t count = 1;
      while (i + count < reading.ids.size() &&
             argument_behind(rerun, reading.ids.at(i + count)) == std::pair(region, element + count))
        ++count;
      const Tensor flat = reshaped(reading.values, {reading.values.count()});
      feed.push_back({region, {{element, element + count}}, slice(flat, {{i}, {count}}), reading.entry->text_error});
      i += count - 1;
    }
  }
  return feed;
}

}  // namespace tileprobe::onboard
