#include "cause/precision/search.h"

#include <cmath>
#include <map>

#include "flow/evaluation.h"

namespace tileprobe::cause::precision {
namespace {

// Keeps one element's error from outweighing all others, and stands for an error that is not finite.
constexpr double kLargestShare = 2;

bool has_line(const Lines& lines, Site line) { return std::ranges::count(lines, line) > 0; }

Lines without(Lines lines, Site line) {
  std::erase(lines, line);
  return lines;
}

}  // namespace

Change Remedy::at(Lines lines) const {
  return [remedy = *this, lines = std::move(lines)](const Step& step, flow::Recipe& recipe) {
    if (step.part == remedy.part && has_line(lines, step.line)) remedy.apply(step, recipe);
    if (step.part == Part::output && remedy.widens_output) recipe.dtype = DType::f64;
  };
}

Search::Search(const Failure& failure, const Stage& whole, const Sample& sample, Remedy remedy, Goal goal)
    : failure_(failure), whole_(whole), sample_(sample), remedy_(std::move(remedy)), goal_(std::move(goal)) {
  // The sample need not have met every line, such as those for a tail.
  for (const flow::Event* event : whole.examples()) {
    const Step& step = whole.step(*event);
    if (step.part != remedy_.part || event->recipe.kind == flow::Kind::move || has_line(lines_, step.line)) continue;
    flow::Recipe recipe = event->recipe;
    remedy_.apply(step, recipe);
    if (recipe != event->recipe) lines_.push_back(step.line);
  }
}

bool Search::is_reached_with(const Lines& lines) const {
  if (lines.empty()) return false;
  const Stage& stage = sample_.stage;
  const Values values = stage.evaluate(remedy_.at(lines));
  for (std::size_t i = 0; i < sample_.positions.size(); ++i) {
    const bool counts = i < sample_.wrong || (!goal_ && stage.matches(stage.recorded, i));
    if (counts && !stage.matches(values, i) && !(goal_ && goal_(values, i))) return false;
  }
  return true;
}

double Search::share_in(const Values& values) const {
  if (!cured_) cured_ = sample_.stage.evaluate(remedy_.at(lines_));
  const auto side = remedy_.part == Part::reference ? &Values::golden : &Values::actual;
  double total = 0;
  for (std::size_t i = 0; i < sample_.wrong; ++i) {
    const double cured = (*cured_.*side)[i];
    const double error = distance((values.*side)[i], cured), all = distance((sample_.stage.recorded.*side)[i], cured);
    if (error > 0) total += error == all ? 1 : std::min(error / all, kLargestShare);
  }
  return total / static_cast<double>(sample_.wrong);
}

double Search::share_of(const Change& change) const {
  return share_in(sample_.stage.evaluate([&, cure = remedy_.at(lines_)](const Step& step, flow::Recipe& recipe) {
    const flow::Recipe written = recipe;
    flow::Recipe changed = recipe;
    change(step, changed);
    if (changed == written) return cure(step, recipe);
    recipe = changed;
  }));
}

double Search::share_of(Site line) const { return share_in(sample_.stage.evaluate(remedy_.at(without(lines_, line)))); }

/// The shortest beginning of the ranking that will do, less the lines in it that can be spared.
Lines Search::fewest_of(const Lines& ranked, const Lines& needed) const {
  const auto with_first = [&](std::size_t count) {
    Lines lines;
    for (std::size_t i = 0; i < ranked.size(); ++i) {
      if (i < count || has_line(needed, ranked[i])) lines.push_back(ranked[i]);
    }
    return lines;
  };
  std::size_t count = 1;
  while (count < ranked.size() && !is_reached_with(with_first(count))) count *= 2;
  Lines lines = with_first(count);
  for (std::size_t i = lines.size(); i-- > 0 && failure_.has_time();) {
    if (!has_line(needed, lines[i]) && is_reached_with(without(lines, lines[i]))) lines = without(lines, lines[i]);
  }
  return lines;
}

Cure Search::smallest() const {
  std::map<Site, double> shares;
  for (const Site line : lines_) shares[line] = lines_.size() > 1 && failure_.has_time() ? share_of(line) : 0;
  Lines ranked = lines_;
  std::ranges::stable_sort(ranked, std::greater{}, [&](Site line) { return shares[line]; });
  Cure cure{fewest_of(ranked, {})};
  cure.remaining = remaining_with(cure.lines);
  if (goal_ || cure.remaining.empty() || cure.lines == ranked || !failure_.has_time()) return cure;

  // The sample missed some elements that need more lines.
  const Sample missed(whole_, spread_over(cure.remaining, Sample::kMostWrong));
  const Lines more = Search(failure_, whole_, missed, remedy_).fewest_of(ranked, cure.lines);
  for (const Lines& lines : {more, ranked}) {
    if (lines == cure.lines || !failure_.has_time()) continue;
    Ranges remaining = remaining_with(lines);
    if (remaining.empty()) return {lines, {}};
    if (2 * total_size(remaining) < total_size(cure.remaining)) cure = {lines, std::move(remaining)};
  }
  return cure;
}

Ranges Search::remaining_with(const Lines& lines) const {
  return wrong_in(failure_, whole_, whole_.evaluate(remedy_.at(lines)));
}

Ranges wrong_in(const Failure& failure, const Stage& whole, const Values& values) {
  Ranges wrong;
  for (std::int64_t i = 0; i < std::ssize(values.actual); ++i) {
    if (!whole.matches(values, i) && (whole.matches(whole.recorded, i) || contains(failure.wrong, i)))
      append(wrong, {i, i + 1});
  }
  return wrong;
}

}  // namespace tileprobe::cause::precision
