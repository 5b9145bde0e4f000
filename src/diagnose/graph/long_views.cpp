// Views that take more than holds data, because the true length lives elsewhere.
#include <fmt/core.h>

#include <map>
#include <set>

#include "device/graph_launch.h"
#include "diagnose/graph/outline.h"
#include "diagnose/graph/repair.h"
#include "diagnose/graph/view_lengths.h"

namespace tileprobe {
namespace {

using ir::Expr;

constexpr std::string_view kGuessesKey = "guesses";

/// What one guess would have done to its view over a run.
struct Cut {
  ir::Value view = 0;
  Site site = kNoSite;
  const LengthGuess* guess = nullptr;
  std::uint64_t fingerprint = 0;  ///< Of the lengths that it gives.
  bool leaves_data = false;
  bool empties = false;
  std::int64_t taken = 0;  ///< In the first execution that it shortens, and 0 if there is none.
  std::int64_t kept = 0;

  void count(std::int64_t valid, std::int64_t remaining) {
    const std::int64_t length = std::max<std::int64_t>(std::min(remaining, valid), 0);
    fingerprint = fingerprint * 1000003 + static_cast<std::uint64_t>(length) + 1;
    leaves_data |= length > 0;
    empties |= length == 0 && valid > 0;
    if (length >= valid || taken > 0) return;
    taken = valid;
    kept = length;
  }
};
using Cuts = std::vector<Cut>;

/// Works out every guess in one run.
class CutSurvey : public ir::Observer {
 public:
  void executed(ir::Step& step) override {
    if (!step.attributes().has(kGuessesKey)) return;
    const Shape valid = step.integers("valid");
    const Shape remaining = step.integers(kGuessesKey);
    Cuts& own = cuts.at(step.node().results[0]);
    for (std::size_t i = 0; i < own.size(); ++i) own[i].count(valid[own[i].guess->axis], remaining[i]);
  }

  std::map<ir::Value, Cuts> cuts;
};

/// The cuts that would change something, by recipe.
std::vector<Cuts> survey_cuts(const LaunchRecord& record, const GuessedLengths& lengths) {
  CutSurvey survey;
  for (const GuessedView& each : lengths.views) {
    for (const LengthGuess& guess : each.guesses)
      survey.cuts[each.view].push_back({.view = each.view, .guess = &guess});
  }
  if (survey.cuts.empty()) return {};
  const ir::Graph graph = edited(lengths.graph, [&](const ir::Node&, ir::Node& node, ir::Graph&, ir::Block&) {
    if (!node.is("view") || !survey.cuts.contains(node.results[0])) return ir::Block{};
    ir::Exprs guesses;
    for (Cut& cut : survey.cuts.at(node.results[0])) {
      cut.site = node.site;
      guesses.push_back(cut.guess->remaining);
    }
    node.attributes.set(kGuessesKey, std::move(guesses));
    return ir::Block{};
  });
  if (!rerun(record, graph, {.observers = {&survey}})) return {};

  std::map<LengthGuess::Recipe, Cuts> by_recipe;
  for (const auto& [view, cuts] : survey.cuts) {
    for (const Cut& cut : cuts) {
      if (cut.taken > 0 && cut.leaves_data) by_recipe[cut.guess->recipe].push_back(cut);
    }
  }
  std::vector<Cuts> distinct;
  std::set<std::vector<std::tuple<ir::Value, std::size_t, std::uint64_t>>> effects;
  for (auto& [recipe, cuts] : by_recipe) {
    std::vector<std::tuple<ir::Value, std::size_t, std::uint64_t>> effect;
    for (const Cut& cut : cuts) effect.emplace_back(cut.view, cut.guess->axis, cut.fingerprint);
    if (effects.insert(std::move(effect)).second) distinct.push_back(std::move(cuts));
  }
  // A loop that was written for the length has no iteration without data.
  std::ranges::stable_partition(distinct, [](const Cuts& cuts) { return std::ranges::none_of(cuts, &Cut::empties); });
  return distinct;
}

/// Gives a reshape the valid shape that follows from its operand's. Where axes are merged or split, the first of them
/// takes up what is missing.
void pass_valid_shape_on(ir::Node& reshape, ir::Graph& graph, ir::Block& before) {
  const Shape from = graph.type(reshape.operands[0]).shape;
  const Shape to = graph.type(reshape.results[0]).shape;
  ir::Exprs valid(to.begin(), to.end());
  for (std::size_t source = 0, target = 0; target < to.size();) {
    const std::size_t leader = target++;
    if (to[leader] <= 1) continue;
    Expr count = 1;
    std::int64_t inner = 1;
    for (std::int64_t covered = 1; covered != to[leader] * inner;) {
      if (covered > to[leader] * inner) {
        inner *= to.at(target++);
        continue;
      }
      const ir::Value size = append_node(graph, before, "valid_size", {reshape.operands[0]},
                                         {{"axis", Expr(static_cast<std::int64_t>(source))}}, reshape.site);
      count = Expr::make(Expr::Kind::mul, count, Expr::symbol(size));
      covered *= from.at(source++);
    }
    valid[leader] = Expr::make(Expr::Kind::div, count, inner);
  }
  reshape.attributes.set("valid", std::move(valid));
}

ir::Graph with_cuts(const ir::Graph& graph, const Cuts& cuts, const std::vector<Site>& sites) {
  std::set<ir::Value> shortened;
  return edited(graph, [&](const ir::Node&, ir::Node& node, ir::Graph& result, ir::Block& before) {
    if (node.results.empty()) return ir::Block{};
    if (std::ranges::any_of(node.operands, [&](ir::Value operand) { return shortened.contains(operand); })) {
      shortened.insert(node.results.begin(), node.results.end());
      // A slice with an integer index is a view and a reshape, which would make the rest valid again.
      if (node.is("reshape") && !node.attributes.has("valid")) pass_valid_shape_on(node, result, before);
    }
    for (const Cut& cut : cuts) {
      if (cut.view != node.results[0] || std::ranges::count(sites, cut.site) == 0) continue;
      ir::Exprs valid = node.attributes.exprs("valid");
      Expr& length = valid[cut.guess->axis];
      length = Expr::make(Expr::Kind::min, length, Expr::make(Expr::Kind::max, cut.guess->remaining, 0));
      node.attributes.set("valid", std::move(valid));
      shortened.insert(cut.view);
    }
    return ir::Block{};
  });
}

Wording describe_cut(const Cut& cut) {
  const LengthGuess& guess = *cut.guess;
  const std::string source = guess.holder.empty() ? "" : fmt::format(" in `{}`", guess.holder);
  return {.message = fmt::format("a view reaches past the true length{}, and what lies there counts as data", source),
          .label = fmt::format("takes {} elements along axis {} where {} hold data", cut.taken, guess.axis, cut.kept),
          .fix = "give the view a valid_shape with what is left of the length, and pass it on to any reshape",
          .related = {{guess.recipe.source, "has the true length at hand"}}};
}

}  // namespace

std::vector<Repair> cut_views(const LaunchRecord& record) {
  const auto lengths = std::make_shared<const GuessedLengths>(guess_lengths(record));
  std::vector<Repair> repairs;
  for (const Cuts& cuts : survey_cuts(record, *lengths)) {
    std::vector<Site> sites;
    for (const Cut& cut : cuts) {
      if (std::ranges::count(sites, cut.site) == 0) sites.push_back(cut.site);
    }
    repairs.push_back(
        {Cause::padding, std::move(sites),
         [lengths, cuts](const std::vector<Site>& chosen) { return with_cuts(lengths->graph, cuts, chosen); },
         [lengths, cuts](Site site) { return describe_cut(*std::ranges::find(cuts, site, &Cut::site)); },
         "the view's valid shape cut to that length"});
  }
  return repairs;
}

}  // namespace tileprobe
