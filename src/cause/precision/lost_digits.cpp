#include <cmath>

#include "cause/precision/loss.h"
#include "flow/evaluation.h"

namespace tileprobe::cause::precision {
namespace {

bool is_narrow(DType dtype) { return is_float(dtype) && bits(dtype) < 32; }

void to_exact_instruction(const Step& /*step*/, flow::Recipe& recipe) { recipe.is_approximate = false; }

/// Bounds are estimates, so it takes many elements beyond them, or one that is far beyond.
bool is_out_of_bounds(const Gauge& gauge, const std::function<double(std::size_t)>& error,
                      const std::function<double(std::size_t)>& bound) {
  const auto beyond = [&](double times) {
    return gauge.count_wrong([&](std::size_t i) { return error(i) > 0 && error(i) > times * bound(i); });
  };
  return beyond(kMultiple) > 0 || 4 * beyond(gauge.selection) > gauge.sample.wrong;
}

/// An error of a few steps is a fault only if the test asks no more than a careful kernel can give: it leaves room for
/// a rounding, or it wants the very bits of a wide computation.
bool is_owed(const Gauge& gauge) {
  const Stage& stage = gauge.sample.stage;
  const bool is_less_accurate = 2 * gauge.count_wrong([&](std::size_t i) {
    return gauge.kernel_error(i) > gauge.golden_error(i);
  }) > gauge.sample.wrong;
  return is_less_accurate && (gauge.is_fair || (stage.slack(1) == 0 && !is_narrow(gauge.reference_type)));
}

std::optional<Finding> in_kernel(const Inquest& inquest) {
  Gauge& gauge = inquest.gauge;
  const bool is_excessive = is_out_of_bounds(gauge, std::bind_front(&Gauge::kernel_error, &gauge),
                                             std::bind_front(&Gauge::allowance, &gauge));
  if (!is_excessive && !is_owed(gauge)) return std::nullopt;
  const Goal within_bounds = [&](const Values& values, std::size_t i) {
    return distance(values.actual[i], gauge.exact_kernel[i]) <= gauge.allowance(i);
  };
  struct Rung {
    Remedy remedy;
    std::string_view change;
    bool is_at_hand;  // A user can make this change.
  };
  const Rung ladder[] = {{{Part::kernel, to_exact_instruction}, "exact", true},
                         {{Part::kernel, to_fp32}, kInFp32, true},
                         {{Part::kernel, to_fp64}, "computed exactly", false},
                         {{Part::kernel, to_fp64, true}, "and the output in a wider type", false}};
  for (const auto& [remedy, change, is_at_hand] : ladder) {
    if (!is_excessive && !is_at_hand) break;
    if (const Search passing = inquest.search(remedy); passing.is_reached_with(passing.lines())) {
      auto finding = blame_loss(inquest, passing, change);
      if (finding && (is_excessive || finding->confirmed)) return finding;
    } else if (const Search bounded = inquest.search(remedy, within_bounds);
               is_excessive && bounded.is_reached_with(bounded.lines())) {
      if (auto finding = blame_loss(inquest, bounded, change)) return finding;
    }
  }
  return std::nullopt;
}

/// Whether the reference computes on narrowed values although it has no need to: they are inputs, or it widens them
/// again first.
bool rounds_needlessly(const Stage& stage) {
  enum class State : std::uint8_t { intact, narrowed, needless };
  std::vector<State> states;
  for (const flow::Event& event : stage.tape.events()) {
    const Step& step = stage.step(event);
    State state = State::intact;
    bool takes_input = false;
    for (const std::size_t from : stage.tape.sources_of(event.index)) {
      state = std::max(state, states[from]);
      takes_input |= stage.step(stage.tape.events()[from]).part == Part::input;
    }
    if (step.part != Part::reference) {
      state = State::intact;
    } else if (event.recipe.kind != flow::Kind::cast) {
      if (computes(event.recipe) && std::exchange(state, State::intact) == State::needless) return true;
    } else if (is_narrow(event.recipe.dtype) && is_float(step.from) && rounds(step, event.recipe)) {
      state = takes_input ? State::needless : State::narrowed;
    } else if (state == State::narrowed) {
      state = State::needless;
    }
    states.push_back(state);
  }
  return false;
}

/// The coarsest type whose use in the reference is no fault by itself.
DType type_allowed_to_reference(const Gauge& gauge) {
  const Stage& stage = gauge.sample.stage;
  const std::size_t outdone =
      gauge.count_wrong([&](std::size_t i) { return gauge.golden_error(i) > gauge.kernel_error(i); });
  if (gauge.is_fair && 4 * outdone > 3 * gauge.sample.wrong && rounds_needlessly(stage)) return DType::f32;
  // The way to an integer leads through narrow floats that lose nothing.
  const bool counts_casts = gauge.output_type != DType::f64;
  return coarser(coarser(coarsest_in(stage, Part::kernel, counts_casts), gauge.output_type), DType::f32);
}

/// A reference may round as the kernel does. One that rounds to a coarser type throws away digits that the kernel
/// keeps, however few.
std::optional<Finding> in_coarser_reference(const Inquest& inquest) {
  const DType own = type_allowed_to_reference(inquest.gauge);
  const auto widen_coarser = [own](const Step& step, flow::Recipe& recipe) {
    if (is_float(recipe.dtype) && epsilon(recipe.dtype) > epsilon(own)) to_fp32(step, recipe);
  };
  const Search search = inquest.search({Part::reference, widen_coarser});
  if (search.lines().empty() || !search.is_reached_with(search.lines())) return std::nullopt;
  auto finding = blame_loss(inquest, search, kInFp32);
  return finding && finding->confirmed ? finding : std::nullopt;
}

/// The test's own arithmetic is at fault if it errs by many roundings of the largest value, and widening it helps.
std::optional<Finding> in_test(const Inquest& inquest, Part part, const std::function<double(std::size_t)>& error) {
  Gauge& gauge = inquest.gauge;
  const double step = std::max(unit_roundoff(gauge.golden_type), unit_roundoff(gauge.output_type)) * gauge.scale;
  const auto bound = [&](std::size_t i) {
    return gauge.sound_error(i) + kMultiple * step + gauge.allowance(i) - gauge.smooth_allowance(i);
  };
  const auto is_sound = [&](std::size_t i) { return gauge.kernel_error(i) <= bound(i); };
  if (!is_out_of_bounds(gauge, error, bound) || gauge.count_wrong(is_sound) < gauge.sample.wrong) return std::nullopt;
  const Stage& stage = gauge.sample.stage;
  const auto is_arithmetic = [](const flow::Event& event) {
    return computes(event.recipe) && event.recipe.kind != flow::Kind::cast;
  };
  // An argument that is only rounded to the kernel's type is nobody's fault.
  if (stage.find(part, is_arithmetic) == nullptr) return std::nullopt;
  for (const auto& [apply, change] : {std::pair(&to_fp32, kInFp32), {&to_fp64, "computed exactly"}}) {
    const Search search = inquest.search({part, apply});
    auto finding = search.is_reached_with(search.lines()) ? blame_loss(inquest, search, change) : std::nullopt;
    if (finding && finding->confirmed) return finding;
  }
  return std::nullopt;
}

}  // namespace

void to_fp32(const Step& /*step*/, flow::Recipe& recipe) {
  if (recipe.kind == flow::Kind::source || recipe.kind == flow::Kind::opaque) return;
  if (is_narrow(recipe.dtype)) recipe.dtype = DType::f32;
  if (recipe.accumulator && is_narrow(*recipe.accumulator)) recipe.accumulator.reset();
}

void to_fp64(const Step& /*step*/, flow::Recipe& recipe) { flow::widen(recipe); }

std::optional<Finding> lost_digits(const Inquest& inquest) {
  const Gauge& gauge = inquest.gauge;
  if (auto finding = in_coarser_reference(inquest)) return finding;
  if (auto finding = in_kernel(inquest)) return finding;
  if (auto finding = in_test(inquest, Part::reference, std::bind_front(&Gauge::golden_error, &gauge))) return finding;
  return in_test(inquest, Part::feed,
                 [&](std::size_t i) { return distance(gauge.exact_kernel[i], gauge.exact.actual[i]); });
}

bool is_within_bounds(Gauge& gauge) {
  const auto is_finite = [&](std::size_t i) {
    return std::isfinite(gauge.recorded.actual[i]) && std::isfinite(gauge.recorded.golden[i]);
  };
  return gauge.count_wrong(is_finite) == gauge.sample.wrong &&
         !is_out_of_bounds(gauge, std::bind_front(&Gauge::kernel_error, &gauge),
                           std::bind_front(&Gauge::allowance, &gauge));
}

}  // namespace tileprobe::cause::precision
