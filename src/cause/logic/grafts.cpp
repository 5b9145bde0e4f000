#include "cause/logic/grafts.h"

#include <cmath>
#include <set>

namespace tileprobe::cause::logic {
namespace {

constexpr std::size_t kWitnessSamples = 8;
constexpr std::size_t kMostCombinations = 256;

/// A place in a program where values pass: out of a load, out of a step, or into one.
struct Port {
  enum class Form : std::uint8_t { load, result, operand, distinct_operand };

  Form form;
  StepId step;
  int slot = 0;

  auto operator<=>(const Port&) const = default;
};

/// The uses behind each value that passes a port, in the order of the values.
using Passage = std::vector<std::vector<UseIndex>>;

std::map<Port, Passage> passages_of(const Program& program, const Slice& slice, bool is_reference) {
  std::map<Port, std::vector<std::pair<Id, UseIndex>>> keyed;
  std::map<Port, std::set<NodeIndex>> met;
  const auto add_load = [&](UseIndex index) {
    const Use& use = slice.uses[index];
    const Id read = use.load != kUnknown ? use.load : use.argument;
    if (read != kUnknown)
      keyed[{Port::Form::load, program.step_of(program.tape.event_of(read))}].emplace_back(read, index);
  };
  add_load(Slice::kRoot);
  if (is_reference) keyed[{Port::Form::result, kNoStep}].emplace_back(0, Slice::kRoot);
  Id order = 0;
  for (const NodeIndex user : slice.computed) {
    const Node& node = slice.nodes[user];
    for (UseIndex use = node.first_use; use < node.first_use + node.use_count; ++use) {
      const Node& used = slice.used(use);
      const Port distinct{Port::Form::distinct_operand, node.step, slice.slot_of(use)};
      keyed[{Port::Form::operand, node.step, distinct.slot}].emplace_back(++order, use);
      if (is_reference && met[distinct].insert(slice.uses[use].node).second) keyed[distinct].emplace_back(order, use);
      if (!used.is_leaf() && used.step != node.step) keyed[{Port::Form::result, used.step}].emplace_back(used.id, use);
      if (!is_reference) add_load(use);
    }
  }
  std::map<Port, Passage> passages;
  for (auto& [port, uses] : keyed) {
    std::ranges::sort(uses);
    Passage& passage = passages[port];
    for (std::size_t i = 0; i < uses.size(); ++i) {
      if (i == 0 || uses[i].first != uses[i - 1].first) passage.emplace_back();
      passage.back().push_back(uses[i].second);
    }
  }
  return passages;
}

using Nodes = std::vector<NodeIndex>;

/// What one wrong sample offers to graft on, and to graft.
struct Stock {
  Sample* sample;
  std::map<Port, Passage> ports;
  std::map<Port, Nodes> scions;

  Stock(const Program& program, Sample& of) : sample(&of), ports(passages_of(program, of.tested, false)) {
    for (const auto& [port, passage] : passages_of(program, of.reference, true)) {
      for (const std::vector<UseIndex>& uses : passage) scions[port].push_back(of.reference.uses[uses.front()].node);
    }
  }

  [[nodiscard]] std::vector<Nodes> scions_of_size(std::size_t size) const {
    std::vector<Nodes> found;
    for (const auto& [port, nodes] : scions) {
      if (nodes.size() == size && std::ranges::count(found, nodes) == 0) found.push_back(nodes);
    }
    return found;
  }

  /// `kNoNode` leaves a value as it is.
  void graft(const Study& study, const Passage& passage, const Nodes& scion, std::vector<Swap>& swaps) const {
    for (std::size_t i = 0; i < passage.size(); ++i) {
      if (scion[i] == kNoNode) continue;
      const Node &wanted = sample->reference.nodes[scion[i]], &taken = sample->tested.used(passage[i].front());
      if (wanted.value == taken.value || (!wanted.is_data() && study.is_alike(taken.value, wanted.value))) continue;
      for (const UseIndex use : passage[i]) swaps.push_back({use, wanted.value, wanted.id, scion[i]});
    }
  }

  [[nodiscard]] double misfit(std::span<const Swap> swaps) const {
    return swaps.empty() ? kNoFit : sample->misfit(sample->tested.try_out({}, swaps));
  }
};

std::vector<Stock> stocks_of(Study& study) {
  std::vector<Stock> stocks;
  for (Sample& sample : study.wrong()) stocks.emplace_back(study.program, sample);
  return stocks;
}

/// For a load that reads data which the reference does not: what it may have been meant to read, the likeliest first.
std::vector<Nodes> replacements_for(const Program& program, const Stock& stock, const Passage& passage) {
  const Slice &tested = stock.sample->tested, &reference = stock.sample->reference;
  std::vector<std::size_t> strays;
  for (std::size_t i = 0; i < passage.size(); ++i) {
    const Node& taken = tested.used(passage[i].front());
    if (taken.is_data() && reference.find(taken.id) == kNoNode) strays.push_back(i);
  }
  if (strays.empty()) return {};
  const Id argument = tested.uses[passage[strays.front()].front()].argument;
  std::map<const Event*, bool> is_of_tensor;
  const auto lies_in_tensor = [&](const Node& node) {
    const auto [entry, is_new] = is_of_tensor.try_emplace(node.event);
    if (is_new)
      entry->second = argument != kUnknown && program.alias_in(program.tape.event_of(argument), node.id) != kUnknown;
    return entry->second;
  };
  const auto is_missing = [&](NodeIndex index) {
    const Node& node = reference.nodes[index];
    return node.is_data() && !tested.needs(node.id) && lies_in_tensor(node);
  };
  std::vector<Nodes> all = stock.scions_of_size(passage.size()), found;
  std::ranges::copy_if(all, std::back_inserter(found),
                       [&](const Nodes& nodes) { return std::ranges::any_of(nodes, is_missing); });
  Nodes missing;
  for (NodeIndex index = 0; index < std::ssize(reference.nodes); ++index) {
    if (is_missing(index)) missing.push_back(index);
  }
  std::ranges::sort(missing, {}, [&](NodeIndex index) { return reference.nodes[index].id; });
  // Two loads may share a row between them.
  for (std::size_t first = 0; first + strays.size() <= missing.size() && missing.size() <= 4 * strays.size();
       first += strays.size()) {
    Nodes& nodes = found.emplace_back(passage.size(), kNoNode);
    for (std::size_t i = 0; i < strays.size(); ++i) nodes[strays[i]] = missing[first + i];
  }
  if (!missing.empty()) return found;
  // The reference may have made a table of its own.
  all.emplace(all.begin(), passage.size(), kNoNode);
  return all;
}

/// Loads that share a wrong offset come right only together.
Graft graft_on_stray_loads(Study& study, const std::vector<Stock>& stocks, bool must_mend) {
  Graft graft{.is_at_load = true};
  for (const Stock& stock : stocks) {
    std::vector<std::pair<const Passage*, std::vector<Nodes>>> loads;
    std::size_t combinations = 1;
    for (const auto& [port, passage] : stock.ports) {
      if (port.form != Port::Form::load) continue;
      std::vector<Nodes> replacements = replacements_for(study.program, stock, passage);
      if (replacements.empty()) continue;
      combinations = std::min(combinations * replacements.size(), must_mend ? kMostCombinations : 1);
      loads.emplace_back(&passage, std::move(replacements));
    }
    double least = kNoFit;
    for (std::size_t combination = 0; combination < combinations && least > 1; ++combination) {
      std::vector<Swap> swaps;
      std::size_t rest = combination, changed = 0;
      for (const auto& [passage, replacements] : loads) {
        const std::size_t before = swaps.size();
        stock.graft(study, *passage, replacements[rest % replacements.size()], swaps);
        rest /= replacements.size();
        changed += swaps.size() > before ? 1 : 0;
      }
      const double misfit = must_mend ? stock.misfit(swaps) : 1;
      if (misfit >= least || swaps.empty()) continue;
      least = misfit;
      graft.loads = std::max(graft.loads, changed);
      graft.mend.swaps[stock.sample->position] = std::move(swaps);
    }
    if (must_mend && least == kNoFit) return {};
  }
  graft.misfit = study.misfit(graft.mend);
  return graft;
}

/// A result that takes few values, such as a flag, can be put right by chance. So one place of the reference must
/// serve for many samples.
Graft graft_on(Study& study, const std::vector<Stock>& stocks, const Port& port) {
  Graft graft{.is_at_load = port.form == Port::Form::load};
  std::map<Port, std::size_t> successes;
  std::optional<Port> favourite;
  for (const Stock& stock : stocks) {
    const auto passage = stock.ports.find(port);
    if (passage == stock.ports.end()) return {};
    double least = kNoFit;
    std::optional<Port> chosen;
    std::set<Nodes> tried;
    const auto attempt = [&](const Port& from, const Nodes& nodes) {
      if (least == 1 || nodes.size() != passage->second.size() || !tried.insert(nodes).second) return;
      std::vector<Swap> swaps;
      stock.graft(study, passage->second, nodes, swaps);
      if (const double misfit = stock.misfit(swaps); misfit < least) {
        least = misfit;
        chosen = from;
        graft.mend.swaps[stock.sample->position] = std::move(swaps);
      }
    };
    if (favourite && stock.scions.contains(*favourite)) attempt(*favourite, stock.scions.at(*favourite));
    for (const auto& [from, nodes] : stock.scions) attempt(from, nodes);
    if (!chosen || !study.may_go_on()) return {};
    favourite = chosen;
    ++successes[*chosen];
  }
  if (successes.size() <= 2 + stocks.size() / 4) graft.misfit = study.misfit(graft.mend);
  return graft;
}

}  // namespace

bool Witness::is_telling() const {
  const auto is_that_number = [&](const Node& node) { return is_number(*node.event) && node.value == swap.value; };
  return wanted().is_data() || (swap.value != 0 && std::ranges::none_of(sample->reference.nodes, is_that_number));
}

Graft graft_at_root(Study& study) {
  Graft graft{.misfit = 1, .is_at_root = true};
  for (const Sample& sample : study.wrong()) {
    const NodeIndex root = sample.reference.uses[Slice::kRoot].node;
    graft.mend.swaps[sample.position] = {{Slice::kRoot, sample.target, sample.reference.nodes[root].id, root}};
  }
  return graft;
}

std::vector<Graft> mending_grafts(Study& study) {
  const std::vector<Stock> stocks = stocks_of(study);
  std::vector<Graft> grafts;
  if (study.has_reference) {
    grafts.push_back(graft_on_stray_loads(study, stocks, true));
    // What comes out of a step lies after what goes into it.
    std::map<std::tuple<Id, bool, Port>, Port> in_order;
    const Slice& slice = stocks.front().sample->tested;
    for (const auto& [port, passage] : stocks.front().ports) {
      const Use& use = slice.uses[passage.back().front()];
      const bool is_result = port.form == Port::Form::result;
      const Id time = port.form == Port::Form::load ? 0 : slice.nodes[is_result ? use.node : use.user].id;
      in_order.emplace(std::tuple(time, is_result, port), port);
    }
    for (const auto& [time, port] : in_order) grafts.push_back(graft_on(study, stocks, port));
  }
  double least = kNoFit;
  for (const Graft& graft : grafts) least = std::min(least, graft.misfit);
  std::erase_if(grafts, [&](const Graft& graft) { return graft.misfit == kNoFit || graft.misfit > 100 * least; });
  grafts.push_back(graft_at_root(study));
  return grafts;
}

std::optional<Graft> graft_of_missing_data(Study& study) {
  Graft graft = graft_on_stray_loads(study, stocks_of(study), false);
  return graft.mend.swaps.empty() ? std::nullopt : std::optional(std::move(graft));
}

std::vector<Witness> witnesses_of(Study& study, const Graft& graft) {
  std::vector<Witness> witnesses;
  for (Sample& sample : study.wrong().first(std::min(kWitnessSamples, study.wrong().size()))) {
    const std::span<const Swap> swaps = graft.mend.swaps_for(sample);
    if (!swaps.empty()) witnesses.push_back({&sample, swaps.front()});
    if (swaps.size() > 1) witnesses.push_back({&sample, swaps.back()});
  }
  return witnesses;
}

}  // namespace tileprobe::cause::logic
