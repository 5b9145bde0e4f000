#include "cause/precision/gauge.h"

#include <cmath>

#include "flow/evaluation.h"
#include "flow/meaning.h"

namespace tileprobe::cause::precision {
namespace {

constexpr double kFp32Roundoff = 0x1p-24;
// What two fp64 runs may differ by, as a share of the largest value.
constexpr double kFp64Noise = 1e-12;
constexpr double kMostOfThem = 0.9;
// A relative error that leaves two thirds of fp32's bits.
constexpr double kMostDigits = 0x1p-16;

double rounded(DType dtype, double value) {
  flow::round_to(dtype, {&value, 1});
  return value;
}

/// The largest error of rounding a value of this size.
double half_step(DType dtype, double value) {
  return std::isfinite(value) ? std::max(unit_roundoff(dtype) * std::abs(value), smallest(dtype) / 2) : 0;
}

/// Such as 64 or 0.375, which were hardly rounded to get there.
bool is_plain(double constant) {
  int exponent = 0;
  const double leading = std::frexp(constant, &exponent) * 16;
  return leading == std::trunc(leading) || (constant == std::trunc(constant) && std::abs(constant) <= 256);
}

/// Such as what a compiler makes of `1.0f - 0.999f`, which is as far off as a number near 1.
bool is_folded_complement(double constant) {
  const auto is_short = [](double value) { return rounded(DType::f32, std::round(value * 1e6) / 1e6) == value; };
  const double held = rounded(DType::f32, constant);
  return held > 0 && held < 0.5 && !is_short(held) && is_short(1 - held);
}

/// A constant may have been rounded before the tape saw it, and an unrecorded step keeps its rounding.
Grain doubt_in(const Step& /*step*/, const flow::Event& event) {
  const flow::Recipe& recipe = event.recipe;
  if (recipe.kind == flow::Kind::opaque || event.role == flow::Role::scalar || event.role == flow::Role::lost)
    return {recipe.dtype, 1, false};
  if (recipe.kind == flow::Kind::formula && is_float(recipe.dtype)) return {DType::f32, 1};
  if (recipe.kind != flow::Kind::constant || !is_float(recipe.dtype) || is_plain(recipe.constant)) return {};
  if (is_folded_complement(recipe.constant)) return {DType::f32, 0.5 / recipe.constant, false};
  const bool is_narrow = bits(recipe.dtype) < 32 && rounded(recipe.dtype, recipe.constant) == recipe.constant;
  return is_narrow ? Grain{recipe.dtype, 0.5, false} : Grain{DType::f32, 1, false};
}

/// An event's own rounding, taken as no finer than fp32's.
Grain own_rounding(const Step& step, const flow::Event& event) {
  if (!rounds(step, event.recipe) && (step.part != Part::output || !is_float(event.recipe.dtype))) return {};
  return {coarser(event.recipe.dtype, DType::f32), 1};
}

Grain fp32_rounding(const Step& step, const flow::Event& event) {
  const Grain doubt = doubt_in(step, event);
  if (doubt.times > 0) return {doubt.dtype, doubt.times * kMultiple, doubt.spares_exact};
  return rounds(step, event.recipe) ? Grain{DType::f32, kMultiple} : Grain{};
}

bool is_recorded(const Stage& stage) {
  const auto is_data = [](const flow::Event& event) {
    return event.recipe.kind == flow::Kind::opaque ||
           (event.recipe.kind == flow::Kind::source && is_float(event.recipe.dtype));
  };
  const auto is_input = [&](const flow::Event& event) { return stage.step(event).part == Part::input; };
  return stage.find(Part::reference, is_data) == nullptr && std::ranges::any_of(stage.tape.events(), is_input);
}

/// The worst k of n normal errors lie about sqrt(2 ln(n / k)) deviations out. Any bound here allows for two.
double selection_in(const Stage& whole) {
  const std::size_t count = whole.recorded.actual.size();
  double wrong = 1;
  for (std::size_t i = 0; i < count; ++i) wrong += whole.matches(whole.recorded, i) ? 0 : 1;
  return std::sqrt(std::max(std::log(static_cast<double>(count) / wrong) / 2, 1.0));
}

/// A test may have converted a narrow golden to a wider type before it compared.
DType golden_type_of(const Stage& stage) {
  const DType own = stage.tape.event_of(stage.golden.at(0)).recipe.dtype;
  if (!is_float(own)) return DType::f64;
  if (std::ranges::all_of(stage.recorded.golden, is_plain)) return own;
  for (const DType dtype : {DType::bf16, DType::f16, DType::f32}) {
    const auto is_held = [&](double value) { return distance(rounded(dtype, value), value) == 0; };
    if (std::ranges::all_of(stage.recorded.golden, is_held)) return coarser(own, dtype);
  }
  return own;
}

}  // namespace

DType output_type_of(const Stage& stage) {
  DType coarsest = DType::f64;
  for (const flow::Event& event : stage.tape.events()) {
    const Part part = stage.step(event).part;
    if ((part == Part::output || (part == Part::post && computes(event.recipe))) && is_float(event.recipe.dtype))
      coarsest = coarser(coarsest, event.recipe.dtype);
  }
  return is_float(stage.tape.event_of(stage.actual.at(0)).recipe.dtype) ? coarsest : DType::f64;
}

DType coarsest_in(const Stage& stage, Part part, bool with_casts) {
  DType coarsest = DType::f64;
  for (const flow::Event& event : stage.tape.events()) {
    const Step& step = stage.step(event);
    if (step.part == part && rounds(step, event.recipe) && (with_casts || event.recipe.kind != flow::Kind::cast))
      coarsest = coarser(coarsest, event.recipe.dtype);
  }
  return coarsest;
}

Change all_in_fp64(bool with_feed) {
  return [with_feed](const Step& step, flow::Recipe& recipe) {
    if (with_feed || step.part != Part::feed) flow::widen(recipe);
  };
}

Gauge::Gauge(const Stage& whole, Positions candidates)
    : sample(whole, std::move(candidates)),
      exact(sample.stage.evaluate(all_in_fp64(false))),
      has_reference(is_recorded(sample.stage)),
      output_type(output_type_of(sample.stage)),
      golden_type(golden_type_of(sample.stage)),
      reference_type(coarsest_in(sample.stage, Part::reference, false)),
      depth(depth_of(sample.stage)) {
  const Stage& stage = sample.stage;
  exact_kernel = exact.actual;
  if (stage.find(Part::feed, [](const flow::Event& event) { return computes(event.recipe); }) != nullptr) {
    Values unrounded = stage.evaluate(all_in_fp64(true));
    const auto gap_then = [&](std::size_t i) { return distance(unrounded.actual[i], unrounded.golden[i]); };
    widens_feed = count_wrong([&](std::size_t i) { return gap_then(i) < gap(i); }) >
                  count_wrong([&](std::size_t i) { return gap_then(i) > gap(i); });
    if (widens_feed) exact = std::move(unrounded);
  }
  for (const double value : whole.recorded.golden) {
    if (std::isfinite(value)) scale = std::max(scale, std::abs(value));
  }
  selection = selection_in(whole);
  const std::size_t reachable = count_wrong(
      [&](std::size_t i) { return stage.matches(rounded(output_type, exact.golden[i]), recorded.golden[i]); });
  is_feasible = static_cast<double>(reachable) >= kMostOfThem * static_cast<double>(sample.wrong);
  is_fair = 2 * count_wrong([&](std::size_t i) {
              return stage.slack(recorded.golden[i]) < half_step(output_type, recorded.golden[i]);
            }) <=
            sample.wrong;
  // A test that no kernel can count on passing says nothing on how much its small elements matter. Nor does mere data
  // show that the usual formula would keep more than most of their digits.
  const std::size_t keep_most_digits =
      count_wrong([&](std::size_t i) { return kernel_error(i) <= kMostDigits * std::abs(exact_kernel[i]); });
  minds_small_elements_ = is_feasible && is_fair && (has_reference || 4 * keep_most_digits < sample.wrong);
}

double Gauge::harmless_gap(std::size_t i) {
  const double value = std::isfinite(exact.golden[i]) ? exact.golden[i] : 0;
  const bool is_whole = output_type == DType::f64 && golden_type == DType::f64 && value == std::trunc(value);
  double noise = kMultiple * (doubt().actual[i] + doubt().golden[i]);
  if (!is_whole) noise += kMultiple * kFp32Roundoff * std::abs(value) + kFp64Noise * scale;
  if (!has_reference && !is_whole) noise += steady_error(i) + half_step(golden_type, value);
  // A test that compares by hand may notice much less than a step of the output.
  const double unnoticed = half_step(output_type, value) * (sample.stage.is_tolerance_guessed ? 0.25 : 2);
  const double harmless = is_feasible ? std::max(noise, sample.stage.slack(value) / 2) : noise + unnoticed;
  if (gap(i) <= harmless || !std::isfinite(gap(i))) return harmless;
  // With three ways to break a tie, the runs need not have met the one that was taken.
  return harmless + 2 * near_ties()[i];
}

double Gauge::gap_to_narrow_data(std::size_t i) {
  return harmless_gap(i) + steady_error(i) / kMultiple * unit_roundoff(golden_type) / kFp32Roundoff;
}

double Gauge::steady_error(std::size_t i) {
  const bool is_real = std::isfinite(exact_kernel[i]) && output_type != DType::f64;
  const double own = is_real ? std::sqrt(depth) * kFp32Roundoff * std::abs(exact_kernel[i]) : 0;
  return kMultiple * (conditioning().actual[i] + own);
}

double Gauge::sound_error(std::size_t i) {
  const double error = steady_error(i) + kMultiple * (test_roundings().actual[i] + doubt().actual[i]);
  if (!minds_small_elements_) return std::max(error, kMultiple * half_step(output_type, scale));
  return error;
}

double Gauge::smooth_allowance(std::size_t i) {
  double own = kMultiple * test_roundings().golden[i];
  // A reference in fp64 may be written carelessly, and is then no excuse for a large error.
  if (reference_type == DType::f64) own = std::min(own, kMultiple * std::sqrt(depth) * kFp32Roundoff * scale);
  return std::max(sound_error(i), own);
}

double Gauge::allowance(std::size_t i) { return smooth_allowance(i) + 2 * flips()[i]; }

std::size_t Gauge::count_wrong(const std::function<bool(std::size_t)>& holds) const {
  std::size_t count = 0;
  for (std::size_t i = 0; i < sample.wrong; ++i) count += holds(i) ? 1 : 0;
  return count;
}

const Values& Gauge::doubt() { return doubt_ ? *doubt_ : doubt_.emplace(spread_under(sample.stage, doubt_in)); }

/// A stable algorithm gives the exact result for arguments that are off by a few roundings.
const Values& Gauge::conditioning() {
  const auto noise = [&](const Step& /*step*/, const flow::Event& event) {
    const bool is_argument = event.role == flow::Role::argument && is_float(event.recipe.dtype);
    return is_argument ? Grain{DType::f32, std::sqrt(depth), false} : Grain{};
  };
  return conditioning_ ? *conditioning_ : conditioning_.emplace(spread_under(sample.stage, noise));
}

const Values& Gauge::test_roundings() {
  const auto noise = [](const Step& step, const flow::Event& event) {
    return step.part == Part::kernel || step.part == Part::feed ? Grain{} : own_rounding(step, event);
  };
  return test_roundings_ ? *test_roundings_ : test_roundings_.emplace(spread_under(sample.stage, noise));
}

const Numbers& Gauge::near_ties() {
  return near_ties_ ? *near_ties_ : near_ties_.emplace(jumps_under(sample.stage, fp32_rounding));
}

const Numbers& Gauge::flips() {
  const auto noise = [](const Step& step, const flow::Event& event) {
    const Grain own = step.part == Part::kernel || step.part == Part::feed ? Grain{} : own_rounding(step, event);
    return own.times > 0 && own.dtype != DType::f32 ? Grain{own.dtype, kMultiple / 2} : fp32_rounding(step, event);
  };
  return flips_ ? *flips_ : flips_.emplace(jumps_under(sample.stage, noise));
}

bool is_much_closer_with(const Gauge& gauge, const Change& change) {
  const Values values = gauge.sample.stage.evaluate(change);
  double before = 0, after = 0;
  for (std::size_t i = 0; i < gauge.sample.wrong; ++i) {
    before += distance(gauge.recorded.actual[i], gauge.exact.golden[i]);
    after += distance(values.actual[i], gauge.exact.golden[i]);
  }
  return 3 * after < 2 * before;
}

}  // namespace tileprobe::cause::precision
