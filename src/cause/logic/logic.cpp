#include "cause/logic/logic.h"

#include "cause/logic/confirm.h"
#include "cause/logic/search.h"
#include "cause/logic/wording.h"
#include "compare/wording.h"

namespace tileprobe::cause {
namespace logic {
namespace {

// An edit that fits the samples and not the whole is sought again, with the elements that it fails among them.
constexpr int kRounds = 3;

/// Empty unless every mend is an edit, which alone holds beyond the samples.
std::vector<Edit> edits_of(std::span<const Explanation> explanations) {
  std::vector<Edit> edits;
  for (const Explanation& explanation : explanations) {
    if (explanation.mend.edits.empty()) return {};
    edits.insert(edits.end(), explanation.mend.edits.begin(), explanation.mend.edits.end());
  }
  return edits;
}

std::string symptom_of(const Failure& failure) {
  const std::int64_t first = failure.wrong.front().begin;
  return fmt::format("{}; {} is {}, expected {}", headline(failure.comparison), element_of(failure, first),
                     number(failure.tape.value(failure.actual.at(first))),
                     number(failure.tape.value(failure.golden.at(first))));
}

/// `left` is what stays wrong on the whole tape, if the mends could be tried there.
std::vector<Finding> findings_of(Study& study, std::vector<Explanation> explanations,
                                 const std::optional<Remainder>& left) {
  const Failure& failure = study.failure;
  const std::int64_t wrong = total_size(failure.wrong), still_wrong = left ? total_size(left->wrong) : 0;
  if (left && left->cast) explanations.push_back({.finding = *left->cast});
  std::int64_t sampled = std::ssize(study.wrong());
  if (explanations.size() == 1 && !explanations[0].mend.swaps.empty())
    sampled = std::min(sampled, std::ssize(explanations[0].mend.swaps));
  const std::string outcome =
      !left             ? fmt::format("each of the {} that were sampled matches", counted(sampled, "wrong element"))
      : still_wrong > 0 ? fmt::format("{} of {} stay wrong", still_wrong, counted(failure.comparison.count, "element"))
      : wrong < failure.comparison.mismatches
          ? fmt::format("these {} match", counted(wrong, "element"))
          : fmt::format("all {} match", counted(failure.comparison.count, "element"));
  std::vector<Finding> findings;
  for (Explanation& explanation : explanations) {
    Finding& finding = findings.emplace_back(std::move(explanation.finding));
    finding.seen = symptom_of(failure);
    if (finding.confirmed) continue;
    const bool is_guess = std::ranges::count(finding.evidence, "guess", &Evidence::value_type::first) > 0;
    finding.confirmed = !finding.experiment.empty() && still_wrong == 0 && !is_guess;
    if (!finding.experiment.empty())
      finding.experiment += fmt::format("{}{}, {}", explanations.size() > 1 ? " and the other fault undone" : "",
                                        left && left->needs_fp64 ? " and the kernel in fp64" : "", outcome);
    if (2 * still_wrong > wrong && !is_guess) finding.evidence.emplace_back("guess", std::int64_t{1});
  }
  return findings;
}

}  // namespace
}  // namespace logic

std::vector<Finding> logic_faults(const Failure& failure) {
  using namespace logic;
  if (failure.wrong.empty()) return {};
  const Program program(failure);
  std::vector<std::int64_t> urgent;
  std::vector<Finding> best;
  std::int64_t fewest = std::numeric_limits<std::int64_t>::max();
  for (int round = 0; round < kRounds; ++round) {
    Study study(failure, program, urgent);
    std::vector<Explanation> explanations = study.wrong().empty() ? std::vector<Explanation>() : explain(study);
    if (explanations.empty()) break;
    const std::vector<Edit> edits = edits_of(explanations);
    if (edits.empty()) {
      std::vector<Finding> findings = findings_of(study, std::move(explanations), std::nullopt);
      return best.empty() || findings.front().confirmed ? findings : best;
    }
    Remainder remainder = remainder_after(failure, program, edits);
    // A constant that was solved for may be what is a little off.
    if (remainder.cast && std::ranges::any_of(explanations, &Explanation::is_fitted)) remainder = {.needs_fp64 = true};
    const Ranges& left = remainder.wrong;
    if (total_size(left) >= fewest) break;
    fewest = total_size(left);
    best = findings_of(study, std::move(explanations), remainder);
    if (left.empty()) break;
    urgent.insert(urgent.end(), {left.front().begin, left[left.size() / 2].begin, left.back().end - 1});
  }
  return best;
}

}  // namespace tileprobe::cause
