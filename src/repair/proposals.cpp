#include "repair/proposals.h"

#include <algorithm>

#include "cause/root_cause.h"
#include "repair/edits/edits.h"
#include "repair/sides.h"

namespace tileprobe::repair {
namespace {

using namespace edits;

/// One kind of edit, and when it is tried.
struct Remedy {
  void (*offer)(const Lead&);
  Cause cause;      ///< Of a fault that it mends, where nothing else is known.
  Text told;        ///< The values of the evidence's "edit" that ask for it.
  Text first_for;   ///< The causes for which it is among the first to try,
  Text second_for;  ///< and those for which it comes later.
};

// clang-format off
constexpr Remedy kRemedies[] = {
    {other_constant, Cause::formula, "constant", "formula wrong-golden", "overflow domain argument-mismatch"},
    {other_operator, Cause::formula, "operator", "formula wrong-golden", "overflow domain round-mode"},
    {other_operand, Cause::formula, "operand", "formula wrong-golden", "clobbered-source uninitialized overflow domain wrong-offset"},
    {swapped_operands, Cause::formula, "swap", "formula wrong-golden", "overflow domain wrong-offset"},
    {other_axis, Cause::formula, "axis", "formula wrong-golden wrong-offset", "wrong-length"},
    {removed_step, Cause::formula, "remove", "formula wrong-golden", "round-mode"},
    {inserted_step, Cause::formula, "insert", "formula wrong-golden", "overflow domain"},
    {reordered_steps, Cause::formula, "", "formula", ""},
    {guarded_domain, Cause::domain, "", "domain", "wrong-golden"},
    {subtracted_maximum, Cause::overflow, "", "overflow wrong-golden", "domain"},
    {exact_instruction, Cause::approximate_instruction, "", "approximate-instruction", ""},
    {other_round_mode, Cause::round_mode, "round-mode", "round-mode", "api-misuse"},
    {saturation, Cause::overflow, "saturate", "overflow integer-overflow", ""},
    {wider_values, Cause::low_precision, "widen", "low-precision", "overflow round-mode cancellation integer-overflow wrong-golden"},
    {wider_index, Cause::integer_overflow, "", "integer-overflow", ""},
    {other_offset, Cause::wrong_offset, "offset", "wrong-offset out-of-bounds core-overlap", "misaligned unwritten-output uninitialized wrong-length padding integer-overflow formula"},
    {other_length, Cause::wrong_length, "length", "wrong-length out-of-bounds unwritten-output misaligned padding core-overlap", "uninitialized api-misuse wrong-offset integer-overflow formula"},
    {other_buffer_size, Cause::out_of_bounds, "", "buffer-capacity", "out-of-bounds"},
    {initialised, Cause::uninitialized, "", "uninitialized stale-state", "formula"},
    {valid_shape, Cause::padding, "", "padding wrong-length", "out-of-bounds uninitialized"},
    {exact_copy, Cause::misaligned, "", "misaligned", "wrong-length out-of-bounds core-overlap"},
    {spared_source, Cause::clobbered_source, "", "clobbered-source", "formula"},
    {written_in_place, Cause::unwritten_output, "", "unwritten-output", "formula uninitialized"},
    {queue_handoff, Cause::queue_misuse, "", "queue-misuse missing-sync", ""},
    {flag_pair, Cause::missing_sync, "", "queue-misuse missing-sync", ""},
    {ordered_cores, Cause::core_overlap, "", "core-overlap", ""},
    {swapped_arguments, Cause::argument_mismatch, "", "argument-mismatch", "formula out-of-bounds wrong-offset wrong-length unwritten-output misaligned domain overflow"},
    {converted_argument, Cause::argument_mismatch, "", "argument-mismatch", ""},
    {cleared_state, Cause::stale_state, "", "stale-state", ""},
};
// clang-format on

constexpr double kCostIfNotTold = 1;
constexpr double kCostOfSecond = 1.5;
constexpr double kCostOfRelated = 0.8;
constexpr double kCostOfCaller = 2;
constexpr std::size_t kMostBlindStatements = 60;

using Places = std::vector<std::pair<Location, double>>;

Places places_of(const Finding& finding) {
  Places places;
  if (finding.location) places.emplace_back(*finding.location, 0);
  for (const Related& related : finding.related) places.emplace_back(related.location, kCostOfRelated);
  for (const Location& caller : finding.callers) places.emplace_back(caller, kCostOfCaller);
  return places;
}

std::vector<Candidate> tolerances_for(const Finding& finding, const Report& report, const Program& program) {
  Candidate all{.cause = finding.cause};
  std::vector<Location> done;
  for (const ComparisonResult& result : report.comparisons) {
    if (result.comparison.mismatches == 0 || !result.location || std::ranges::count(done, *result.location) > 0)
      continue;
    done.push_back(*result.location);
    std::vector<Candidate> found;
    for (const Statement* at : program.statements_at(*result.location))
      deserved_tolerance({program, finding, *at, 0, finding.cause, found});
    if (!found.empty()) std::ranges::copy(found.front().changes, std::back_inserter(all.changes));
  }
  return {all};
}

}  // namespace

std::vector<Candidate> repairs_for(const Finding& finding, const Report& report, const Program& program) {
  if (cause::is_harmless(finding.cause))
    return report.verdict == Verdict::acceptable ? tolerances_for(finding, report, program) : std::vector<Candidate>();
  std::vector<Candidate> candidates;
  const std::string told = word_in(finding, "edit");
  for (const Remedy& remedy : kRemedies) {
    const bool is_told = is_among(told, remedy.told), is_first = is_among(name(finding.cause), remedy.first_for);
    if (!is_told && !is_first && !is_among(name(finding.cause), remedy.second_for)) continue;
    const double cost = is_told ? 0 : (told.empty() ? 0 : kCostIfNotTold) + (is_first ? 0 : kCostOfSecond);
    for (const auto& [line, distance] : places_of(finding)) {
      for (const Statement* at : program.statements_at(line))
        remedy.offer({program, finding, *at, cost + distance, remedy.cause, candidates});
    }
  }
  std::erase_if(candidates, [&](const Candidate& each) {
    return finding.cause == Cause::wrong_golden ? !is_on_references_side(program, report, each)
                                                : !is_on_kernels_side(program, each);
  });
  return candidates;
}

std::vector<Candidate> blind_repairs(const Report& report, const Program& program) {
  Places suspected;
  std::vector<Cause> causes;
  for (const Finding& note : report.notes) {
    if (note.location) suspected.emplace_back(*note.location, 0);
  }
  for (const ComparisonResult& result : report.comparisons) {
    for (const Suspect& suspect : result.suspects) causes.push_back(suspect.cause);
  }
  std::vector<const Statement*> statements = program.statements();
  std::erase_if(statements, [&](const Statement* each) { return !program.is_kernel(*each); });
  const auto is_suspected = [&](const Statement* each) {
    return std::ranges::count(suspected, Location{each->source->path(), each->source->line_of(each->text)},
                              &Places::value_type::first) > 0;
  };
  std::ranges::stable_partition(statements, is_suspected);
  statements.resize(std::min(statements.size(), kMostBlindStatements));

  const Finding nothing{.cause = Cause::formula};
  std::vector<Candidate> candidates;
  for (const Finding& note : report.notes) {
    if (cause::is_guess(note) && note.cause != Cause::wrong_golden)
      std::ranges::copy(repairs_for(note, report, program), std::back_inserter(candidates));
  }
  for (const Remedy& remedy : kRemedies) {
    if (remedy.told.empty() && remedy.cause != Cause::formula) continue;
    const bool is_likely = remedy.cause == Cause::formula || std::ranges::count(causes, remedy.cause) > 0;
    const double cost = (is_likely ? 0 : 1) + (remedy.cause == Cause::formula ? 0 : 1);
    for (const Statement* at : statements)
      remedy.offer({program, nothing, *at, cost + (is_suspected(at) ? 0 : 0.5), remedy.cause, candidates});
  }
  std::erase_if(candidates, [&](const Candidate& each) { return !is_on_kernels_side(program, each); });
  return candidates;
}

}  // namespace tileprobe::repair
