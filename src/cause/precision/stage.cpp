#include "cause/precision/stage.h"

#include <cmath>
#include <map>

#include "flow/evaluation.h"
#include "numeric/same.h"

namespace tileprobe::cause::precision {
namespace {

// How many kinds of event at one site are told apart. Constants can make any number.
constexpr std::size_t kMostKindsOfASite = 8;

std::vector<Part> parts_of(const Failure& failure) {
  const flow::Tape& tape = failure.tape;
  const std::vector<bool> in_actual = events_behind(tape, failure.actual),
                          in_golden = events_behind(tape, failure.golden);
  std::vector<bool> feeds_launch(in_actual.size()), follows_launch(in_actual.size());
  for (std::size_t index = 0; index < in_actual.size(); ++index) {
    const flow::Event& event = tape.events()[index];
    if (!in_actual[index] || in_golden[index]) continue;
    feeds_launch[index] = event.is_in_kernel() && computes(event.recipe);
    follows_launch[index] =
        event.is_in_kernel() ||
        std::ranges::any_of(tape.sources_of(index), [&](std::size_t from) -> bool { return follows_launch[from]; });
  }
  feeds_launch = with_ancestors(tape, std::move(feeds_launch));
  std::vector<Part> parts(in_actual.size(), Part::input);
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const flow::Event& event = tape.events()[index];
    if (in_actual[index] == in_golden[index]) continue;
    if (in_golden[index]) {
      parts[index] = Part::reference;
    } else if (event.is_in_kernel()) {
      parts[index] = event.role == flow::Role::result && !feeds_launch[index] ? Part::output : Part::kernel;
    } else {
      parts[index] = follows_launch[index] ? Part::post : Part::feed;
    }
  }
  return parts;
}

std::vector<Site> lines_by_site(const Sites& sites) {
  std::map<std::pair<std::string, int>, Site> firsts;
  std::vector<Site> lines(sites.size(), kNoSite);
  for (Site site = 1; site < sites.size(); ++site) {
    if (const std::vector<Location>& stack = sites.lines(site); !stack.empty())
      lines[site] = firsts.try_emplace({stack.front().file, stack.front().line}, site).first->second;
  }
  return lines;
}

}  // namespace

Stage::Stage(const Failure& failure)
    : tape(failure.tape),
      actual(failure.actual),
      golden(failure.golden),
      tolerance(failure.comparison.tolerance),
      is_tolerance_guessed(failure.is_tolerance_guessed) {
  recorded = {tape.values(actual), tape.values(golden)};
  const std::vector<Site> lines = lines_by_site(tape.sites);
  for (const Part part : parts_of(failure)) {
    const flow::Event& event = tape.events()[steps_.size()];
    const bool has_operand = !event.operands.empty() && event.operands.front().size() > 0;
    const flow::Id operand = has_operand ? event.operands.front().at(0) : flow::kUnknown;
    const flow::Id origin = tape.unmoved(operand);
    steps_.push_back({part, lines[event.place.site],
                      (operand == flow::kUnknown ? event : tape.event_of(operand)).recipe.dtype,
                      origin != flow::kUnknown && tape.event_of(origin).recipe.kind == flow::Kind::map});
  }
}

Stage::Stage(const Stage& whole, const flow::Excerpt& excerpt, const Positions& positions)
    : tape(excerpt.tape), tolerance(whole.tolerance), is_tolerance_guessed(whole.is_tolerance_guessed) {
  for (const std::int64_t position : positions) {
    actual.append(excerpt.inner(whole.actual.at(position)));
    golden.append(excerpt.inner(whole.golden.at(position)));
  }
  recorded = {tape.values(actual), tape.values(golden)};
  for (const flow::Event& event : tape.events())
    steps_.push_back(whole.steps_[whole.tape.index_of(excerpt.outer(event.first))]);
}

const Stage& Stage::of(const Failure& failure) {
  if (!failure.stage || failure.stage->steps_.size() != failure.tape.events().size())
    failure.stage.reset(new Stage(failure));
  return *failure.stage;
}

const std::vector<const flow::Event*>& Stage::examples() const {
  if (!examples_.empty()) return examples_;
  std::vector<std::vector<const flow::Event*>> by_site(tape.sites.size());
  for (const flow::Event& event : tape.events()) {
    std::vector<const flow::Event*>& known = by_site[event.place.site];
    const auto is_alike = [&](const flow::Event* other) {
      return other->recipe == event.recipe && step(*other) == step(event);
    };
    if (std::ranges::any_of(known, is_alike)) continue;
    if (known.size() == kMostKindsOfASite) known.erase(known.begin());
    known.push_back(examples_.emplace_back(&event));
  }
  return examples_;
}

Values Stage::evaluate(const Change& change) const {
  flow::Ids wanted = actual;
  wanted.append(golden);
  const auto edit = [&](const flow::Event& event, flow::Recipe& recipe) {
    const Step& own = step(event);
    // A tensor between two launches is as wide as what is written to it.
    if (own.part == Part::kernel && event.role == flow::Role::result) flow::widen(recipe);
    if (own.part != Part::input) change(own, recipe);
  };
  const flow::Evaluation evaluation(tape, edit, wanted);
  return {evaluation.values(actual), evaluation.values(golden)};
}

const flow::Event* Stage::find(Part part, const std::function<bool(const flow::Event&)>& holds) const {
  for (std::size_t index = 0; index < steps_.size(); ++index) {
    if (steps_[index].part == part && holds(tape.events()[index])) return &tape.events()[index];
  }
  return nullptr;
}

double Stage::slack(double expected) const { return tolerance.atol + tolerance.rtol * std::abs(expected); }

bool Stage::matches(double value, double expected) const {
  if (std::isfinite(value) && std::isfinite(expected)) return std::abs(value - expected) <= slack(expected);
  return value == expected || (tolerance.equal_nan && std::isnan(value) && std::isnan(expected));
}

double distance(double one, double other) {
  if (std::isfinite(one) && std::isfinite(other)) return std::abs(one - other);
  return is_same_number(one, other) ? 0 : INFINITY;
}

double unit_roundoff(DType dtype) { return is_float(dtype) ? epsilon(dtype) / 2 : 0; }

bool computes(const flow::Recipe& recipe) {
  using enum flow::Kind;
  return recipe.kind != source && recipe.kind != constant && recipe.kind != move;
}

bool rounds(const Step& step, const flow::Recipe& recipe) {
  using enum flow::Kind;
  if (!is_float(recipe.dtype)) return false;
  if (recipe.kind == cast) return !is_float(step.from) || epsilon(recipe.dtype) > epsilon(step.from);
  if (recipe.kind == reduce || recipe.kind == scan) return sums(recipe) || recipe.reduction == Reduction::prod;
  constexpr Op kExact[] = {Op::copy, Op::abs, Op::relu, Op::max, Op::min, Op::neg, Op::sign, Op::signbit, Op::copysign};
  if (recipe.kind == map) return std::ranges::count(kExact, recipe.op) == 0;
  return recipe.kind == formula || recipe.kind == dot;
}

bool rounds_to_whole(const Step& step, const flow::Recipe& recipe) {
  const bool gives_integer = !is_float(recipe.dtype) && recipe.dtype != DType::boolean;
  return recipe.kind == flow::Kind::whole || (recipe.kind == flow::Kind::cast && gives_integer && is_float(step.from));
}

bool decides(const Step& step, const flow::Recipe& recipe) {
  if (recipe.kind == flow::Kind::rank) return recipe.gives_places;
  if (!is_float(step.from)) return false;
  if (recipe.kind == flow::Kind::map)
    return recipe.op == Op::sign || recipe.op == Op::signbit || recipe.op == Op::floor_div || recipe.op == Op::ceil_div;
  return recipe.kind == flow::Kind::relate || rounds_to_whole(step, recipe);
}

bool sums(const flow::Recipe& recipe) {
  using enum flow::Kind;
  return recipe.kind == dot || ((recipe.kind == reduce || recipe.kind == scan) && recipe.reduction == Reduction::sum);
}

}  // namespace tileprobe::cause::precision
