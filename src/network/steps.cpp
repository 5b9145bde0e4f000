#include "network/steps.h"

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "base/parallel.h"
#include "formats/wording.h"
#include "network/align.h"

namespace tileprobe::network {
namespace {

std::vector<Operand> operands_of(const Step& step, std::vector<const Entry*> Operator::* role) {
  const auto& own = step.actual->*role;
  const auto partners = step.golden == nullptr
                            ? std::vector<const Entry*>(own.size())
                            : pair_tensors(own, step.golden->*role, step.actual->type() == step.golden->type());
  std::vector<Operand> operands;
  operands.reserve(own.size());
  for (std::size_t i = 0; i < own.size(); ++i) operands.push_back({own[i], partners[i]});
  return operands;
}

std::vector<Step> steps_of(const Operators& actual, const Operators& golden) {
  const std::vector<const Operator*> partners = align(actual, golden);
  std::vector<Step> steps(actual.size());
  parallel_for(std::ssize(steps), [&](std::int64_t i) {
    Step& step = steps[i] = {&actual[i], partners[i]};
    step.inputs = operands_of(step, &Operator::inputs);
    step.outputs = operands_of(step, &Operator::outputs);
  });
  return steps;
}

void for_each_operand(std::vector<Step>& steps, const auto& visit) {
  for (Step& step : steps) {
    for (Operand& operand : step.inputs) visit(operand);
    for (Operand& operand : step.outputs) visit(operand);
  }
}

void add_peers(const Operators& peer, Course& course) {
  std::vector<Step> steps = steps_of(peer, *course.golden);
  std::unordered_map<const Entry*, const Entry*> by_golden;
  for_each_operand(steps, [&](const Operand& operand) { by_golden[operand.golden] = operand.actual; });
  by_golden.erase(nullptr);
  for_each_operand(course.steps, [&](Operand& operand) { operand.peer = by_golden[operand.golden]; });
}

}  // namespace

std::vector<Obstacle> Step::measure(const CompareOptions& options) {
  std::vector<Obstacle> obstacles;
  gaps.clear();
  for (const Operand& operand : inputs) gaps.push_back(network::measure(operand, options, obstacles));
  for (const Operand& operand : outputs) gaps.push_back(network::measure(operand, options, obstacles));
  return obstacles;
}

Network::Network(const std::string& actual, const std::string& golden, const CompareOptions& options) {
  open(actual_, actual);
  open(golden_, golden);
  if (options.peer) open(peer_, *options.peer);
  const std::vector<const Part*> partners = pair_parts(actual_);
  const std::vector<const Part*> peers = options.peer ? pair_parts(peer_) : std::vector<const Part*>();
  for (std::size_t i = 0; i < partners.size(); ++i) {
    if (partners[i] == nullptr) continue;
    const Part& part = actual_.parts[i];
    courses.push_back({part.name, &partners[i]->operators, steps_of(part.operators, partners[i]->operators)});
    if (const auto peer = std::ranges::find(peers, partners[i]); peer != peers.end())
      add_peers(peer_.parts[peer - peers.begin()].operators, courses.back());
  }
}

void Network::open(Dump& dump, const std::string& root) {
  dump.root = root;
  dump.catalog = dumps::open_catalog(root);
  dump.parts = parts_of(dump.catalog, root);
  for (const dumps::Skipped& skipped : dump.catalog.skipped) obstacles.push_back({"unreadable", skipped.sentence()});
  if (!dump.parts.empty()) return;
  if (!dump.catalog.skipped.empty()) refuse("{}", dump.catalog.skipped[0].sentence());
  refuse("there is no operator with a tensor in {}", formats::printable(root));
}

/// By name. Where no name is shared, as with other devices or process ids, by order.
std::vector<const Part*> Network::pair_parts(const Dump& dump) {
  const std::vector<Part>& goldens = golden_.parts;
  std::vector<const Part*> partners;
  for (const Part& part : dump.parts) {
    const auto found = std::ranges::find(goldens, part.name, &Part::name);
    partners.push_back(found == goldens.end() ? nullptr : &*found);
  }
  if (partners.size() == goldens.size() && std::ranges::count(partners, nullptr) == std::ssize(partners))
    std::ranges::transform(goldens, partners.begin(), [](const Part& part) { return &part; });
  const auto report = [&](const Part& part, const Dump& own, const Dump& other) {
    obstacles.push_back(
        {"unpaired", formats::printable(fmt::format("the operators of `{}` in {} have no partners in {}",
                                                    part.name.empty() ? "." : part.name, own.root, other.root))});
  };
  for (std::size_t i = 0; i < partners.size(); ++i) {
    if (partners[i] == nullptr) report(dump.parts[i], dump, golden_);
  }
  for (const Part& part : goldens) {
    if (std::ranges::count(partners, &part) == 0) report(part, golden_, dump);
  }
  return partners;
}

}  // namespace tileprobe::network
