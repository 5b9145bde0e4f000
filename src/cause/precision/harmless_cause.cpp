#include <fmt/core.h>

#include <cmath>
#include <set>

#include "cause/precision/atomic_sums.h"
#include "cause/precision/words.h"
#include "flow/evaluation.h"
#include "flow/meaning.h"

namespace tileprobe::cause::precision {
namespace {

// Another seed brings somewhat larger errors.
constexpr double kHeadroom = 2;
constexpr double kMostlyMended = 0.7;
constexpr double kOftenMoved = 0.4;

/// The next of 1, 2 or 5 times a power of ten.
double tidy_above(double value) {
  for (int exponent = -45; value > 0 && exponent <= 38; ++exponent) {
    for (const int digit : {1, 2, 5}) {
      if (const double tidy = std::stod(fmt::format("{}e{}", digit, exponent)); tidy >= value) return tidy;
    }
  }
  return value;
}

/// What `atol` must be beside this `rtol`.
double needed_atol(const Inquest& inquest, double rtol) {
  const Values& recorded = inquest.whole.recorded;
  double needed = 0;
  for (const Range range : inquest.failure.wrong) {
    for (std::int64_t i = range.begin; i < range.end; ++i)
      needed = std::max(needed, distance(recorded.actual[i], recorded.golden[i]) - rtol * std::abs(recorded.golden[i]));
  }
  return needed;
}

/// `rtol` follows from the types and the depth. `atol` is for the elements that are small beside what they are made of.
Tolerance deserved(const Inquest& inquest) {
  const Gauge& gauge = inquest.gauge;
  Tolerance tolerance = inquest.whole.tolerance;
  if (!is_float(inquest.failure.comparison.actual_dtype)) {
    tolerance.atol = std::max(tolerance.atol, std::ceil(needed_atol(inquest, tolerance.rtol)));
    return tolerance;
  }
  DType coarsest = coarser(coarser(gauge.output_type, gauge.golden_type), gauge.reference_type);
  if (gauge.widens_feed) coarsest = coarser(coarsest, coarsest_in(gauge.sample.stage, Part::feed, true));
  const double step = std::max(epsilon(coarsest), std::sqrt(gauge.depth) * epsilon(DType::f32));
  for (const double steps : {1.0, kHeadroom}) {
    tolerance.rtol = std::max(tolerance.rtol, tidy_above(steps * step));
    if (needed_atol(inquest, tolerance.rtol) <= tolerance.atol) return tolerance;
  }
  tolerance.atol = tidy_above(kHeadroom * needed_atol(inquest, tolerance.rtol));
  return tolerance;
}

/// `spread` is how far another run may move a result.
void add_tolerance(Finding& finding, const Inquest& inquest, double spread = 0) {
  Tolerance tolerance = deserved(inquest);
  if (const double needed = needed_atol(inquest, tolerance.rtol) + spread; needed > tolerance.atol)
    tolerance.atol = tidy_above(needed);
  finding.fix = fmt::format("compare with rtol={:g}, atol={:g}", tolerance.rtol, tolerance.atol);
  finding.experiment += fmt::format("; with rtol={:g}, atol={:g}, all match", tolerance.rtol, tolerance.atol);
  finding.evidence.insert(finding.evidence.end(),
                          {{"edit", "tolerance"}, {"rtol", tolerance.rtol}, {"atol", tolerance.atol}});
}

/// The first decision of the kernel that comes out otherwise in fp64; or else its first; or else the test's own.
const flow::Event* flipped_decision(const Sample& sample) {
  const Stage& stage = sample.stage;
  const flow::Evaluation exact(stage.tape, [&](const flow::Event& event, flow::Recipe& recipe) {
    if (stage.step(event).part != Part::input) all_in_fp64(false)(stage.step(event), recipe);
  });
  const flow::Event *first = nullptr, *flipped = nullptr;
  for (const Part part : {Part::kernel, Part::post, Part::reference}) {
    sample.visit_behind_wrong(part, [&](const flow::Event& event, const Ranges& /*results*/) {
      if (!decides(stage.step(event), event.recipe)) return;
      if (first == nullptr) first = &event;
      if (flipped == nullptr && exact.values(flow::Ids({event.first, 1, event.count})) != sample.results_of(event))
        flipped = &event;
    });
    if (first != nullptr) break;
  }
  return flipped != nullptr ? flipped : first;
}

std::optional<Finding> tie_break(const Inquest& inquest) {
  Gauge& gauge = inquest.gauge;
  const auto has_jumped = [&](std::size_t i) {
    const double smooth = gauge.smooth_allowance(i) + distance(gauge.exact_kernel[i], gauge.exact.actual[i]);
    return gauge.allowance(i) > 2 * gauge.smooth_allowance(i) &&
           distance(gauge.recorded.actual[i], gauge.recorded.golden[i]) >
               (gauge.output_type == DType::f64 ? 0 : 2 * smooth);
  };
  const flow::Event* decision = gauge.count_wrong(has_jumped) > 0 ? flipped_decision(gauge.sample) : nullptr;
  if (decision == nullptr) return std::nullopt;
  const bool is_step = rounds_to_whole(gauge.sample.stage.step(*decision), decision->recipe);
  Finding finding = finding_at(
      inquest, Cause::tie_break, *decision,
      {.message = fmt::format("{} meets {}, and the kernel and the reference settle them differently",
                              call_of(inquest.whole.tape, *decision),
                              is_step ? "values within a rounding of halfway between two steps"
                                      : "values that are equal, or within a rounding of each other"),
       .label = "may go either way",
       .fix = "compare the chosen values rather than their places, or leave out the elements that are this close"});
  finding.experiment = "errors the size of a rounding flip these elements, and the kernel errs by no more";
  if (is_step) add_tolerance(finding, inquest);
  return finding;
}

bool is_addition(const flow::Recipe& recipe) {
  return recipe.kind == flow::Kind::map && (recipe.op == Op::add || recipe.op == Op::mul_add);
}

/// The events that computed the first element of each operand.
std::vector<const flow::Event*> makers_of(const flow::Tape& tape, const flow::Event& event) {
  std::vector<const flow::Event*> makers;
  for (const flow::Ids& operand : event.operands) {
    const flow::Id id = operand.size() > 0 ? tape.unmoved(operand.at(0)) : flow::kUnknown;
    if (id != flow::kUnknown) makers.push_back(&tape.event_of(id));
  }
  return makers;
}

/// Whether the event is a sum, or adds a term to the result of a sum or of another addition.
bool accumulates(const flow::Tape& tape, const flow::Event& event) {
  if (!is_float(event.recipe.dtype)) return false;
  if (!is_addition(event.recipe)) return sums(event.recipe) && event.length > 2;
  const std::vector<const flow::Event*> makers = makers_of(tape, event);
  const auto is_total = [](const flow::Event* maker) { return is_addition(maker->recipe) || sums(maker->recipe); };
  const auto is_constant = [](const flow::Event* maker) { return maker->recipe.kind == flow::Kind::constant; };
  return std::ranges::any_of(makers, is_total) && std::ranges::none_of(makers, is_constant);
}

/// Exact sums have no order. The products in them are exact too, since a dot does not round its own.
Change exact_sums(const Stage& stage) {
  std::set<Site> lines;
  for (const flow::Event& event : stage.tape.events()) {
    if (!accumulates(stage.tape, event)) continue;
    for (const flow::Event* maker : makers_of(stage.tape, event)) lines.insert(stage.step(*maker).line);
  }
  return [lines](const Step& step, flow::Recipe& recipe) {
    const bool is_term = recipe.kind == flow::Kind::map && recipe.op == Op::mul && lines.contains(step.line);
    if (step.part != Part::feed && (sums(recipe) || is_addition(recipe) || is_term)) flow::widen(recipe);
  };
}

/// Whether the wrong elements differ by the order of sums. A golden that is mere data keeps its own order, so there
/// the kernel's must move them.
bool is_due_to_order(const Gauge& gauge) {
  const Stage& stage = gauge.sample.stage;
  Values values = stage.evaluate(exact_sums(stage));
  flow::round_to(gauge.output_type, values.actual);
  flow::round_to(gauge.golden_type, values.golden);
  const std::size_t shown = gauge.count_wrong([&](std::size_t i) {
    return gauge.has_reference ? stage.matches(values, i) : values.actual[i] != gauge.recorded.actual[i];
  });
  return static_cast<double>(shown) >=
         (gauge.has_reference ? kMostlyMended : kOftenMoved) * static_cast<double>(gauge.sample.wrong);
}

/// There is nothing to repair, and a choice to make.
Finding unordered_additions(const Inquest& inquest, const AtomicSums& sums) {
  const OrderSpread &few = sums.growth.front(), &all = sums.growth.back();
  const OrderSpread worst = std::ranges::max(sums.growth, {}, &OrderSpread::share);
  Finding finding = finding_at(
      inquest, Cause::accumulation_order, *sums.last,
      {.message = "partial sums are added atomically, in no fixed order, and the tolerance leaves no room for that",
       .label = fmt::format("adds {} parts to an element", all.terms),
       .seen = fmt::format("over {} orders, a result moves by up to {:.2g}", kOrdersTried, sums.spread)});
  finding.evidence.insert(finding.evidence.end(), {{"orders", std::int64_t{kOrdersTried}},
                                                   {"terms", all.terms},
                                                   {"spread", sums.spread},
                                                   {"share_of_bound", worst.share()}});
  if (worst.share() > 1) {
    finding.cause = Cause::low_precision;
    finding.message = "the order of atomic additions moves the result by more than rounding explains";
    finding.fix = "add the parts in a wider type, or block K on one core";
    finding.experiment = fmt::format("with {} parts, the sums spread by {:.2g}, and rounding explains {:.2g}",
                                     worst.terms, worst.spread, worst.explained);
    finding.evidence.emplace_back("guess", "the spread grows too fast");
    return finding;
  }
  finding.experiment =
      fmt::format("{}, the spread takes up at most {:.0f}% of what rounding explains",
                  few.terms < all.terms ? fmt::format("as K grows from {} parts to {}", few.terms, all.terms)
                                        : fmt::format("with {} parts", all.terms),
                  100 * worst.share());
  add_tolerance(finding, inquest, sums.spread);
  finding.fix = fmt::format(
      "keep the split and {}; or, for the same bits in every run, block K on one core: "
      "accumulate in one loop, and store once",
      finding.fix);
  return finding;
}

std::optional<Finding> accumulation_order(const Inquest& inquest) {
  const auto atomic = vary_atomic_order(inquest);
  if (atomic && atomic->spread > 0 && is_due_to_order(inquest.gauge)) return unordered_additions(inquest, *atomic);
  const Gauge& gauge = inquest.gauge;
  const flow::Tape& tape = gauge.sample.stage.tape;
  const flow::Event* last = nullptr;
  bool joins_cores = false;
  gauge.sample.visit_behind_wrong(Part::kernel, [&](const flow::Event& event, const Ranges& /*results*/) {
    if (!accumulates(tape, event)) return;
    last = &event;
    for (const flow::Event* maker : makers_of(tape, event))
      joins_cores |= maker->place.launch == event.place.launch && maker->place.core != event.place.core;
  });
  // Against a wider golden, every fixed order errs alike.
  const bool is_wider = gauge.has_reference ? gauge.reference_type == DType::f64
                                            : epsilon(gauge.golden_type) < epsilon(gauge.output_type);
  if (last == nullptr || gauge.widens_feed || (is_wider && !joins_cores) || !is_due_to_order(gauge))
    return std::nullopt;
  Finding finding = finding_at(
      inquest, Cause::accumulation_order, *last,
      {.message = "the kernel adds in another order than the reference, and the tolerance leaves no room for that",
       .label = "rounds its partial sums"});
  finding.experiment = gauge.has_reference
                           ? "with exact sums on both sides, which have no order, the differences go away"
                           : "the order of the sums moves these elements, and in fp64 the kernel "
                             "agrees with the golden";
  add_tolerance(finding, inquest);
  return finding;
}

Finding tolerance(const Inquest& inquest) {
  const Gauge& gauge = inquest.gauge;
  const auto is_closer = [&](std::size_t i) { return gauge.kernel_error(i) < gauge.golden_error(i); };
  const auto is_fed = [&](std::size_t i) {
    return distance(gauge.exact_kernel[i], gauge.exact.actual[i]) > gauge.kernel_error(i);
  };
  std::string limit = fmt::format("{} allows", name(gauge.output_type));
  if (2 * gauge.count_wrong(is_fed) > gauge.sample.wrong) {
    limit = "the rounding of its arguments allows, which the reference does not share";
  } else if (2 * gauge.count_wrong(is_closer) > gauge.sample.wrong) {
    limit = "the reference's own rounding allows";
  } else if (gauge.output_type == DType::f64) {
    limit = "rounding allows";
  }
  const Tolerance& asked = inquest.whole.tolerance;
  Finding finding{
      .cause = Cause::tolerance,
      .message = "the kernel is right, and the tolerance is tighter than " + limit,
      .location = inquest.failure.location,
      .label = inquest.failure.is_tolerance_guessed
                   ? "compares by hand"
                   : fmt::format("asks for rtol={:g}, atol={:g}", asked.rtol, asked.atol),
      .seen = symptom(inquest),
      .experiment = fmt::format("in fp64 the kernel agrees with the {}, and it errs by at most {:g} times what its "
                                "types make unavoidable",
                                gauge.has_reference ? "reference" : "golden", kMultiple)};
  add_tolerance(finding, inquest);
  return finding;
}

}  // namespace

Finding harmless_cause(const Inquest& inquest) {
  std::optional<Finding> finding = tie_break(inquest);
  if (!finding) finding = accumulation_order(inquest);
  if (!finding) finding = tolerance(inquest);
  if (inquest.failure.location && finding->location != inquest.failure.location)
    finding->related.push_back({*inquest.failure.location, "compares them"});
  finding->confirmed = finding->cause != Cause::low_precision;
  return *finding;
}

}  // namespace tileprobe::cause::precision
