#include "cause/precision/loss.h"

#include <fmt/core.h>

#include <cmath>

#include "cause/precision/cancellation.h"
#include "cause/precision/words.h"
#include "flow/evaluation.h"
#include "flow/meaning.h"

namespace tileprobe::cause::precision {
namespace {

// Below this many of a type's smallest steps, a value has lost most of its digits to underflow.
constexpr double kUnderflowSteps = 32;
constexpr double kLeastRangeShare = 0.4;

struct Explanation {
  Cause cause;
  const flow::Event* event;
  Wording wording;
};

bool is_out_of_range(DType dtype, double value) {
  if (!is_float(dtype)) return value > largest(dtype) || value < (is_signed(dtype) ? -largest(dtype) - 1 : 0);
  return std::abs(value) > largest(dtype) || std::abs(value) < kUnderflowSteps * smallest(dtype);
}

/// Computes in fp64, but for results that the written type has no room for.
void keep_only_range(flow::Recipe& recipe) {
  const flow::Recipe written = recipe;
  if (written.kind == flow::Kind::source || written.kind == flow::Kind::opaque || written.kind == flow::Kind::move ||
      written.dtype == DType::boolean)
    return;
  if (is_float(written.dtype)) flow::widen(recipe);
  recipe.then = std::make_shared<flow::Formula>([written](std::span<const double> values) {
    double value = values[0];
    if (is_float(written.dtype) && value != 0 && is_out_of_range(written.dtype, value))
      flow::round_to(written.dtype, {&value, 1}, {.overflow = written.overflow});
    return value;
  });
}

std::optional<Explanation> range_at(const Inquest& inquest, const Search& search, Site line) {
  const Remedy exact{search.remedy().part, [](const Step& step, flow::Recipe& recipe) {
                       to_fp64(step, recipe);
                       if (recipe.kind == flow::Kind::cast && !is_float(recipe.dtype)) recipe.dtype = DType::i64;
                     }};
  const auto example = example_at(inquest.gauge.sample, exact, line);
  if (!example || distance(example->recorded, example->remedied) == 0) return std::nullopt;
  const flow::Recipe& recipe = example->event->recipe;
  // A sum may overflow on the way to a result that would fit.
  const bool is_inner = sums(recipe) && !std::isfinite(example->recorded);
  if (!is_inner && !is_out_of_range(recipe.dtype, example->remedied)) return std::nullopt;
  const auto only_range = [&](const Step& step, flow::Recipe& each) {
    if (step.part == exact.part && step.line == line) keep_only_range(each);
  };
  if (!is_inner && search.share_of(only_range) < kLeastRangeShare) return std::nullopt;

  const std::string call = call_of(inquest.whole.tape, *example->event);
  const std::string_view type = name(recipe.dtype);
  Explanation found{Cause::overflow,
                    example->event,
                    {.label = fmt::format("gives {:.6g} in place of {:.6g}", example->recorded, example->remedied),
                     .fix = overflow_advice(recipe)}};
  const bool saturates = std::abs(example->recorded) >= largest(recipe.dtype) && std::isfinite(example->recorded);
  if (is_float(recipe.dtype) && std::abs(example->remedied) < 1 && !is_inner) {
    found.wording.message =
        fmt::format("{} underflows: {} holds nothing between 0 and {:.3g}", call, type, smallest(recipe.dtype));
  } else {
    const char* verb = saturates ? "saturates" : is_float(recipe.dtype) ? "overflows to infinity" : "wraps around";
    found.wording.message = fmt::format("{} {}: {} ends at {:.{}g}", call, verb, type, largest(recipe.dtype),
                                        is_float(recipe.dtype) ? 6 : 20);
    if (!is_float(recipe.dtype) && !saturates && !is_float(inquest.gauge.sample.stage.step(*example->event).from))
      found.cause = Cause::integer_overflow;
  }
  return found;
}

Explanation approximation(const flow::Tape& tape, const Example& example) {
  const std::string call = call_of(tape, *example.event);
  return {Cause::approximate_instruction,
          example.event,
          {.message = fmt::format("{} is a hardware approximation, too coarse for this use", call),
           .label = fmt::format("gives {:.7g} in place of {:.7g}", example.recorded, example.remedied),
           .seen = fmt::format("the error of {} is a model, and a device's last bits will differ from it", call),
           .fix = example.event->recipe.op == Op::rsqrt
                      ? "take the square root and divide by it, or refine the result with a Newton step"
                      : "divide instead, or refine the result with a Newton step"}};
}

Explanation subtraction(const flow::Tape& tape, const Cancellation& found) {
  const std::string_view type = name(found.event->recipe.dtype);
  const std::string lost = std::isfinite(found.growth) ? fmt::format("{} bits", std::ilogb(found.growth)) : "every bit";
  return {Cause::cancellation,
          found.event,
          {.message = fmt::format("{} takes the difference of nearly equal values, and loses {} of {}",
                                  call_of(tape, *found.event), lost, type),
           .label = fmt::format("leaves little but the rounding errors of {:.8g} and {:.8g}", found.left, found.right),
           .fix = "rewrite the formula so that nothing large cancels: subtract the common part first, as in the "
                  "two-pass variance, or use a form such as expm1"}};
}

Explanation narrowness(const Inquest& inquest, const Example& example, const Lines& lines, bool is_fp32_enough) {
  const flow::Tape& tape = inquest.whole.tape;
  const flow::Recipe& recipe = example.event->recipe;
  const std::string_view type =
      name(recipe.accumulator.value_or(recipe.dtype) == DType::f32 ? recipe.dtype
                                                                   : recipe.accumulator.value_or(recipe.dtype));
  return {Cause::low_precision,
          example.event,
          {.message = fmt::format("{} {} {}, which is too narrow here", call_of(tape, *example.event),
                                  recipe.kind == flow::Kind::constant ? "is rounded to"
                                  : sums(recipe)                      ? "sums in"
                                                                      : "rounds its result to",
                                  type),
           .label = fmt::format("gives {:.8g} in place of {:.8g}", example.recorded, example.remedied),
           .fix = is_fp32_enough
                      ? fmt::format("compute {} in fp32, and round only the final result", lines_text(tape, lines))
                      : "no wider type is at hand, so change the method: sum in blocks or with compensation, or keep "
                        "small terms apart from large ones"}};
}

/// Names a step of the reference that is wider than any type at fault.
void add_wider_reference(const Stage& stage, DType narrow, Wording& wording) {
  const flow::Event* wider = stage.find(Part::reference, [&](const flow::Event& event) {
    const bool is_arithmetic = event.recipe.kind != flow::Kind::cast && rounds(stage.step(event), event.recipe);
    return is_arithmetic && is_float(narrow) && epsilon(event.recipe.dtype) < epsilon(narrow);
  });
  if (wider == nullptr) return;
  wording.seen += fmt::format("{}the kernel computes in {} where the reference computes in {}",
                              wording.seen.empty() ? "" : "; ", name(narrow), name(wider->recipe.dtype));
  wording.related.push_back({wider->place.site, fmt::format("computes in {}", name(wider->recipe.dtype))});
}

std::optional<Explanation> explain(const Inquest& inquest, const Search& search, const Lines& lines,
                                   std::string_view change) {
  const Sample& sample = inquest.gauge.sample;
  // Once a value is out of range, later steps only inherit that.
  for (const Site line : search.lines()) {
    if (std::ranges::count(lines, line) == 0) continue;
    if (auto found = range_at(inquest, search, line)) return found;
  }
  if (search.remedy().widens_output || change == kInInt64) return std::nullopt;
  const bool is_fp32_enough = change == kInFp32;
  std::optional<Example> example;
  for (const Site line : lines) example = example ? example : example_at(sample, search.remedy(), line);
  if (!example) return std::nullopt;
  flow::Recipe remedied = example->event->recipe;
  search.remedy().apply(sample.stage.step(*example->event), remedied);
  if (example->event->recipe.is_approximate && !remedied.is_approximate)
    return approximation(inquest.whole.tape, *example);
  if (const auto found = cancellation_in(sample, search);
      found && (!is_fp32_enough || is_needless(inquest.gauge, *found)))
    return subtraction(inquest.whole.tape, *found);
  return narrowness(inquest, *example, lines, is_fp32_enough);
}

}  // namespace

std::optional<Finding> blame_loss(const Inquest& inquest, const Search& search, std::string_view change) {
  const Stage& stage = inquest.gauge.sample.stage;
  const Cure cure = search.smallest();
  auto found = explain(inquest, search, cure.lines, change);
  if (!found) return std::nullopt;
  auto& [cause, event, wording] = *found;
  const DType used = event->recipe.dtype;
  for (const Site line : cure.lines)
    wording.related.push_back({line, cause == Cause::cancellation ? "rounds an operand" : "needs the same change"});
  if (cause == Cause::low_precision && search.lines().size() > 1) {
    const double share = std::min(1.0, search.share_of(stage.step(*event).line));
    wording.seen = fmt::format("this line alone makes {:.0f}% of their error", 100 * share);
  }
  if (event->is_in_kernel() && cause != Cause::approximate_instruction) add_wider_reference(stage, used, wording);
  const bool is_references = search.remedy().part == Part::reference;
  if (is_references) wording.message = "in the reference, " + wording.message;
  Finding finding = finding_at(inquest, is_references ? Cause::wrong_golden : cause, *event, wording);
  if (change == kInFp32 || change == kInInt64) {
    const DType wanted = is_float(used) ? DType::f32 : bits(used) < 32 ? DType::i32 : DType::i64;
    finding.evidence.insert(
        finding.evidence.end(),
        {{"edit", "widen"}, {"used", std::string(name(used))}, {"wanted", std::string(name(wanted))}});
  } else if (cause == Cause::approximate_instruction) {
    finding.evidence.emplace_back("model", std::string(name(event->recipe.op)));
  }
  add_experiment(finding, inquest, fmt::format("{} {}", lines_text(inquest.whole.tape, cure.lines), change),
                 cure.remaining);
  if (!finding.confirmed && search.has_goal()) finding.experiment += ", by no more than rounding explains";
  return finding;
}

}  // namespace tileprobe::cause::precision
