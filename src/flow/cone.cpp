#include "flow/cone.h"

#include <map>

namespace tileprobe::flow {
namespace {

void add_run(Ranges& ranges, Run run) {
  if (run.first == kUnknown) return;
  const Id last = run.at(run.count - 1);
  if (std::abs(run.step) <= 1) return append(ranges, {std::min(run.first, last), std::max(run.first, last) + 1});
  for (std::int64_t i = 0; i < run.count; ++i) ranges.push_back({run.at(i), run.at(i) + 1});
}

/// The positions in an operand that some results are made from. Results are counted from the event's first.
Ranges lines_of(const Event& event, std::size_t operand, const Ranges& results) {
  Ranges lines;
  const bool by_columns = event.recipe.kind == Kind::dot && operand == 1;
  for (const Range range : results) {
    for (std::int64_t begin = range.begin, end = 0; begin < range.end; begin = end) {
      end = by_columns ? std::min(range.end, (begin / event.columns + 1) * event.columns) : range.end;
      append(lines, {event.line_of(operand, begin).begin, event.line_of(operand, end - 1).end});
    }
  }
  return as_set(std::move(lines));
}

/// Goes through the events from the last to the first. `complete` is given the results that are needed of each, may add
/// to them, and says whether to go on to their operands.
Ranges walk_back(const Tape& tape, const Ranges& elements, const std::function<bool(const Event&, Ranges&)>& complete) {
  std::map<std::size_t, Ranges> pending;
  const auto need = [&](Run run) {
    tape.split(run, [&](std::size_t index, Run part, std::int64_t) { add_run(pending[index], part); });
  };
  for (const Range range : elements) need({range.begin, 1, range.size()});
  Ranges cone;
  while (!pending.empty()) {
    auto last = pending.extract(std::prev(pending.end()));
    const Event& event = tape.events()[last.key()];
    Ranges results = as_set(std::move(last.mapped()));
    for (Range& range : results) range = {range.begin - event.first, range.end - event.first};
    const bool goes_on = complete(event, results);
    for (std::size_t i = 0; goes_on && i < event.operands.size(); ++i) {
      for (const Range line : lines_of(event, i, results))
        event.operands[i].visit(line, [&](Run run, std::int64_t) { need(run); });
    }
    for (const Range range : results) cone.push_back({range.begin + event.first, range.end + event.first});
  }
  return as_set(std::move(cone));
}

/// The batches, rows and columns of a dot that some results lie in.
std::array<Ranges, 3> block_of(const Event& dot, const Ranges& results) {
  std::array<Ranges, 3> block;
  for (const Range range : results) {
    for (std::int64_t begin = range.begin, end = 0; begin < range.end; begin = end) {
      const std::int64_t line = begin / dot.columns;
      end = std::min(range.end, (line + 1) * dot.columns);
      block[0].push_back({line / dot.rows, line / dot.rows + 1});
      block[1].push_back({line % dot.rows, line % dot.rows + 1});
      block[2].push_back({begin - line * dot.columns, end - line * dot.columns});
    }
  }
  for (Ranges& set : block) set = as_set(std::move(set));
  return block;
}

/// Adds results until they make an event of the same kind.
bool complete_lines(const Event& event, Ranges& results) {
  if (event.recipe.kind != Kind::dot) {
    for (Range& range : results)
      range = {range.begin / event.kept * event.kept, ((range.end - 1) / event.kept + 1) * event.kept};
    results = as_set(std::move(results));
    return true;
  }
  const auto [batches, rows, columns] = block_of(event, results);
  results.clear();
  for (const Range some_batches : batches) {
    for (std::int64_t line = some_batches.begin * event.rows; line < some_batches.end * event.rows; ++line) {
      if (!contains(rows, line % event.rows)) continue;
      for (const Range some : columns)
        append(results, {line * event.columns + some.begin, line * event.columns + some.end});
    }
  }
  return true;
}

}  // namespace

Ranges set_of(const Ids& ids) {
  Ranges ranges;
  for (const Run& run : ids.runs()) add_run(ranges, run);
  return as_set(std::move(ranges));
}

Ranges cone_of(const Tape& tape, const Ranges& elements, const std::function<bool(const Event&)>& stops) {
  return walk_back(tape, elements, [&](const Event& event, Ranges&) { return !stops || !stops(event); });
}

std::vector<bool> with_ancestors(const Tape& tape, std::vector<bool> marked) {
  for (std::size_t index = marked.size(); index-- > 0;) {
    if (!marked[index]) continue;
    for (const std::size_t from : tape.sources_of(index)) marked[from] = true;
  }
  return marked;
}

std::vector<bool> events_behind(const Tape& tape, const Ids& ids) {
  std::vector<bool> marked(tape.events().size());
  tape.for_each_event_in(ids, [&](std::size_t index) { marked[index] = true; });
  return with_ancestors(tape, std::move(marked));
}

Excerpt::Excerpt(const Tape& whole, const Ranges& elements) : kept_(walk_back(whole, elements, complete_lines)) {
  tape.sites = whole.sites;
  std::map<std::size_t, Ranges> results_of;
  for (const Range range : kept_) {
    firsts_.push_back(outer_ids_.size() + 1);
    outer_ids_.append({range.begin, 1, range.size()});
    whole.split({range.begin, 1, range.size()}, [&](std::size_t index, Run part, std::int64_t) {
      const std::int64_t first = part.first - whole.events()[index].first;
      results_of[index].push_back({first, first + part.count});
    });
  }
  for (const auto& [index, results] : results_of) {
    const Event& event = whole.events()[index];
    Event part{event.recipe, event.place, event.role, total_size(results), {}, event.length, event.kept};
    part.label = event.label;
    if (event.recipe.kind == Kind::dot) {
      const auto block = block_of(event, results);
      part.rows = total_size(block[1]);
      part.columns = total_size(block[2]);
    }
    for (std::size_t i = 0; i < event.operands.size(); ++i) {
      Ids lines;
      for (const Range line : lines_of(event, i, results)) lines.append(event.operands[i], line);
      part.operands.push_back(inner(lines));
    }
    Ids own;
    for (const Range range : results) own.append({event.first + range.begin, 1, range.size()});
    const std::vector<double> values = whole.values(own);
    tape.add(std::move(part), Tensor::over(DType::f64, {own.size()}, values.data()));
  }
}

Id Excerpt::inner(Id outer) const {
  const auto range = std::ranges::upper_bound(kept_, outer, {}, &Range::end);
  return range == kept_.end() || !range->contains(outer) ? kUnknown
                                                         : firsts_[range - kept_.begin()] + outer - range->begin;
}

Ids Excerpt::inner(const Ids& outer) const {
  Ids ids;
  for (const Run& run : outer.runs()) {
    const Id first = inner(run.first), last = run.at(run.count - 1);
    if (run.first == kUnknown ||
        (first != kUnknown && std::abs(run.step) <= 1 && inner(last) - first == last - run.first)) {
      ids.append({first, run.step, run.count});
    } else {
      for (std::int64_t i = 0; i < run.count; ++i) ids.append(inner(run.at(i)));
    }
  }
  return ids;
}

}  // namespace tileprobe::flow
