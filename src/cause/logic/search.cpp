#include "cause/logic/search.h"

#include <fmt/format.h>

#include "cause/logic/arguments.h"
#include "cause/logic/axes.h"
#include "cause/logic/coverage.h"
#include "cause/logic/departure.h"
#include "cause/logic/misreads.h"
#include "cause/logic/numbers.h"
#include "cause/logic/overwrites.h"
#include "cause/logic/reductions.h"
#include "cause/logic/seams.h"
#include "cause/logic/shifts.h"
#include "cause/logic/sources.h"
#include "cause/logic/stores.h"
#include "cause/logic/trials.h"
#include "cause/logic/unused.h"
#include "cause/root_cause.h"

namespace tileprobe::cause::logic {
namespace {

// In operands evaluated, of which a second holds about a hundred million.
constexpr std::int64_t kWorkOfASearch = 40'000'000;
// A mend that leaves less than this many times the noise ends the search.
constexpr double kExactEnough = 4;
constexpr std::size_t kStepsThatBearOut = 2;

/// Takes explanations in the order of their weight, and lets a later one win only by fitting far better.
struct Best {
  std::optional<Explanation> explanation;
  std::optional<Explanation> loose_fit;

  [[nodiscard]] bool is_exact() const { return explanation && explanation->misfit <= kExactEnough; }

  /// Says whether the search may end.
  bool take(std::optional<Explanation> other) {
    if (other && other->misfit * kExactEnough < (explanation ? explanation->misfit : kNoFit))
      explanation = std::move(other);
    return is_exact();
  }
};

/// What the grafts say about which elements were read and written.
std::optional<Explanation> access_fault(Study& study, std::span<const Graft> grafts) {
  std::optional<StoreFault> store;
  for (auto graft = grafts.rbegin(); graft != grafts.rend() && !store; ++graft) store = store_fault(study, *graft);
  const bool all_loads_agree = grafts.front().loads > 1;
  if (store && (store->is_evident || all_loads_agree)) return store->explanation;
  if (auto found = misread(study, grafts)) return found;
  if (store) return store->explanation;
  for (const Graft& graft : grafts) {
    if (auto found = foreign_tensor(study, graft)) return found;
  }
  return std::nullopt;
}

std::optional<Explanation> counting_fault(Study& study, std::span<const Graft> grafts) {
  // A value that is passed over takes its input elements with it.
  if (passed_over_value(study)) return std::nullopt;
  for (const Graft& graft : grafts) {
    if (auto found = study.has_reference ? coverage_fault(study, graft) : std::nullopt) return found;
  }
  return std::nullopt;
}

Best single_fault(Study& study, std::int64_t work) {
  Best best;
  study.allow_work(work);
  if (best.take(mistaken_reference(study)) || best.take(stale_state(study))) return best;
  for (Explanation& seam : seam_faults(study)) {
    if (best.take(std::move(seam))) return best;
  }
  study.allow_work(work);
  if (best.take(overwritten_too_early(study)) || best.take(short_reduction(study)) || best.take(wrong_axis(study)))
    return best;
  study.allow_work(work);
  const std::vector<Graft> grafts = mending_grafts(study);
  if (best.take(mistaken_source(study, grafts))) return best;
  study.allow_work(work);
  if (tries_edits() && (best.take(mistaken_number(study)) || best.take(unfinished_result(study)))) return best;
  std::optional<Explanation> edit = tries_edits() ? mending_edit(study, work) : std::nullopt;
  if (edit && edit->is_loose) best.loose_fit = std::exchange(edit, std::nullopt);
  // Tensors that are passed the wrong way round look like operands in the wrong order, and are the likelier slip.
  const bool regroups = edit && edit->mend.edits.front().form == Edit::Form::regroup;
  if (edit && !edit->is_fitted && !regroups && best.take(edit)) return best;
  study.allow_work(work);
  if (best.take(mistaken_tensor(study)) || (regroups && best.take(edit))) return best;
  std::optional<Explanation> access = access_fault(study, grafts);
  if (best.take(std::move(access))) return best;
  if (best.take(std::move(edit)) || best.take(counting_fault(study, grafts))) return best;
  if (!study.has_reference && best.take(std::exchange(best.loose_fit, std::nullopt))) return best;
  study.allow_work(work);
  if (!study.has_reference) best.take(shifted_load(study));
  return best;
}

/// Faults for which there is evidence, although undoing them is not enough.
std::vector<Explanation> leads_of(Study& study) {
  study.allow_work(kWorkOfASearch);
  std::vector<Explanation> leads = seam_faults(study);
  const std::size_t agreeing = study.mates().size();
  std::erase_if(leads, [&](const Explanation& seam) {
    return study.count_mended(seam.mend) == 0 && study.mates(seam.mend).size() <= agreeing;
  });
  if (const std::optional<Graft> graft = study.has_reference ? graft_of_missing_data(study) : std::nullopt) {
    if (auto found = misread(study, {&*graft, 1})) leads.push_back(std::move(*found));
  }
  if (tries_edits()) std::ranges::move(promising_edits(study), std::back_inserter(leads));
  return leads;
}

std::vector<Explanation> two_faults(Study& study, std::span<const Explanation> leads) {
  for (const Explanation& lead : leads) {
    Study rest = study;
    rest.adopt(lead.mend);
    if (rest.wrong().empty()) continue;
    Best second = single_fault(rest, kWorkOfASearch / 8);
    if (!second.is_exact()) continue;
    // Values of the reference that are put in after a lead hide whatever it did.
    const Mend& mend = second.explanation->mend;
    if (study.misfit(mend) < kNoFit) return {std::move(*second.explanation)};
    // Among all pairs of edits, some fit any one value.
    const bool is_few = study.wrong().size() < kValuesThatTestAFit && !mend.edits.empty() && !lead.mend.edits.empty();
    if (is_few && !rest.holds_on_other_inputs(mend.edits) &&
        study.mates(lead.mend).size() < study.mates().size() + kStepsThatBearOut)
      continue;
    // A step that stands in the wrong place is best shown where it stands.
    if (has_evidence(second.explanation->finding, "edit", "remove")) return {std::move(*second.explanation), lead};
    return {lead, std::move(*second.explanation)};
  }
  return {};
}

/// The likeliest lead, if undoing it makes several more steps agree with the reference.
std::optional<Explanation> first_of_several(Study& study, std::span<const Explanation> leads) {
  if (leads.empty() || leads.front().mend.edits.empty()) return std::nullopt;
  const std::size_t before = study.mates().size(), after = study.mates(leads.front().mend).size();
  if (after < before + kStepsThatBearOut) return std::nullopt;
  Finding finding = leads.front().finding;
  finding.message += fmt::format("; {}, {} more steps agree with the reference, and another fault remains",
                                 std::exchange(finding.experiment, ""), after - before);
  return Explanation{.finding = std::move(finding)};
}

/// The earliest graft, unless it mends by putting a step wrong that was right, and a later one does not: a second
/// mistake may cancel the first, as a shift that is missing from both sides of a quotient does.
Graft likeliest_graft(Study& study) {
  const std::vector<Graft> grafts = mending_grafts(study);
  const Mates agreeing = study.mates();
  const auto harmless = std::ranges::find_if(grafts, [&](const Graft& graft) {
    if (graft.is_at_root) return false;
    const Mates after = study.mates(graft.mend);
    return std::ranges::all_of(agreeing, [&](const auto& mate) { return after.contains(mate.first); });
  });
  return harmless != grafts.end() ? *harmless : grafts.front();
}

}  // namespace

std::vector<Explanation> explain(Study& study) {
  Best best = single_fault(study, kWorkOfASearch);
  if (best.is_exact()) return {std::move(*best.explanation)};
  const std::vector<Explanation> leads = leads_of(study);
  if (std::vector<Explanation> both = two_faults(study, leads); !both.empty()) return both;
  if (best.explanation) return {std::move(*best.explanation)};
  study.allow_work(kWorkOfASearch);
  if (auto found = first_of_several(study, leads)) return {std::move(*found)};
  if (auto found = passed_over_value(study)) return {std::move(*found)};
  // A number that the reference assigns as its result, such as zero, may mend an earlier place too, but only by chance.
  std::optional<Explanation> found =
      departure(study, study.are_targets_assigned() ? graft_at_root(study) : likeliest_graft(study));
  if (best.loose_fit && (!found || is_guess(found->finding))) found = std::move(best.loose_fit);
  return found ? std::vector{std::move(*found)} : std::vector<Explanation>();
}

}  // namespace tileprobe::cause::logic
