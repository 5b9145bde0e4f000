#include "cause/logic/arguments.h"

#include <set>

#include "cause/logic/wording.h"

namespace tileprobe::cause::logic {
namespace {

/// For each argument that the wrong samples read, an event that reads it.
std::map<Id, const Event*> readers_of_arguments(Study& study) {
  const flow::Tape& tape = study.program.tape;
  std::map<Id, const Event*> readers;
  for (const Sample& sample : study.wrong()) {
    for (UseIndex index = 0; index < sample.tested.own_uses(); ++index) {
      const Use& use = sample.tested.uses[index];
      if (use.argument == kUnknown || (use.load == kUnknown && use.user == kNoNode)) continue;
      readers.try_emplace(tape.event_of(use.argument).first,
                          use.load != kUnknown ? &tape.event_of(use.load) : sample.tested.nodes[use.user].event);
    }
  }
  return readers;
}

/// Has each read of one argument take the same place of another, or else zero.
void redirect(Study& study, const Event& from, const Event* to, Mend& mend) {
  for (Sample& sample : study.samples) {
    for (UseIndex use = 0; use < sample.tested.own_uses(); ++use) {
      const Id argument = sample.tested.uses[use].argument;
      if (!from.ids().contains(argument) || sample.tested.uses[use].user == kNoNode) continue;
      const NodeIndex other = to != nullptr ? sample.tested.add(to->first + argument - from.first) : kNoNode;
      mend.swaps[sample.position].push_back({use, other != kNoNode ? sample.tested.nodes[other].value : 0});
    }
  }
}

bool is_read_by_reference(Study& study, const Event& argument) {
  return std::ranges::any_of(study.wrong(), [&](const Sample& sample) {
    return std::ranges::any_of(sample.tested.uses, [&](const Use& use) {
      const Node& node = sample.tested.nodes[use.node];
      return argument.ids().contains(use.argument) && node.is_data() && sample.reference.find(node.id) != kNoNode;
    });
  });
}

/// Whether it comes from an earlier launch of the same line.
bool is_left_by_launch(const Program& program, const Event& argument) {
  const Id origin = program.origin_of(argument.first);
  if (origin == kUnknown) return false;
  const Event& maker = program.tape.event_of(origin);
  const std::vector<const Event*> earlier = program.tensors_of(maker.place.launch, Role::argument);
  return maker.place.launch != argument.place.launch && std::ranges::any_of(earlier, [&](const Event* other) {
           return program.step_of(*other) == program.step_of(argument);
         });
}

/// The reference's side of an element, with the swaps that give it what the launches found in place of what they left.
std::vector<Swap> before_launch(const Program& program, Slice& reference, const Event*& reader, const Event*& result) {
  std::vector<Swap> swaps;
  for (UseIndex use = 1; use < reference.own_uses(); ++use) {
    const Event& user = *reference.nodes[reference.uses[use].user].event;
    if (user.is_in_kernel() || reference.used(use).is_leaf() || !reference.used(use).event->is_in_kernel()) continue;
    for (const Hop& hop : reference.hops_of(use)) {
      const Event* argument = hop.event->role == Role::result ? program.counterpart(*hop.event) : nullptr;
      const NodeIndex old = argument != nullptr ? reference.add(argument->first + hop.position) : kNoNode;
      if (old == kNoNode) continue;
      swaps.push_back({use, reference.nodes[old].value});
      reader = reader == nullptr || user.first < reader->first ? &user : reader;
      result = hop.event;
      break;
    }
  }
  return swaps;
}

}  // namespace

std::optional<Explanation> stale_state(Study& study) {
  const Program& program = study.program;
  for (const auto& [first, reader] : readers_of_arguments(study)) {
    const Event& argument = program.tape.event_of(first);
    const bool is_state = program.counterpart(argument) != nullptr || is_left_by_launch(program, argument);
    if (!is_state || is_read_by_reference(study, argument)) continue;
    Explanation found{.finding = finding_at(program, *reader, Cause::stale_state)};
    redirect(study, argument, nullptr, found.mend);
    if ((found.misfit = study.misfit(found.mend)) == kNoFit) continue;
    const std::string name = tensor_name(argument);
    found.finding.message = fmt::format("the result depends on what `{}` held before the launch", name);
    found.finding.label = fmt::format("takes in the old content of `{}`", name);
    found.finding.fix = fmt::format("clear `{}` before each launch, or have the kernel start from zero", name);
    found.finding.experiment = fmt::format("with `{}` cleared", name);
    found.finding.evidence = {{"tensor", name}};
    relate_to(found.finding, program, argument, fmt::format("passes `{}` as it was left", name));
    return found;
  }
  return std::nullopt;
}

std::optional<Explanation> mistaken_tensor(Study& study) {
  const Program& program = study.program;
  for (const auto& [first, reader] : readers_of_arguments(study)) {
    const Event& used = program.tape.event_of(first);
    for (const Event* wanted : program.tensors_of(used.place.launch, Role::argument)) {
      if (wanted == &used || wanted->count != used.count || !study.may_go_on()) continue;
      const std::string one = tensor_name(used), other = tensor_name(*wanted);
      Explanation found;
      redirect(study, used, wanted, found.mend);
      if ((found.misfit = study.misfit(found.mend)) < kNoFit) {
        found.finding = finding_at(program, *reader, Cause::formula);
        found.finding.message =
            fmt::format("{} reads `{}` where `{}` is wanted", call_of(program, *reader), one, other);
        found.finding.label = fmt::format("reads `{}`", one);
        found.finding.fix = fmt::format("read `{}`", other);
        found.finding.experiment = fmt::format("with `{}` read here", other);
        found.finding.evidence = {{"edit", "operand"}, {"used", one}, {"wanted", other}};
        relate_to(found.finding, program, used, "passes both");
        return found;
      }
      redirect(study, *wanted, &used, found.mend);
      if ((found.misfit = study.misfit(found.mend)) == kNoFit) continue;
      found.finding = finding_at(program, used, Cause::argument_mismatch);
      found.finding.message = fmt::format("the tensors for `{}` and `{}` are passed the wrong way round", one, other);
      found.finding.label = fmt::format("passes as `{}` what the reference takes for `{}`", one, other);
      found.finding.fix = "swap the two arguments";
      found.finding.experiment = "with them swapped";
      found.finding.evidence = {{"edit", "swap"}, {"used", one}, {"wanted", other}};
      return found;
    }
  }
  return std::nullopt;
}

std::optional<Explanation> foreign_tensor(Study& study, const Graft& graft) {
  const Program& program = study.program;
  const std::vector<Witness> witnesses = witnesses_of(study, graft);
  if (!graft.is_at_load || witnesses.empty()) return std::nullopt;
  for (const Witness& witness : witnesses) {
    const std::vector<Id> data = witness.sample->reference.data_behind(witness.swap.wanted);
    const auto is_given = [&](Id id) { return program.is_input(program.tape.event_of(id)); };
    const auto is_of_that_tensor = [&](const Node& node) { return node.event == witness.taken().event; };
    if (witness.sample->tested.uses[witness.swap.use].argument == kUnknown || !witness.taken().is_data() ||
        data.empty() || std::ranges::any_of(data, is_given) || witness.taken().event->role == Role::garbage ||
        std::ranges::any_of(witness.sample->reference.nodes, is_of_that_tensor))
      return std::nullopt;
  }
  const Witness& witness = witnesses.front();
  const Event& tensor = program.tape.event_of(witness.sample->tested.uses[witness.swap.use].argument);
  const Event& wanted = *witness.wanted().event;
  const bool is_made_later =
      witness.wanted().is_leaf() && wanted.first > tensor.first && wanted.place.site != tensor.place.site;
  Finding finding = finding_at(program, is_made_later ? wanted : tensor,
                               is_made_later ? Cause::wrong_golden : Cause::argument_mismatch);
  const std::string name = tensor_name(tensor);
  finding.message = is_made_later
                        ? fmt::format("the reference takes other data for `{}` than the kernel was given", name)
                        : fmt::format("`{}`, read as {}, does not hold what the reference takes for it", name,
                                      tileprobe::name(tensor.recipe.dtype));
  finding.label = is_made_later ? "makes new data after the launch"
                                : fmt::format("passes {} where the reference has {}", number(witness.taken().value),
                                              number(witness.swap.value));
  finding.fix = "give both the same data, in the type that the kernel reads";
  finding.experiment = "with the same data on both sides";
  relate_to(finding, program, tensor, fmt::format("passes `{}`", name));
  relate_to(finding, program, wanted, "makes the data that the reference takes");
  return Explanation{graft.mend, std::move(finding), graft.misfit};
}

std::optional<Explanation> mistaken_reference(Study& study) {
  const Program& program = study.program;
  const Event *reader = nullptr, *result = nullptr;
  Explanation found{.misfit = 1};
  for (Sample& sample : study.wrong()) {
    const double value = sample.reference.try_out({}, before_launch(program, sample.reference, reader, result));
    if (reader == nullptr || sample.misfit(sample.target + value - sample.tested.value()) == kNoFit)
      return std::nullopt;
  }
  const std::string name = tensor_name(*result);
  found.finding = finding_at(program, *reader, Cause::wrong_golden);
  found.finding.message = fmt::format("the reference reads `{}` after the launch has overwritten it", name);
  found.finding.label = "reads the kernel's output, not its input";
  found.finding.fix = fmt::format("compute the reference before the launch, or from a copy of `{}`", name);
  found.finding.experiment = fmt::format("with the reference given `{}` as the launch found it", name);
  relate_to(found.finding, program, *result, fmt::format("overwrites `{}`", name));
  return found;
}

}  // namespace tileprobe::cause::logic
