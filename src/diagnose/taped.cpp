#include "diagnose/taped.h"

#include <fmt/core.h>

#include <map>

#include "cause/cast_chains.h"
#include "cause/precision/growth.h"
#include "cause/root_cause.h"
#include "diagnose/budget.h"
#include "diagnose/garbage.h"
#include "diagnose/retrial/retrial.h"
#include "diagnose/unwritten.h"
#include "flow/cone.h"

namespace tileprobe {
namespace {
namespace taped {

constexpr std::int64_t kSamples = 16;
// For all the comparisons of a test. What is left of --timeout after the reserve goes to them too, if that is less.
constexpr double kBudgetSeconds = 120;
constexpr double kReservedShare = 0.25;
constexpr int kMostFruitlessRetrials = 3;
constexpr std::size_t kEventsAfterAComparison = 256;

/// The cone of a few of the elements at these positions.
Ranges sampled_cone(const flow::Tape& tape, const flow::Ids& ids, const Ranges& positions,
                    const std::function<bool(const flow::Event&)>& stops = {}) {
  const std::int64_t step = total_size(positions) / kSamples | 1;
  flow::Ids sample;
  std::int64_t skipped = 0;
  for (const Range range : positions) {
    for (; skipped < range.size(); skipped += step) sample.append(ids.at(range.begin + skipped));
    skipped -= range.size();
  }
  return flow::cone_of(tape, flow::set_of(sample), stops);
}

template <typename Predicate>
bool any_event_in(const flow::Tape& tape, const Ranges& elements, Predicate&& holds) {
  bool found = false;
  for (const Range range : elements) {
    tape.split({range.begin, 1, range.size()},
               [&](std::size_t index, flow::Run, std::int64_t) { found = found || holds(tape.events()[index]); });
  }
  return found;
}

const flow::Event* result_event(const flow::Tape& tape, const Output& output) {
  const auto found = std::find_if(tape.events().rbegin(), tape.events().rend(), [&](const flow::Event& event) {
    return event.role == flow::Role::result && event.place.launch == output.record->number && event.label &&
           event.label->name == output.tensor().name;
  });
  return found == tape.events().rend() ? nullptr : &*found;
}

flow::Ids ids_by_map(const flow::Tape& tape, const OutputMap& map, std::int64_t count) {
  std::vector<flow::Id> ids(count, flow::kUnknown);
  for (const OutputMap::Part& part : map.parts()) {
    const flow::Event* result = result_event(tape, part);
    if (result == nullptr) continue;
    for (const Range range : part.elements) {
      for (std::int64_t i = range.begin; i < range.end; ++i) {
        const std::int64_t index = map.offset_of(part, i) * 8 / bits(result->recipe.dtype);
        if (index < result->count) ids[i] = result->first + index;
      }
    }
  }
  return flow::Ids(ids);
}

/// What the checks say of some bytes of an output: that nothing wrote them, or that garbage reached them.
std::optional<Finding> fault_in(const Output& output, const Ranges& bytes) {
  std::optional<Finding> gap =
      subtract(bytes, output.trace().written).empty() ? std::nullopt : unwritten_in(output, true);
  if (gap) {
    gap->experiment = "they still hold the poison of fresh memory, and the test computes the wrong elements from it";
    return gap;
  }
  const auto is_garbage = [&](const TaintedRange& run) {
    return output.record->trace.origins[run.taint].is_undefined() && !intersect(bytes, {run.range}).empty();
  };
  if (std::ranges::none_of(output.trace().tainted, is_garbage)) return std::nullopt;
  GarbageExperiments experiments;
  for (Finding& finding : garbage_in(output, true, experiments)) {
    if (finding.confirmed) return std::move(finding);
  }
  return std::nullopt;
}

/// The same for the parts of the outputs from which the test computes the wrong elements.
std::optional<Finding> fault_behind(const flow::Tape& tape, const Inquiry& inquiry) {
  const auto is_result = [](const flow::Event& event) { return event.role == flow::Role::result; };
  const Ranges cone = sampled_cone(tape, inquiry.sides->actual, inquiry.open, is_result);
  for (const Output& output : recent_outputs()) {
    const flow::Event* result = result_event(tape, output);
    if (result == nullptr) continue;
    Ranges bytes;
    for (const Range range : intersect(cone, {result->ids()})) {
      const DType dtype = result->recipe.dtype;
      append(bytes, {byte_size(dtype, range.begin - result->first), byte_size(dtype, range.end - result->first)});
    }
    if (std::optional<Finding> finding = bytes.empty() ? std::nullopt : fault_in(output, bytes)) return finding;
  }
  return std::nullopt;
}

/// Whether an event holds two arrays against each other, as a comparison by hand does.
bool compares(const flow::Tape& tape, std::size_t index) {
  const flow::Event& event = tape.events()[index];
  const flow::Recipe& recipe = event.recipe;
  if (recipe.kind == flow::Kind::relate) return recipe.relation == Relation::eq || recipe.relation == Relation::ne;
  if (recipe.kind != flow::Kind::map || recipe.op != Op::sub) return false;
  // Of a difference, only the size is of interest.
  return std::any_of(tape.events().begin() + static_cast<std::ptrdiff_t>(index), tape.events().end(),
                     [&](const flow::Event& later) {
                       const auto is_difference = [&](const flow::Ids& operand) {
                         return event.ids().contains(tape.unmoved(operand.at(0)));
                       };
                       if (later.recipe.kind != flow::Kind::map || !is_difference(later.operands.front())) return false;
                       const Op op = later.recipe.op;
                       return op == Op::abs || op == Op::pow || (op == Op::mul && is_difference(later.operands.back()));
                     });
}

bool passes_through(const flow::Tape& tape, const Inquiry& inquiry, const Finding& fault) {
  const flow::Ids& side = fault.cause == Cause::wrong_golden ? inquiry.sides->golden : inquiry.sides->actual;
  return fault.location && any_event_in(tape, sampled_cone(tape, side, inquiry.open), [&](const flow::Event& event) {
           return std::ranges::count(tape.sites.lines(event.place.site), *fault.location) > 0;
         });
}

/// The fault of another failure through which this one's wrong elements pass too, or null.
Finding* shared_cause(const flow::Tape& tape, const Inquiry& inquiry, const std::vector<OpenFailure>& failures) {
  for (const OpenFailure& other : failures) {
    for (Finding& fault : other.inquiry->findings) {
      if (!cause::is_harmless(fault.cause) && passes_through(tape, inquiry, fault)) return &fault;
    }
  }
  return nullptr;
}

void add_sharers(Finding& fault, const std::vector<const Comparison*>& others) {
  fault.evidence.emplace_back("shared_by", std::ssize(others));
  if (!fault.seen.empty()) fault.seen += fault.seen.ends_with('.') ? " " : ". ";
  fault.seen +=
      fmt::format("The wrong elements of {} more failed comparison{} pass through this line too, up to shape {}.",
                  others.size(), others.size() == 1 ? "" : "s", to_string(others.back()->shape));
}

Experiment in_fp32(const cause::Failure& failure, const std::vector<Finding>& findings) {
  constexpr const char* kArisesThere = "the error arises in the kernel's narrow types";
  for (const Finding& finding : findings) {
    if (finding.confirmed && finding.cause != Cause::wrong_golden && cause::has_evidence(finding, "wanted", "fp32"))
      return {"fp32", "fp32 at the lines that the finding names", "passes", kArisesThere};
  }
  Experiment experiment{"fp32", "fp32 in place of each narrower type inside the kernel", "not run", "no time was left"};
  if (!failure.has_time()) return experiment;
  const std::optional<bool> passes = cause::passes_in_fp32(failure);
  experiment.result = !passes ? "not applicable" : *passes ? "passes" : "fails";
  experiment.conclusion = !passes   ? "the kernel computes nothing in a narrower type"
                          : *passes ? kArisesThere
                                    : "the kernel's narrow types are not what fails the test";
  return experiment;
}

}  // namespace taped
}  // namespace

flow::Ids ids_on_tape(flow::Recording& recording, const Tensor& array, const std::optional<OutputMap>& map) {
  flow::Ids ids = recording.ids_of(array);
  if (!map || map->parts().empty() || !map->holds_values() || comes_from_launch(recording.tape, ids)) return ids;
  return recording.tape.identify(taped::ids_by_map(recording.tape, *map, array.count()), array, {});
}

bool comes_from_launch(const flow::Tape& tape, const flow::Ids& ids) {
  return taped::any_event_in(tape, taped::sampled_cone(tape, ids, {{0, ids.size()}}),
                             [](const flow::Event& event) { return event.is_in_kernel(); });
}

std::optional<Sides> compared_by_hand(const flow::Tape& tape) {
  const std::size_t end = tape.events().size();
  for (std::size_t index = end; index-- > 0 && end - index < taped::kEventsAfterAComparison;) {
    const flow::Event& event = tape.events()[index];
    if (event.is_in_kernel() || !taped::compares(tape, index)) continue;
    Sides sides{event.operands[0], event.operands[1]};
    if (!comes_from_launch(tape, sides.actual)) std::swap(sides.actual, sides.golden);
    if (!comes_from_launch(tape, sides.actual) || comes_from_launch(tape, sides.golden)) continue;
    const flow::Id golden = tape.unmoved(sides.golden.at(0));
    if (golden != flow::kUnknown && tape.event_of(golden).recipe.kind != flow::Kind::constant) return sides;
  }
  return std::nullopt;
}

void inquire(const flow::Tape& tape, std::vector<OpenFailure> failures) {
  const Budget budget(taped::kBudgetSeconds, 1 - taped::kReservedShare);
  const auto has_time = [&] { return budget.is_left(); };
  std::ranges::stable_sort(failures, {}, [](const OpenFailure& failure) { return failure.result->comparison.count; });
  int fruitless = 0;
  const auto convicts = [&](const cause::Failure& failure, Inquiry& inquiry, Doubt doubt = Doubt::all) {
    if (doubt == Doubt::none) return false;
    std::optional<Conviction> conviction = fruitless < taped::kMostFruitlessRetrials
                                               ? retry(failure, inquiry.observed, inquiry.findings, doubt)
                                               : std::nullopt;
    fruitless += conviction || std::ranges::any_of(inquiry.findings, &Finding::confirmed) ? 0 : 1;
    if (!conviction) return false;
    inquiry.findings = {std::move(conviction->finding)};
    inquiry.guesses.clear();
    inquiry.convicted = std::move(conviction->launches);
    return true;
  };
  std::map<Finding*, std::vector<const Comparison*>> sharers;
  for (const auto& [result, inquiry] : failures) {
    if (inquiry->is_done || !inquiry->sides || !has_time()) continue;
    inquiry->is_done = true;
    cause::Failure failure{tape,
                           inquiry->sides->actual,
                           inquiry->sides->golden,
                           result->comparison,
                           inquiry->wrong,
                           result->location,
                           has_time,
                           inquiry->is_tolerance_guessed};
    if (inquiry->doubts_checks && convicts(failure, *inquiry)) {
      inquiry->cleared = cause::judge_cast_chains(failure, inquiry->findings);
      continue;
    }
    if ((failure.wrong = inquiry->open).empty()) continue;
    if (std::optional<Finding> seen = inquiry->observed.empty() ? taped::fault_behind(tape, *inquiry) : std::nullopt) {
      inquiry->observed = {std::move(*seen)};
      if (may_be_consequence(inquiry->observed.front())) convicts(failure, *inquiry);
      continue;
    }
    if (Finding* fault = taped::shared_cause(tape, *inquiry, failures)) {
      inquiry->shares_cause = true;
      sharers[fault].push_back(&result->comparison);
      continue;
    }
    for (Finding& finding : cause::root_causes(failure))
      (cause::is_guess(finding) ? inquiry->guesses : inquiry->findings).push_back(std::move(finding));
    inquiry->cleared = cause::judge_cast_chains(failure, inquiry->findings);
    if (!inquiry->doubts_checks)
      convicts(failure, *inquiry, inquiry->findings.empty() ? Doubt::all : doubt_left_by(inquiry->findings.front()));
    if (std::ranges::none_of(failures, [](const OpenFailure& each) { return each.inquiry->fp32.has_value(); }))
      inquiry->fp32 = taped::in_fp32(failure, inquiry->findings);
    if (std::ranges::all_of(failures, [](const OpenFailure& each) { return each.inquiry->growth.empty(); }))
      inquiry->growth = cause::error_growth(failure);
  }
  for (const auto& [fault, others] : sharers) taped::add_sharers(*fault, others);
}

}  // namespace tileprobe
