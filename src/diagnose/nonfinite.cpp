#include "diagnose/nonfinite.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

namespace tileprobe {
namespace {

std::set<Taint> births_in(const Output& output) {
  std::set<Taint> taints;
  // What a core reads in a race is anybody's guess.
  if (output.record->trace.faults.first_of(Family::cores) >= 0) return taints;
  for (const TaintedRange& run : output.trace().tainted) {
    if (output.record->trace.origins[run.taint].kind == Origin::Kind::nonfinite) taints.insert(run.taint);
  }
  return taints;
}

std::string remedy(const Origin& origin, const std::string& call) {
  if (std::ranges::any_of(origin.operands, [](double operand) { return std::isinf(operand); })) {
    return "keep infinities out of this op: use a large finite number, or handle that case apart";
  }
  if (origin.cause == Cause::domain) {
    return "keep the operand inside the op's domain: add an epsilon or clamp it, as the reference does, or handle the "
           "case apart";
  }
  if (call == "Exp" || call == "exp") return fmt::format("subtract the maximum before {}, or clamp its argument", call);
  return origin.largest < 1e38 ? "compute this step in fp32, or scale the values down first"
                               : "scale the values down first";
}

Finding report_birth(const Root& root, std::string seen, bool confirmed) {
  const Origin& origin = root.origin;
  const std::string& call = root.record.trace.sites.call(origin.maker);
  const std::string_view value = std::isnan(origin.result) ? "NaN" : "infinity";
  std::string operands;
  for (std::size_t i = 0; i < origin.operand_count; ++i)
    operands += fmt::format("{}{:.6g}", i > 0 ? " and " : "", origin.operands.at(i));
  const Wording wording{
      .message = origin.cause == Cause::overflow
                     ? fmt::format("{} overflows to infinity: its type ends at {:.6g}", call, origin.largest)
                 : operands.empty() ? std::string("scalar code divides by zero")
                                    : fmt::format("{} is used outside its domain, and gives {}", call, value),
      .label = operands.empty() ? "divides by zero" : fmt::format("turns {} into {}", operands, origin.result),
      .seen = root.record.launch.graph ? seen : fmt::format("first on core {}; {}", origin.core, seen),
      .fix = remedy(origin, call)};
  Finding finding = root.record.finding(origin.cause, origin.maker, wording, origin.core);
  finding.confirmed = confirmed;
  if (confirmed) finding.experiment = "the value was followed from this op to the output";
  return finding;
}

}  // namespace

std::vector<Finding> nonfinite_in(const Compared& compared) {
  std::vector<Finding> findings;
  for (const OutputMap::Part& part : compared.map.parts()) {
    for (const Taint taint : births_in(part)) {
      const Ranges elements = intersect(compared.map.elements_at(part, bytes_tainted(part, taint)),
                                        subtract(compared.wrong, compared.explained));
      // Where the golden is not finite either, the reference leaves the domain just the same.
      const auto golden_is_finite = [&](Range run) {
        return std::isfinite(compared.golden.at(run.begin)) || std::isfinite(compared.golden.at(run.end - 1));
      };
      if (std::ranges::none_of(elements, golden_is_finite)) continue;
      findings.push_back(report_birth(root_of(*part.record, taint), "it reaches " + compared.describe(elements), true));
      findings.back().evidence.emplace_back("elements", total_size(elements));
    }
  }
  return findings;
}

std::vector<Finding> nonfinite_in(const Output& output, bool test_failed, const Comparison* failed) {
  std::vector<Finding> findings;
  for (const Taint taint : births_in(output)) {
    const Root root = root_of(*output.record, taint);
    // The infinity of a pole, such as the logarithm of 0, is often meant.
    const bool is_never_meant = root.origin.cause == Cause::overflow || std::isnan(root.origin.result);
    const bool explains =
        test_failed && (failed != nullptr ? failed->find(PatternKind::nonfinite) != nullptr : is_never_meant);
    findings.push_back(report_birth(root, fmt::format("it reaches `{}`", output.tensor().name), explains));
  }
  return findings;
}

std::vector<Finding> overflows_in(const LaunchRecord& record) {
  std::vector<Finding> notes;
  const Origins& origins = record.trace.origins;
  for (Taint taint = 1; taint < origins.size(); ++taint) {
    const Origin& origin = origins[taint];
    if (origin.kind != Origin::Kind::nonfinite || origin.cause != Cause::overflow || origin.earlier_launch >= 0)
      continue;
    notes.push_back(report_birth({record, origin}, "a later step may turn it into a finite, wrong number", false));
  }
  return notes;
}

}  // namespace tileprobe
