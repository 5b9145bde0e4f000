#include "cause/logic/program.h"

#include <map>
#include <set>

#include "flow/cone.h"

namespace tileprobe::cause::logic {
namespace {

constexpr std::size_t kLongestLoopBody = 64;
// An expression hardly repeats one pattern of ops this often.
constexpr std::size_t kSurelyALoop = 5;

bool is_tensor(const Event& event) { return event.role == Role::argument || event.role == Role::result; }

auto spelling_of(const Event& event) {
  return std::tuple(event.place.site, event.is_in_kernel(), event.recipe.kind, event.recipe.op, event.role,
                    is_tensor(event) && event.label ? std::string_view(event.label->name) : std::string_view());
}

/// Events that follow each other on one line are the ops of an expression, or the passes of a loop around it. Gives how
/// many make one pass.
std::size_t events_per_pass(const flow::Tape& tape, std::size_t begin, std::size_t end) {
  const auto& events = tape.events();
  for (std::size_t period = 1; period <= std::min(kLongestLoopBody, (end - begin) / 2); ++period) {
    bool repeats = (end - begin) % period == 0;
    for (std::size_t i = begin + period; repeats && i < end; ++i)
      repeats = spelling_of(events[i]) == spelling_of(events[i - period]);
    if (!repeats) continue;
    bool moves_data = false, is_chained = false;
    for (std::size_t i = begin + period; i < begin + 2 * period; ++i) {
      moves_data |= events[i].role == Role::load || events[i].role == Role::store;
      for (const std::size_t from : tape.sources_of(i)) is_chained |= from >= begin && from < begin + period;
    }
    if (moves_data || !is_chained || end - begin >= kSurelyALoop * period) return period;
  }
  return end - begin > 4 * kLongestLoopBody ? 1 : end - begin;
}

}  // namespace

Program::Program(const Failure& failure) : tape(failure.tape), facts_(tape.events().size()) {
  for (const Event& event : tape.events()) {
    if (is_tensor(event)) tensors_.push_back(&event);
  }
  find_steps();
  find_twins();
  find_inputs(failure);
}

void Program::find_steps() {
  using Spelling = decltype(spelling_of(Event{}));
  const auto& events = tape.events();
  const auto on_one_line = [&](const flow::Place& one, const flow::Place& other) {
    return one.launch == other.launch && one.core == other.core &&
           (one.site == other.site || tape.sites.lines(one.site) == tape.sites.lines(other.site));
  };
  std::map<std::pair<Spelling, int>, StepId> known;
  for (std::size_t begin = 0, end = 0; begin < events.size(); begin = end) {
    while (end < events.size() && on_one_line(events[begin].place, events[end].place)) ++end;
    const std::size_t period = events_per_pass(tape, begin, end);
    std::map<Spelling, int> met;
    for (std::size_t index = begin; index < end; ++index) {
      if ((index - begin) % period == 0) met.clear();
      const Spelling spelling = spelling_of(events[index]);
      const auto [entry, is_new] = known.try_emplace({spelling, met[spelling]++}, static_cast<StepId>(steps.size()));
      if (is_new) steps.emplace_back();
      steps[facts_[index].step = entry->second].executions.push_back(&events[index]);
    }
  }
}

void Program::find_twins() {
  using Text = std::tuple<std::string_view, int, std::string_view, Kind, Op, Role>;
  std::map<std::pair<Site, Text>, int> met;
  std::map<std::pair<Text, int>, std::vector<StepId>> families;
  for (StepId step = 0; step < std::ssize(steps); ++step) {
    const Event& event = steps[step].event();
    const std::vector<Location>& lines = tape.sites.lines(event.place.site);
    if (!event.is_in_kernel() || lines.size() < 2) continue;
    const Text text{lines[0].file,     lines[0].line,   tape.sites.call(event.place.site),
                    event.recipe.kind, event.recipe.op, event.role};
    families[{text, met[{event.place.site, text}]++}].push_back(step);
  }
  for (const auto& [text, family] : families) {
    for (const StepId step : family) std::ranges::remove_copy(family, std::back_inserter(steps[step].twins), step);
  }
}

void Program::find_inputs(const Failure& failure) {
  const std::vector<bool> is_wanted = events_behind(tape, failure.golden);
  std::vector<bool> is_used = events_behind(tape, failure.actual);
  for (const Event* tensor : tensors_) is_used[tensor->index] = true;
  is_used = with_ancestors(tape, std::move(is_used));

  // What the test prepares for the kernel alone, out of data that the reference has too, is part of the tested side.
  std::vector<bool> follows_launch(facts_.size()), follows_common(facts_.size());
  for (std::size_t index = 0; index < facts_.size(); ++index) {
    const Event& event = tape.events()[index];
    follows_launch[index] = event.is_in_kernel() || is_tensor(event);
    follows_common[index] = is_wanted[index] && event.recipe.kind != Kind::constant;
    for (const std::size_t from : tape.sources_of(index)) {
      follows_launch[index] = follows_launch[index] || follows_launch[from];
      follows_common[index] = follows_common[index] || follows_common[from];
    }
    facts_[index].is_used = is_used[index];
    facts_[index].is_input = is_used[index] && !follows_launch[index] && (is_wanted[index] || !follows_common[index]);
    facts_[index].is_common = facts_[index].is_input && is_wanted[index];
  }
}

bool Program::passes_on(const Event& event) const {
  const flow::Recipe& recipe = event.recipe;
  if (recipe.kind == Kind::move) return true;
  const bool copies = recipe.kind == Kind::map && recipe.op == Op::copy;
  return (copies || (recipe.kind == Kind::cast && is_float(recipe.dtype))) && !is_input(event);
}

bool Program::is_instruction(const Event& event) const {
  const std::vector<Location>& lines = tape.sites.lines(event.place.site);
  return !lines.empty() && !lines.front().file.ends_with(".py");
}

std::vector<Hop> Program::hops_behind(Id id) const {
  std::vector<Hop> hops;
  while (id != kUnknown && passes_on(tape.event_of(id))) {
    const Event& event = tape.event_of(id);
    hops.push_back({&event, 0, id - event.first, event.operands[0].at(id - event.first)});
    id = hops.back().from;
  }
  return hops;
}

Id Program::origin_of(Id id) const {
  while (id != kUnknown) {
    const Event& event = tape.event_of(id);
    if (!passes_on(event)) break;
    id = event.operands[0].at(id - event.first);
  }
  return id;
}

Id Program::alias_in(const Event& event, Id target) const {
  if (event.ids().contains(target)) return target;
  if (event.first < target || !passes_on(event)) return kUnknown;
  std::set<std::size_t> sources;
  tape.for_each_event_in(event.operands[0], [&](std::size_t index) { sources.insert(index); });
  for (const std::size_t index : sources) {
    const Id alias = alias_in(tape.events()[index], target);
    if (alias == kUnknown) continue;
    if (const auto position = position_in(event.operands[0], alias)) return event.first + *position;
  }
  return kUnknown;
}

std::vector<const Event*> Program::tensors_of(std::int32_t launch, Role role) const {
  std::vector<const Event*> found = tensors_;
  std::erase_if(found, [&](const Event* tensor) { return tensor->place.launch != launch || tensor->role != role; });
  return found;
}

const Event* Program::counterpart(const Event& tensor) const {
  const Role role = tensor.role == Role::result ? Role::argument : Role::result;
  for (const Event* other : tensors_of(tensor.place.launch, role)) {
    if (other->label && tensor.label && other->label->name == tensor.label->name && other->count == tensor.count)
      return other;
  }
  return nullptr;
}

std::optional<std::int64_t> position_in(const flow::Ids& ids, Id id) {
  std::int64_t position = 0;
  for (const flow::Run& run : ids.runs()) {
    const std::int64_t index = run.step == 0 ? 0 : (id - run.first) / run.step;
    if (run.first != kUnknown && index >= 0 && index < run.count && run.at(index) == id) return position + index;
    position += run.count;
  }
  return std::nullopt;
}

}  // namespace tileprobe::cause::logic
