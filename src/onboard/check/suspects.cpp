#include "onboard/check/suspects.h"

#include "device/graph_launch.h"
#include "dumps/elements.h"
#include "flow/cone.h"

namespace tileprobe::onboard {
namespace {

constexpr std::int64_t kWitnesses = 16;
/// Fewer elements could come right by chance.
constexpr std::int64_t kFewestWitnesses = 4;
constexpr int kMostFullWalks = 8;

bool has_known(const flow::Ids& ids) {
  return std::ranges::any_of(ids.runs(), [](const flow::Run& run) { return run.first != flow::kUnknown; });
}

/// A tile that was never written is like any padding.
bool is_uniform(const Tensor& values) {
  const dumps::Statistics finite = dumps::measure(values).finite;
  return finite.min == finite.max;
}

/// The first wrong elements. Neighbours share most of what they are made from, which keeps the experiment small.
Ranges witnesses_among(const Ranges& wrong) {
  Ranges chosen;
  for (const Range run : wrong)
    append(chosen, {run.begin, std::min(run.end, run.begin + kWitnesses - total_size(chosen))});
  return chosen;
}

/// The arguments that the first of some elements is made from.
std::set<const flow::Event*> arguments_behind(const flow::Tape& tape, const flow::Ids& ids) {
  const auto is_argument = [](const flow::Event& event) { return event.role == flow::Role::argument; };
  std::set<const flow::Event*> arguments;
  for (const Range run : flow::cone_of(tape, flow::set_of(pick(ids, {{0, 1}})), is_argument)) {
    if (is_argument(tape.event_of(run.begin))) arguments.insert(&tape.event_of(run.begin));
  }
  return arguments;
}

std::set<const flow::Event*> arguments_read_by(const dumps::Entry& task, const Readings& readings,
                                               const flow::Tape& tape) {
  std::set<const flow::Event*> arguments;
  for (const Reading& reading : readings) {
    if (reading.entry->order == task.order && reading.is_input() && reading.is_placed())
      arguments.merge(arguments_behind(tape, reading.ids));
  }
  return arguments;
}

/// A few wrong elements with all that they are made from, and the readings that touch it.
class Hearing {
 public:
  Hearing(const flow::Tape& tape, const Readings& readings, const std::vector<Outcome>& outcomes, std::size_t later,
          const Ranges& unknown)
      : witnesses_(witnesses_among(outcomes[later].wrong)),
        shown_(flow::set_of(pick(readings[later].ids, witnesses_))),
        excerpt_(tape, shown_) {
    for (const Range run : flow::cone_of(tape, shown_))
      tape.split({run.begin, 1, run.size()}, [&](std::size_t event, flow::Run, std::int64_t) { events.insert(event); });
    for (const Range run : unknown) {
      for (const Range inner : flow::set_of(excerpt_.inner(flow::Ids({run.begin, 1, run.size()}))))
        unknown_.push_back(inner);
    }
    for (std::size_t i = 0; i < readings.size(); ++i) {
      if (i == later || (!readings[i].is_certain && !outcomes[i].wrong.empty())) continue;
      if (Reading inner = inside(readings[i], readings[i].ids); has_known(inner.ids))
        readings_.push_back(std::move(inner));
    }
    readings_.push_back(inside(readings[later], keep_only(readings[later].ids, witnesses_)));
  }

  std::set<std::size_t> events;

  [[nodiscard]] std::int64_t witnesses() const { return total_size(witnesses_); }

  bool is_explained_by(const Reading& suspect, const flow::Ids& place) {
    Reading inner = inside(suspect, place);
    if (!has_known(inner.ids)) return false;
    inner.is_accused = true;
    readings_.push_back(std::move(inner));
    const std::vector<Outcome> outcomes = walk(excerpt_.tape, readings_, unknown_);
    readings_.pop_back();
    return !outcomes.back().wrong.empty() && 2 * outcomes[readings_.size() - 1].agreeing > witnesses();
  }

 private:
  [[nodiscard]] Reading inside(Reading reading, const flow::Ids& place) const {
    reading.ids = excerpt_.inner(place);
    return reading;
  }

  Ranges witnesses_, shown_;
  flow::Excerpt excerpt_;
  Ranges unknown_;
  Readings readings_;
};

}  // namespace

std::optional<std::vector<Outcome>> accuse_earlier(const Rerun& rerun, Tiles& tiles, Readings& readings,
                                                   const std::vector<Outcome>& outcomes, std::size_t later,
                                                   const Ranges& unknown) {
  Hearing hearing(rerun.tape, readings, outcomes, later, unknown);
  int full_walks = 0;
  for (std::size_t i = 0; i < later && full_walks < kMostFullWalks && device_may_go_on(); ++i) {
    Reading& suspect = readings[i];
    const bool agrees = suspect.is_placed() && outcomes[i].wrong.empty() && outcomes[i].unjudged == 0;
    if (suspect.is_certain || (agrees && !is_uniform(suspect.values))) continue;
    const auto read = arguments_read_by(*suspect.entry, readings, rerun.tape);
    std::vector<std::pair<double, flow::Ids>> places;
    std::vector<flow::Ids> candidates = tiles.places_in(suspect, hearing.events);
    if (suspect.is_placed()) candidates.insert(candidates.begin(), suspect.ids);
    for (flow::Ids& ids : candidates) {
      const Likeness found = likeness(rerun.tape, ids, suspect.values);
      if (!found.is_alike() && hearing.witnesses() < kFewestWitnesses) continue;
      // Zeros explain as much in a factor as in its product, but only one is made from what the task has read.
      const bool is_from_inputs = arguments_behind(rerun.tape, ids) == read;
      places.emplace_back(found.score() + (is_from_inputs ? 0.25 : 0), std::move(ids));
    }
    std::ranges::stable_sort(places, std::greater(), [](const auto& place) { return place.first; });
    for (auto& [score, ids] : places) {
      if (!hearing.is_explained_by(suspect, ids)) continue;
      const Reading before = suspect;
      suspect.ids = std::move(ids);
      suspect.is_certain = suspect.is_accused = true;
      std::vector<Outcome> again = walk(rerun.tape, readings, unknown);
      if (2 * total_size(again[later].wrong) <= total_size(outcomes[later].wrong)) return again;
      suspect = before;
      ++full_walks;
      break;
    }
  }
  return std::nullopt;
}

}  // namespace tileprobe::onboard
