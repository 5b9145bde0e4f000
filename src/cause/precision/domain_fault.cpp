#include <fmt/core.h>

#include <cmath>

#include "cause/precision/words.h"

namespace tileprobe::cause::precision {
namespace {

struct Birth {
  const flow::Event* event;
  Numbers operands;
  double result;

  /// An infinity is an overflow, unless it comes from a pole.
  [[nodiscard]] bool is_overflow() const {
    const bool has_pole = event->recipe.kind == flow::Kind::formula || std::ranges::count(operands, 0.0) > 0 ||
                          event->recipe.op == Op::log1p || event->recipe.op == Op::atanh;
    return std::isinf(result) && !has_pole;
  }
};

/// The step that the first wrong element has its NaN or infinity from, with no number in between.
std::optional<Birth> birth_behind(const Stage& stage, flow::Id id, Part part) {
  const flow::Tape& tape = stage.tape;
  while (id != flow::kUnknown) {
    const flow::Event& event = tape.event_of(id);
    if (event.operands.empty()) return std::nullopt;
    Birth birth{&event, {}, tape.value(id)};
    flow::Id heir_of = flow::kUnknown;
    for (const flow::Ids& line : tape.operands_of(id)) {
      const Numbers values = tape.values(line);
      if (event.length == 1) birth.operands.push_back(values.front());
      for (std::int64_t i = 0; i < line.size(); ++i) {
        if (!std::isfinite(values[i]) && (heir_of == flow::kUnknown || std::isnan(values[i]))) heir_of = line.at(i);
      }
    }
    // An infinity may be meant, as in a mask. Then the fault is the step that makes a NaN of it.
    const bool makes_nan = std::isnan(birth.result) && heir_of != flow::kUnknown && !std::isnan(tape.value(heir_of));
    if (makes_nan) {
      auto earlier = birth_behind(stage, heir_of, part);
      if (earlier) return earlier;
    }
    if (heir_of == flow::kUnknown || makes_nan)
      return stage.step(event).part == part ? std::optional(birth) : std::nullopt;
    id = heir_of;
  }
  return std::nullopt;
}

std::optional<Finding> birth_in(const Inquest& inquest, Part part) {
  const Sample& sample = inquest.gauge.sample;
  const bool is_references = part == Part::reference;
  const Values& recorded = inquest.gauge.recorded;
  const Numbers &own = is_references ? recorded.golden : recorded.actual,
                &other = is_references ? recorded.actual : recorded.golden;
  const flow::Ids& ids = is_references ? sample.stage.golden : sample.stage.actual;
  for (std::size_t i = 0; i < sample.wrong; ++i) {
    if (std::isfinite(own[i]) || !std::isfinite(other[i])) continue;
    const auto birth = birth_behind(sample.stage, ids.at(static_cast<std::int64_t>(i)), part);
    if (!birth) continue;
    const flow::Recipe& recipe = birth->event->recipe;
    const std::string call = call_of(inquest.whole.tape, *birth->event);
    std::string operands;
    for (const double operand : birth->operands)
      operands += fmt::format("{}{:.6g}", operands.empty() ? "" : " and ", operand);
    Wording wording{.label = fmt::format("turns {} into {}", operands.empty() ? "numbers" : operands, birth->result)};
    if (birth->is_overflow()) {
      wording.message =
          fmt::format("{} overflows to infinity: {} ends at {:.6g}", call, name(recipe.dtype), largest(recipe.dtype));
      wording.fix = overflow_advice(recipe);
    } else {
      wording.message = fmt::format("{} is used outside its domain, and gives {}", call,
                                    std::isnan(birth->result) ? "NaN" : "infinity");
      wording.fix = std::ranges::any_of(birth->operands, [](double operand) { return std::isinf(operand); })
                        ? "keep infinities out of this op: use a large finite number, or handle that case apart"
                        : "keep the operand inside the op's domain: add an epsilon or clamp it, as the reference "
                          "does, or handle the case apart";
    }
    if (is_references) {
      wording.message = "in the reference, " + wording.message;
      wording.fix = "guard this op as the kernel does, or keep such values out of the inputs";
    }
    const Cause cause = is_references ? Cause::wrong_golden : birth->is_overflow() ? Cause::overflow : Cause::domain;
    Finding finding = finding_at(inquest, cause, *birth->event, wording);
    finding.confirmed = true;
    finding.experiment = "the value was followed from this op to the output";
    return finding;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Finding> domain_fault(const Inquest& inquest) { return birth_in(inquest, Part::kernel); }

std::optional<Finding> domain_fault_of_reference(const Inquest& inquest) {
  const Gauge& gauge = inquest.gauge;
  const auto is_spoiled = [&](std::size_t i) {
    return std::isnan(gauge.recorded.golden[i]) && std::isfinite(gauge.recorded.actual[i]);
  };
  return gauge.count_wrong(is_spoiled) == gauge.sample.wrong ? birth_in(inquest, Part::reference) : std::nullopt;
}

}  // namespace tileprobe::cause::precision
