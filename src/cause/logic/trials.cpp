#include "cause/logic/trials.h"

#include <cmath>
#include <set>

#include "cause/logic/edit_finding.h"
#include "cause/logic/proposals.h"
#include "cause/logic/wording.h"

namespace tileprobe::cause::logic {
namespace {

constexpr double kGainPerMate = 0.3, kLossPerMate = 0.6;
// Misfits within this factor are as good as each other.
constexpr double kLikeMisfit = 3;
constexpr std::size_t kMostRanked = 64, kMostAlternatives = 3, kMostLeads = 6;

struct Trial {
  Proposal proposal;
  double misfit = kNoFit;
  bool is_general = false;  // It holds on other inputs too.
  Mates mates;
};

/// A slip is likeliest where undoing it brings the most steps into agreement, and disturbs none that agreed.
double charge_for(const Edit& edit, const Mates& before, const Mates& after) {
  std::set<StepId> gained;
  double charge = 0;
  for (const auto& [step, mate] : after) gained.insert(mate);
  const std::set<StepId> matched = gained;
  for (const auto& [step, mate] : before) {
    gained.erase(mate);
    const bool is_kept = edit.form == Edit::Form::insert && edit.slot == kResult && edit.step == step;
    // One that merely handed on the value of an earlier step may as well agree with a later one.
    const bool is_disturbed = !after.contains(step) || (after.at(step) != mate && !matched.contains(mate));
    if (!is_kept && is_disturbed) charge += kLossPerMate;
  }
  if (edit.form == Edit::Form::remove && before.contains(edit.step)) charge -= kLossPerMate;
  return charge - kGainPerMate * static_cast<double>(gained.size());
}

/// Whether an edit puts a value that nothing uses in place of an operand.
bool revives_value(const Program& program, const Edit& edit) {
  return edit.form == Edit::Form::operand && edit.partner->slot == kResult &&
         program.is_unused(program.steps[edit.partner->step].event());
}

void rank(Study& study, const Mates& before, std::vector<Trial>& trials) {
  const auto cost = [](const Trial& trial) { return trial.proposal.cost; };
  std::ranges::stable_sort(trials, {}, cost);
  if (trials.size() > kMostRanked) trials.resize(kMostRanked);
  for (Trial& trial : trials) {
    trial.mates = study.mates({{trial.proposal.edit}});
    trial.proposal.cost += charge_for(trial.proposal.edit, before, trial.mates);
  }
  std::ranges::stable_sort(trials, {}, cost);
}

/// Whether several values depend on a constant, and come right with it: compared elements, or a step's results.
bool is_borne_out(Study& study, const Mates& before, const Mates& after) {
  if (study.wrong().size() >= kValuesThatTestAFit) return true;
  return std::ranges::any_of(nodes_by_step(study.samples.front().reference), [&](const auto& entry) {
    const auto has_it = [&](const Mates& mates) {
      return std::ranges::count(mates, entry.first, &Mates::value_type::second) > 0;
    };
    return entry.second.size() >= kValuesThatTestAFit && has_it(after) && !has_it(before);
  });
}

/// The values of the reference that no step of the tested side has yet, sorted.
std::vector<double> unmatched_values(const Sample& sample, const Mates& mates) {
  std::set<StepId> matched;
  for (const auto& [step, mate] : mates) matched.insert(mate);
  std::vector<double> values;
  for (const NodeIndex index : sample.reference.computed) {
    const Node& node = sample.reference.nodes[index];
    if (!matched.contains(node.step) && std::isfinite(node.value) && node.value != 0) values.push_back(node.value);
  }
  std::ranges::sort(values);
  return values;
}

}  // namespace

std::optional<Explanation> mending_edit(Study& study, std::int64_t work) {
  const Mates before = study.mates();
  std::vector<Trial> trials;
  double cheapest_exact = kNoFit;
  const Proposals::Try attempt = [&](const Proposal& proposal) {
    if (proposal.cost > cheapest_exact + 1) return;
    const double misfit = study.misfit({{proposal.edit}});
    if (misfit == kNoFit) return;
    const bool is_general = study.holds_on_other_inputs({&proposal.edit, 1});
    trials.push_back({proposal, misfit, is_general});
    if (misfit == 1 && (is_general || !study.has_other_inputs()))
      cheapest_exact = std::min(cheapest_exact, proposal.cost);
  };
  Proposals proposals(study, before, true);
  // One loss rests on all the inputs, which makes each trial dear. So there each kind of edit gets work of its own.
  const auto renew_work = [&] {
    if (study.wrong().size() < kValuesThatTestAFit && cheapest_exact == kNoFit) study.allow_work(work);
  };
  proposals.changes(attempt);
  renew_work();
  proposals.insertions(attempt);
  renew_work();
  if (cheapest_exact > kRegrouping) proposals.regroupings(attempt);
  // A step may agree with the reference by chance, and hide a fault behind it.
  if (cheapest_exact == kNoFit) proposals.others().changes(attempt);
  if (trials.empty()) return std::nullopt;
  const bool is_general = std::ranges::any_of(trials, &Trial::is_general);
  if (is_general) std::erase_if(trials, [](const Trial& trial) { return !trial.is_general; });
  const double least = std::ranges::min(trials, {}, &Trial::misfit).misfit;
  std::erase_if(trials, [&](const Trial& trial) { return trial.misfit > kLikeMisfit * least; });
  rank(study, before, trials);

  const Trial& best = trials.front();
  Explanation found{{{best.proposal.edit}},
                    finding_for(study, best.proposal.edit, before, best.mates),
                    best.misfit,
                    best.proposal.is_fitted};
  // The other inputs may break a rule that the reference relies on, so they do not speak against an exact fit.
  const bool is_refuted = study.has_other_inputs() && !is_general && (found.is_fitted || best.misfit > 1);
  found.is_loose = (found.is_fitted || is_refuted) && !is_general && !is_borne_out(study, before, best.mates);
  if (found.is_loose && is_refuted) found.finding.evidence.emplace_back("guess", "it does not hold on other inputs");
  const std::size_t most_related = found.finding.related.size() + kMostAlternatives;
  for (const Trial& other : trials) {
    const Finding finding = finding_for(study, other.proposal.edit, before, other.mates);
    const bool is_new = finding.location && finding.location != found.finding.location &&
                        std::ranges::count(found.finding.related, *finding.location, &Related::location) == 0;
    if (is_new && found.finding.related.size() < most_related && other.proposal.cost < best.proposal.cost + 1)
      found.finding.related.push_back({*finding.location, "could be changed instead: " + finding.fix});
  }
  return found;
}

std::vector<Explanation> promising_edits(Study& study) {
  const Mates before = study.mates();
  Sample& pivot = study.samples.front();
  const std::vector<double> sought = unmatched_values(pivot, before);
  std::vector<NodeIndex> probes;
  for (const auto& [step, nodes] : nodes_by_step(pivot.tested)) {
    if (!before.contains(step)) probes.push_back(nodes.back());
  }
  const auto is_hit = [&](NodeIndex probe) {
    const double value = pivot.tested.tried(probe);
    const auto above = std::ranges::lower_bound(sought, value);
    return value != pivot.tested.nodes[probe].value && ((above != sought.end() && study.is_alike(value, *above)) ||
                                                        (above != sought.begin() && study.is_alike(value, above[-1])));
  };
  std::vector<Trial> trials;
  const Proposals::Try attempt = [&](const Proposal& proposal) {
    const Mend mend{{proposal.edit}};
    if (pivot.misfit(pivot.tested.try_out(mend.edits)) == 1) {
      const std::size_t mended = study.count_mended(mend);
      if (mended > 1) trials.push_back({{proposal.edit, proposal.cost - 0.2 * static_cast<double>(mended)}});
    } else if (std::ranges::any_of(probes, is_hit) ? charge_for(proposal.edit, before, study.mates(mend)) < 0
                                                   : revives_value(study.program, proposal.edit) &&
                                                         charge_for(proposal.edit, before, study.mates(mend)) <= 0) {
      trials.push_back({proposal});
    }
  };
  Proposals proposals(study, before, false);
  proposals.changes(attempt);
  proposals.insertions(attempt);
  rank(study, before, trials);

  std::vector<Explanation> leads;
  std::set<Mates> outcomes;
  for (const Trial& trial : trials) {
    if (leads.size() < kMostLeads && outcomes.insert(trial.mates).second)
      leads.push_back({{{trial.proposal.edit}}, finding_for(study, trial.proposal.edit, before, trial.mates)});
  }
  return leads;
}

}  // namespace tileprobe::cause::logic
