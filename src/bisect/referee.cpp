#include "bisect/referee.h"

#include <fmt/core.h>

#include "bisect/rounding.h"
#include "bisect/tiles/tile_memory.h"
#include "bisect/wide.h"

namespace tileprobe::bisect {
namespace {

// A pass that narrows types may multiply the error by this.
constexpr double kMostErrorGrowth = 8;
constexpr double kMostStrictGrowth = 3;
// Rounding may flip one in this many integer results, as of a quantisation.
constexpr std::int64_t kIntegersPerFlip = 100;
// Of a polynomial in place of `sin` or `cos`, absolute; and how much less its effect may be when it is tried.
constexpr double kSineError = 1e-5;
constexpr double kSineMargin = 4;

bool is_about_order(const Fault& fault) {
  return is_about_a_tile(fault) || fault.check->family == Family::order || fault.check->family == Family::cores;
}

std::string argument_name(const ir::Graph& graph, std::size_t index) {
  const std::string& given = graph.values[graph.parameters[index]].name;
  return given.empty() ? fmt::format("argument {}", index + 1) : fmt::format("`{}`", given);
}

std::string worded(const Difference& difference, Side side) {
  const Tensor& tensor = side.run.arguments[difference.argument];
  return fmt::format("{} of {} elements of {} differ; at {} it is {:.9g}, and was {:.9g}", difference.count,
                     tensor.count(), argument_name(*side.stage.graph, difference.argument),
                     to_string(coordinates_of(tensor.shape, difference.worst)), difference.after, difference.before);
}

}  // namespace

const Referee::Undefined& Referee::undefined() {
  if (undefined_) return *undefined_;
  ir::RunOptions tracking = options_;
  tracking.tracks = true;
  const Trace trace = run_on_copies(*reference_.stage.graph, {}, inputs_, tracking).trace;
  Undefined& found = undefined_.emplace(garbage_of(trace, inputs_.arguments));
  for (const Escape& escape : trace.escapes) {
    if (trace.origins[escape.taint].is_undefined()) found.reason = "it takes a scalar from undefined memory";
  }
  if (const Fault* fault = new_fault(reference_.run.trace, {})) found.reason = fault->wording.message;
  return found;
}

const Run& Referee::wide(const ir::Graph& graph) {
  const auto [entry, is_new] = wide_.try_emplace(&graph);
  if (is_new) entry->second = run_wide(graph, inputs_, options_);
  return entry->second;
}

Outcome Referee::judge(Side before, Side after, bool keeps_bits) {
  Outcome outcome{.result = Result::same};
  const Fault* fault = new_fault(after.run.trace, before.run.trace);
  if (fault == nullptr && std::ranges::equal(before.run.arguments, after.run.arguments, same_bytes)) return outcome;

  outcome.differences = differences(before.run.arguments, after.run.arguments, undefined().garbage);
  const std::string seen = outcome.differences.empty() ? "" : worded(outcome.differences.front(), after);
  if (fault != nullptr && (undefined().reason.empty() || is_about_order(*fault))) {
    outcome.result = Result::wrong;
    outcome.detail = fault->wording.message + (seen.empty() ? "" : "; " + seen);
  } else if (!seen.empty()) {
    const auto [result, reason] = rule(before, after, keeps_bits, outcome.differences);
    outcome.result = result;
    outcome.detail = seen + (reason.empty() ? "" : "; " + reason);
  } else if (fault == nullptr) {
    outcome.detail = "only garbage differs";
  }
  return outcome;
}

Referee::Ruling Referee::rule(Side before, Side after, bool keeps_bits, std::span<const Difference> found) {
  if (!undefined().reason.empty()) return {Result::undecided, "the kernel itself is at fault: " + undefined().reason};
  if (keeps_bits && !has_float_atomics(*before.stage.graph) && !has_float_atomics(*after.stage.graph))
    return {Result::wrong, ""};
  if (const auto ruling = rule_on_execution(after)) return *ruling;
  if (is_strict_ && changes_round_mode(*before.stage.graph, *after.stage.graph))
    return {Result::wrong, "a cast has another round mode"};
  if (count_of_sines(*after.stage.graph) < count_of_sines(*before.stage.graph))
    return rule_on_approximation(before, after, found);
  return rule_on_rounding(before, after, found);
}

/// The results may move as far as they do when each `sin` and `cos` is given an error of the documented size.
Referee::Ruling Referee::rule_on_approximation(Side before, Side after, std::span<const Difference> found) {
  const Run &exact = wide(*before.stage.graph), &replaced = wide(*after.stage.graph);
  const Run disturbed = run_wide(*before.stage.graph, inputs_, options_, kSineError);
  for (const Run* run : {&exact, &replaced, &disturbed}) {
    if (!run->obstacle.empty()) return {Result::undecided, "it cannot be run in fp64: " + run->obstacle};
  }
  for (const Difference& difference : found) {
    const std::size_t i = difference.argument;
    const Garbage garbage{undefined().garbage[i]};
    const auto moved = differences({&exact.arguments[i], 1}, {&replaced.arguments[i], 1}, garbage);
    const auto allowed = differences({&exact.arguments[i], 1}, {&disturbed.arguments[i], 1}, garbage);
    const auto size = [](const auto& all) { return all.empty() ? 0 : gap(all[0].before, all[0].after); };
    const bool is_flipped = !is_float(exact.arguments[i].dtype) && size(moved) <= 1 &&
                            difference.count <= 1 + exact.arguments[i].count() / kIntegersPerFlip;
    if (size(moved) > kSineMargin * size(allowed) && !is_flipped)
      return {Result::wrong, fmt::format("that is more than an error of {} in `sin` and `cos` explains", kSineError)};
  }
  return {Result::rounding,
          fmt::format("it approximates `sin` or `cos`, and an error of {} there explains that", kSineError)};
}

/// The fp64 runs know nothing of addresses and syncs, so these must first be seen to change nothing.
std::optional<Referee::Ruling> Referee::rule_on_execution(Side after) {
  if (!after.stage.run) return std::nullopt;
  const ir::Graph& graph = *after.stage.graph;
  const Run plain = run_on_copies(graph, {}, inputs_, options_);
  if (!plain.obstacle.empty()) return Ruling{Result::undecided, "it cannot be interpreted: " + plain.obstacle};
  const Garbage& garbage = undefined().garbage;
  const Ruling misplaced{Result::wrong, "its graph gives other values where it lies in memory than by itself"};
  for (const Difference& difference : differences(plain.arguments, after.run.arguments, garbage)) {
    if (!has_float_atomics(graph)) return misplaced;
    if (!wide(graph).obstacle.empty())
      return Ruling{Result::undecided, "it cannot be run in fp64: " + wide(graph).obstacle};
    const std::size_t i = difference.argument;
    const Accuracy accuracy(plain.arguments[i], after.run.arguments[i], wide(graph).arguments[i], garbage[i]);
    if (accuracy.outliers > (is_float(plain.arguments[i].dtype) ? 0 : 1 + accuracy.count / kIntegersPerFlip))
      return misplaced;
  }
  return std::nullopt;
}

Referee::Ruling Referee::rule_on_rounding(Side before, Side after, std::span<const Difference> found) {
  const Run &wide_before = wide(*before.stage.graph), &wide_after = wide(*after.stage.graph);
  for (const Run* run : {&wide_before, &wide_after}) {
    if (!run->obstacle.empty()) return {Result::undecided, "it cannot be run in fp64: " + run->obstacle};
  }
  const double narrowing = coarseness(*after.stage.graph) - coarseness(*before.stage.graph);
  std::string errors;
  for (const Difference& difference : found) {
    const std::size_t i = difference.argument;
    const Tensor& result = after.run.arguments[i];
    const Ranges& garbage = undefined().garbage[i];
    if (!compute_alike(wide_before.arguments[i], wide_after.arguments[i], result.dtype, garbage, is_strict_))
      return {Result::wrong, "the two differ in fp64 too"};
    const Accuracy accuracy(before.run.arguments[i], result, wide_before.arguments[i], garbage);
    errors = fmt::format("the two agree in fp64, against which the error of {} goes from {:.3g} to {:.3g}",
                         argument_name(*after.stage.graph, i), accuracy.error_before, accuracy.error_after);
    // Any change of rounding may flip a comparison or a top-k, so a few large errors accuse only a pass that narrows.
    const bool is_ruined = 2 * accuracy.outliers > accuracy.count;
    const bool is_coarser =
        is_float(result.dtype) &&
        accuracy.error_after > (is_strict_ ? kMostStrictGrowth : kMostErrorGrowth) * accuracy.error_before;
    if (narrowing >= 0 && accuracy.new_nonfinite > 0)
      return {Result::wrong, fmt::format("{} elements are no longer finite", accuracy.new_nonfinite)};
    if ((narrowing >= 0 && is_ruined && is_float(result.dtype)) || (narrowing > 0 && is_coarser))
      return {Result::wrong, errors};
  }
  return {Result::rounding, errors};
}

}  // namespace tileprobe::bisect
