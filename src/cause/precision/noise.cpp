#include "cause/precision/noise.h"

#include <bit>
#include <cmath>
#include <random>

#include "flow/evaluation.h"
#include "flow/meaning.h"

namespace tileprobe::cause::precision {
namespace {

constexpr int kRuns = 8;
constexpr int kRunsOfLargeTape = 4;
constexpr flow::Id kLargeTape = 2'000'000;
constexpr double kTieSplitter = 0x1p-40;

int runs_for(const Stage& stage) { return stage.tape.next_id() > kLargeTape ? kRunsOfLargeTape : kRuns; }

double roundings_in(const flow::Event& event) {
  if (!sums(event.recipe)) return 1;
  const bool is_tree = event.recipe.kind == flow::Kind::reduce && event.recipe.order == Order::tree;
  const auto length = static_cast<std::uint64_t>(event.length), chunk = static_cast<std::uint64_t>(event.recipe.chunk);
  if (chunk > 0 && !is_tree) {
    const auto additions = std::bit_width(chunk) + length / chunk;
    return static_cast<double>(additions);
  }
  return static_cast<double>(is_tree ? std::bit_width(length) : length);
}

/// One pass over a tape in fp64.
class Shaken {
 public:
  struct Options {
    const Noise* noise = nullptr;
    std::uint64_t seed = 0;
    double sign = 1;
    const Shaken* decider = nullptr;  ///< The pass whose decisions are taken over.
  };

  Shaken(const Stage& stage, Options options)
      : stage_(stage), options_(options), random_(options.seed), values_(stage.tape.next_id(), NAN) {
    for (const flow::Event& event : stage.tape.events())
      std::ranges::copy(compute(event), values_.begin() + event.first);
  }

  [[nodiscard]] Numbers at(const flow::Ids& ids) const {
    Numbers values;
    values.reserve(ids.size());
    for (const flow::Run& run : ids.runs()) {
      const double* const first = &values_[run.first];
      if (run.step == 1) values.insert(values.end(), first, first + run.count);
      for (std::int64_t i = 0; run.step != 1 && i < run.count; ++i) values.push_back(first[i * run.step]);
    }
    return values;
  }

 private:
  Numbers compute(const flow::Event& event) {
    const Step& step = stage_.step(event);
    const flow::Ids own({event.first, 1, event.count});
    if (step.part == Part::input) return stage_.tape.values(own);
    if (options_.decider != nullptr && decides(step, event.recipe)) return options_.decider->at(own);
    flow::Recipe recipe = event.recipe;
    flow::widen(recipe);
    std::vector<Numbers> operands;
    for (const flow::Ids& operand : event.operands) operands.push_back(at(operand));
    if (options_.noise != nullptr && decides(step, recipe) && recipe.kind == flow::Kind::rank) {
      for (double& value : operands.front()) value += draw() * kTieSplitter * (std::abs(value) + kTieSplitter);
    }
    const bool is_given =
        step.part == Part::feed || recipe.kind == flow::Kind::source || recipe.kind == flow::Kind::opaque;
    const bool needs_operands_again = sums(recipe) || (recipe.kind == flow::Kind::move && operands.size() > 1);
    Numbers results =
        is_given ? stage_.tape.values(own)
                 : flow::results_of(event, recipe, needs_operands_again ? operands : std::exchange(operands, {}));
    if (options_.noise != nullptr) {
      shake(event, recipe, std::move(operands), (*options_.noise)(step, event), results);
    } else if (options_.decider != nullptr && recipe.kind == flow::Kind::move && operands.size() > 1) {
      // The tape cannot follow another index to other data.
      const Numbers recorded = stage_.tape.values(event.operands[1]);
      for (std::size_t i = 0; i < results.size(); ++i) results[i] = operands[1][i] == recorded[i] ? results[i] : NAN;
    }
    return results;
  }

  void shake(const flow::Event& event, const flow::Recipe& recipe, std::vector<Numbers> operands, Grain grain,
             Numbers& results) {
    if (grain.times == 0 || !is_float(grain.dtype)) return;
    Numbers held = results, squares;
    flow::round_to(grain.dtype, held);
    if (sums(recipe)) {
      for (Numbers& operand : operands) std::ranges::transform(operand, operand, operand.begin(), std::multiplies{});
      squares = flow::results_of(event, recipe, std::move(operands));
    }
    // A sum rounds at every step, and its partial sums are as large as its terms even where they cancel in the end.
    const double each = unit_roundoff(grain.dtype), finest = smallest(grain.dtype) / 2;
    const double inner = std::min(each, unit_roundoff(event.recipe.accumulator.value_or(grain.dtype))) *
                         std::sqrt(roundings_in(event) / 4);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const double share = draw() * grain.times, size = std::abs(results[i]);
      if (!std::isfinite(size) || (grain.spares_exact && held[i] == results[i])) continue;
      const double of_terms = squares.empty() ? 0 : inner * std::sqrt(squares[i] + size * size);
      results[i] += share * std::max({each * size, of_terms, grain.spares_exact ? std::min(finest, size) : 0});
    }
  }

  /// Between 0.5 and 1, of either sign.
  double draw() {
    const std::uint64_t drawn = random_();
    return ((drawn & 1) != 0 ? options_.sign : -options_.sign) * (0.5 + static_cast<double>(drawn >> 32) * 0x1p-33);
  }

  const Stage& stage_;
  Options options_;
  std::mt19937_64 random_;
  Numbers values_;  // By id.
};

void add_squared_distances(Numbers& totals, const Numbers& from, const Numbers& to, int runs) {
  totals.resize(from.size());
  for (std::size_t i = 0; i < from.size(); ++i) {
    const double moved = distance(from[i], to[i]);
    if (std::isfinite(moved)) totals[i] += moved * moved / runs;
  }
}

}  // namespace

Values spread_under(const Stage& stage, const Noise& noise) {
  const Shaken still(stage, {});
  Values spread;
  for (int run = 0; run < runs_for(stage); ++run) {
    const Shaken shaken(stage, {.noise = &noise, .seed = static_cast<std::uint64_t>(run), .decider = &still});
    add_squared_distances(spread.actual, still.at(stage.actual), shaken.at(stage.actual), runs_for(stage));
    add_squared_distances(spread.golden, still.at(stage.golden), shaken.at(stage.golden), runs_for(stage));
  }
  for (Numbers* side : {&spread.actual, &spread.golden}) {
    for (double& value : *side) value = std::sqrt(value);
  }
  return spread;
}

Numbers jumps_under(const Stage& stage, const Noise& noise) {
  Numbers jumps(stage.actual.size());
  const auto is_decision = [&](const flow::Event& event) {
    return stage.step(event).part != Part::input && decides(stage.step(event), event.recipe);
  };
  if (std::ranges::none_of(stage.tape.events(), is_decision)) return jumps;
  const Shaken still(stage, {});
  // Each error is tried with both signs, so that one of the two crosses any threshold that is near enough.
  for (int run = 0; run < 2 * runs_for(stage); ++run) {
    const Shaken shaken(stage, {&noise, static_cast<std::uint64_t>(run / 2), run % 2 == 0 ? 1.0 : -1.0});
    const Shaken decided(stage, {.decider = &shaken});
    for (const flow::Ids* side : {&stage.actual, &stage.golden}) {
      const Numbers from = still.at(*side), to = decided.at(*side);
      for (std::size_t i = 0; i < jumps.size(); ++i) jumps[i] = std::max(jumps[i], distance(from[i], to[i]));
    }
  }
  return jumps;
}

double depth_of(const Stage& stage) {
  Numbers depths;
  double deepest = 1;
  for (const flow::Event& event : stage.tape.events()) {
    double depth = 0;
    for (const std::size_t from : stage.tape.sources_of(event.index)) depth = std::max(depth, depths[from]);
    const Step& step = stage.step(event);
    if (step.part == Part::kernel && rounds(step, event.recipe)) depth += roundings_in(event);
    deepest = std::max(deepest, depths.emplace_back(depth));
  }
  return deepest;
}

}  // namespace tileprobe::cause::precision
