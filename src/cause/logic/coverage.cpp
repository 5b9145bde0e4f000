#include "cause/logic/coverage.h"

#include <cmath>
#include <set>

#include "cause/logic/axes.h"
#include "cause/logic/loops.h"
#include "cause/logic/wording.h"

namespace tileprobe::cause::logic {
namespace {

using Data = std::vector<Id>;

/// The elements of `live` that `all` lacks, in tensors of which it has others.
Data strays_among(const Program& program, const Data& live, const Data& all) {
  Data strays;
  std::ranges::set_difference(live, all, std::back_inserter(strays));
  std::erase_if(strays, [&](Id id) {
    const Event& event = program.tape.event_of(id);
    const auto other = std::ranges::lower_bound(all, event.first);
    return event.role != Role::garbage && (other == all.end() || !event.ids().contains(*other));
  });
  return strays;
}

bool has_opaque_step(const Slice& slice) {
  return std::ranges::any_of(slice.computed, [&](NodeIndex index) {
    const Event& event = *slice.nodes[index].event;
    return event.recipe.kind == Kind::opaque && event.kept > 1;
  });
}

/// The uses from a leaf up to the witness.
std::vector<UseIndex> path_from(const Witness& witness, Id leaf) {
  const Slice& slice = witness.sample->tested;
  const std::vector<UseIndex> reached = slice.reached_from(witness.swap.use);
  std::vector<UseIndex> path{reached[slice.find(leaf)]};
  while (path.back() != witness.swap.use) path.push_back(reached[slice.uses[path.back()].user]);
  return path;
}

/// What becomes of an element in some execution of a hop's step, the hop's own first.
Id passed_through(const Program& program, const Hop& hop, Id id) {
  const auto result_in = [&](const Event& event) {
    if (event.first < id || event.place.launch != hop.event->place.launch) return kUnknown;
    for (std::size_t slot = 0; slot < event.operands.size(); ++slot) {
      const std::optional<std::int64_t> position = position_in(event.operands[slot], id);
      if (!position) continue;
      const std::int64_t line = *position / event.length;
      if (event.recipe.kind != Kind::dot) return event.first + line * event.kept;
      return event.first + (slot == 0 ? line * event.columns
                                      : line / event.columns * event.rows * event.columns + line % event.columns);
    }
    return kUnknown;
  };
  Id result = result_in(*hop.event);
  for (const Event* event : program.steps[program.step_of(*hop.event)].executions) {
    if (result == kUnknown) result = result_in(*event);
  }
  return result;
}

std::string name_in(const Program& program, const Use& use, Id id) {
  const Event* tensor = use.argument != kUnknown ? &program.tape.event_of(use.argument) : nullptr;
  const Id alias = tensor != nullptr ? program.alias_in(*tensor, id) : kUnknown;
  return alias != kUnknown ? element_of(*tensor, alias) : "an element";
}

Finding dropped_result(const Program& program, const Event& maker, const Event& taker) {
  Finding finding = finding_at(program, maker, Cause::formula);
  finding.message = fmt::format("each pass of {} replaces the result of the one before", call_of(program, maker));
  finding.label = "gives a result of which only the last is used";
  finding.fix = "combine it with the result so far";
  relate_to(finding, program, taker, "takes only the last");
  return finding;
}

/// Whether a step takes just one of the many results of an elementwise op, as it would take their sum.
bool takes_one_of_many(const Hop& hop, const Event& maker) {
  const std::vector<flow::Run>& runs = hop.operand().runs();
  return maker.is_in_kernel() && maker.recipe.kind == Kind::map && maker.count > 1 && hop.from == maker.first &&
         runs.size() == 1 && (runs[0].step == 0 || runs[0].count == 1) && hop.event->recipe.kind != Kind::reduce;
}

Finding missing_reduction(const Program& program, const Event& maker, const Event& taker) {
  Finding finding = finding_at(program, maker, Cause::formula);
  finding.message = fmt::format("a reduction is left out after {}", call_of(program, maker));
  finding.label = fmt::format("gives {} values, of which only the first is used", maker.count);
  finding.fix = "combine them first, as the reference does";
  relate_to(finding, program, taker, "takes only the first");
  return finding;
}

/// The step on a path that combines each pass of a loop with the result so far, or null.
const Event* accumulation_on(const Slice& slice, std::span<const UseIndex> path) {
  for (const UseIndex use : path.first(path.size() - 1)) {
    const Node& user = slice.nodes[slice.uses[use].user];
    const Op op = user.event->recipe.op;
    if (user.event->recipe.kind != Kind::map || (op != Op::add && op != Op::max && op != Op::min && op != Op::mul_add))
      continue;
    const auto passes =
        std::ranges::count(slice.computed, user.step, [&](NodeIndex node) { return slice.nodes[node].step; });
    const auto is_start = [&](const Use& other) {
      const Node& node = slice.nodes[other.node];
      return is_number(*node.event) && (op == Op::add ? node.value == 0 : std::abs(node.value) > 1e4);
    };
    const auto is_carried = [&](const Use& other) {
      const Node& node = slice.nodes[other.node];
      return node.step == user.step ||
             (passes > 1 && std::ranges::count(std::span(slice.uses).subspan(node.first_use, node.use_count), user.step,
                                               [&](const Use& far) { return slice.nodes[far.node].step; }) > 0);
    };
    const auto operands = std::span(slice.uses).subspan(user.first_use, user.use_count);
    if (std::ranges::any_of(operands, is_carried) || std::ranges::any_of(operands, is_start)) return user.event;
  }
  return nullptr;
}

/// Where whole passes are missing or too many, it is the loop's bound that is wrong.
void move_to_loop(Finding& finding, const Program& program, const Event& accumulation, std::string label) {
  const std::optional<Location> loop = loop_around(program, accumulation);
  if (!loop || !finding.location) return;
  finding.related.insert(finding.related.begin(), {*std::exchange(finding.location, loop), finding.label});
  finding.label = std::move(label);
  finding.callers.clear();
}

/// Whether a load took as much each time as it ever does, and so stopped only with its loop.
bool takes_whole_tiles(const Program& program, const Slice& slice, const Event& load) {
  const auto row_of = [](const Event* event) { return event->operands[0].runs().front().count; };
  std::vector<const Event*> executions = program.steps[program.step_of(load)].executions;
  std::set<const Event*> own;
  for (const Use& use : std::span(slice.uses).first(slice.own_uses())) {
    if (use.load != kUnknown && program.step_of(program.tape.event_of(use.load)) == program.step_of(load))
      own.insert(&program.tape.event_of(use.load));
  }
  if (own.size() > 1) executions.assign(own.begin(), own.end());
  return load.role == Role::load && std::ranges::all_of(executions, [&](const Event* other) {
           return other->count == load.count ||
                  (other->operands[0].runs().size() > 1 && row_of(other) == row_of(&load));
         });
}

/// Whether a load goes back and forth by uneven steps, as it does through a table of pages.
bool jumps_about(const Program& program, const Event& load) {
  std::set<Id> steps;
  const Event* last = nullptr;
  for (const Event* each : program.steps[program.step_of(load)].executions) {
    if (last != nullptr && last->place.launch == each->place.launch && last->place.core == each->place.core)
      steps.insert(each->operands[0].at(0) - last->operands[0].at(0));
    last = each;
  }
  return steps.size() > 2 && *steps.begin() < 0;
}

/// A load that fetches some elements twice for one result is not too short: it goes to the wrong place.
std::optional<Finding> overlapping_loads(const Program& program, const Slice& slice, const Event& input) {
  std::map<std::pair<StepId, Id>, Id> first_load;
  for (const Use& use : std::span(slice.uses).first(slice.own_uses())) {
    if (use.load == kUnknown || slice.nodes[use.node].event != &input) continue;
    const Event& load = program.tape.event_of(use.load);
    const Id earlier =
        first_load.try_emplace({program.step_of(load), slice.nodes[use.node].id}, use.load).first->second;
    if (load.ids().contains(earlier) || program.tape.event_of(earlier).place.launch != load.place.launch) continue;
    const Event& tensor = program.tape.event_of(use.argument != kUnknown ? use.argument : use.load);
    Finding finding = finding_at(program, load, Cause::wrong_offset);
    finding.message = fmt::format("{} reads some elements of `{}` several times, and others never",
                                  call_of(program, load), tensor_name(tensor));
    finding.label = fmt::format("reads {} again", name_in(program, use, slice.nodes[use.node].id));
    finding.fix = "make the offset advance by as much as is read, from tile to tile and from core to core";
    finding.evidence = {{"tensor", tensor_name(tensor)}};
    return finding;
  }
  return std::nullopt;
}

/// Whether several executions of a load fetch one element, as they do where the windows of results overlap.
bool is_loaded_again(const Program& program, const Use& read) {
  if (read.load == kUnknown) return false;
  const Event& load = program.tape.event_of(read.load);
  const Id element = load.operands[0].at(read.load - load.first);
  return std::ranges::any_of(program.steps[program.step_of(load)].executions, [&](const Event* other) {
    return other != &load && position_in(other->operands[0], element).has_value();
  });
}

/// Whether a load fetches an element in one of the executions that a slice takes data from.
bool is_loaded_for(const Program& program, const Slice& slice, StepId step, Id element) {
  std::set<const Event*> loads;
  for (const Use& use : std::span(slice.uses).first(slice.own_uses())) {
    if (use.load != kUnknown) loads.insert(&program.tape.event_of(use.load));
  }
  return std::ranges::any_of(loads, [&](const Event* load) {
    return program.step_of(*load) == step && position_in(load->operands[0], element).has_value();
  });
}

/// Where a missing element is loaded for other results, following it would lead to those.
std::optional<Finding> short_window(const Program& program, const Slice& slice, std::span<const UseIndex> path,
                                    Id lost) {
  const Use& read = slice.uses[path.front()];
  const Event* accumulation = accumulation_on(slice, path);
  if (accumulation == nullptr || !is_loaded_again(program, read)) return std::nullopt;
  const Event &load = program.tape.event_of(read.load), &tensor = program.tape.event_of(read.argument);
  const std::vector<const Event*>& loads = program.steps[program.step_of(load)].executions;
  if (is_loaded_for(program, slice, program.step_of(load), lost) ||
      std::ranges::none_of(loads, [&](const Event* each) { return position_in(each->operands[0], lost).has_value(); }))
    return std::nullopt;
  Finding finding = finding_at(program, *accumulation, Cause::wrong_length);
  finding.message = fmt::format("{} runs too few times for one result, and leaves out elements of `{}`",
                                call_of(program, *accumulation), tensor_name(tensor));
  finding.label = fmt::format("never takes in {}", element_of(tensor, lost));
  finding.fix = "check the bounds of the loops around it";
  if (const std::optional<Location> loop = loop_around(program, *accumulation))
    finding.related.push_back({*loop, "repeats it"});
  relate_to(finding, program, load, "reads that element only for other results");
  return finding;
}

/// It follows a missing element along the way that its nearest neighbour took, to the step that leaves it behind.
std::optional<Finding> too_few(const Program& program, const Witness& witness, const Data& taken, const Data& missing) {
  const Slice& slice = witness.sample->tested;
  const Id lost = missing.front();
  const Event& input = program.tape.event_of(lost);
  const auto first = std::ranges::lower_bound(taken, input.first), next = std::ranges::lower_bound(taken, lost);
  const std::int64_t count = std::ranges::lower_bound(taken, input.ids().end) - first;
  const std::int64_t wanted = count + (std::ranges::lower_bound(missing, input.ids().end) - missing.begin());
  if (count == 0) return std::nullopt;
  if (auto finding = overlapping_loads(program, slice, input)) return finding;
  const std::vector<UseIndex> path = path_from(witness, next != first ? next[-1] : *next);
  const Use& read = slice.uses[path.front()];
  if (read.argument == kUnknown) return std::nullopt;
  const Event& tensor = program.tape.event_of(read.argument);
  Id id = program.alias_in(tensor, lost);
  if (auto finding = short_window(program, slice, path, id)) return finding;
  const Event* parting = nullptr;
  for (const UseIndex use : path) {
    const std::vector<Hop> hops = slice.hops_of(use);
    for (auto hop = hops.rbegin(); hop != hops.rend() && id != kUnknown; ++hop) {
      if (hop->event->first <= tensor.first) continue;
      const Event& last = program.tape.event_of(id);
      id = passed_through(program, *hop, id);
      if (parting == nullptr && hop->event->recipe.kind == Kind::reduce && hop->event->ids().contains(id) &&
          id != hop->event->first + hop->position / hop->event->length)
        parting = hop->event;
      // A product that has the element at hand puts it into another result, which is no matter of length.
      if (hop->event->recipe.kind == Kind::dot && hop->event->ids().contains(id)) return std::nullopt;
      if (id != kUnknown) continue;
      if (takes_one_of_many(*hop, last)) return missing_reduction(program, last, *hop->event);
      if (program.is_unused(last) && last.role != Role::argument) return dropped_result(program, last, *hop->event);
      if (count < 2 && path.size() < 2) return std::nullopt;
      Finding finding = finding_at(program, *hop->event, Cause::wrong_length);
      finding.message =
          fmt::format("{} leaves out elements of `{}`", call_of(program, *hop->event), tensor_name(tensor));
      finding.label = fmt::format("never takes {}", name_in(program, read, lost));
      finding.fix = fmt::format("cover all {} elements that the reference takes for one result, not {}", wanted, count);
      finding.evidence = {{"edit", "length"}, {"tensor", tensor_name(tensor)}, {"used", count}, {"wanted", wanted}};
      const bool lacks_only_the_end = next == taken.end() || !input.ids().contains(*next);
      const Event* accumulation = accumulation_on(slice, path);
      if (accumulation != nullptr && (lacks_only_the_end || jumps_about(program, *hop->event)) &&
          takes_whole_tiles(program, slice, *hop->event))
        move_to_loop(finding, program, *accumulation, "ends too early");
      return finding;
    }
  }
  // It went all the way, but into another result.
  return parting != nullptr ? std::optional(axis_finding(program, *parting)) : std::nullopt;
}

/// It follows a stray element to the step that joins it with wanted ones.
std::optional<Finding> too_many(const Program& program, const Witness& witness, const Data& wanted,
                                const Data& strays) {
  const Slice& slice = witness.sample->tested;
  const auto is_wanted = [&](const Node& node) {
    const Event& input = program.tape.event_of(strays.back());
    return node.is_data() && (node.event == &input || input.role == Role::garbage) &&
           std::ranges::binary_search(wanted, node.id);
  };
  std::vector<bool> has_wanted(slice.nodes.size());
  for (const NodeIndex index : slice.computed) {
    const Node& node = slice.nodes[index];
    for (UseIndex use = node.first_use; use < node.first_use + node.use_count; ++use)
      has_wanted[index] = has_wanted[index] || has_wanted[slice.uses[use].node] || is_wanted(slice.used(use));
  }
  const std::vector<UseIndex> path = path_from(witness, strays.back());
  const auto joins = std::find_if(path.begin(), path.end() - 1, [&](UseIndex use) {
    const Node& user = slice.nodes[slice.uses[use].user];
    return has_wanted[slice.uses[use].user] && (user.event->length > 1 || user.event->recipe.op != Op::mul);
  });
  if (joins == path.end() - 1) return std::nullopt;
  const Event& join = *slice.nodes[slice.uses[*joins].user].event;
  const Use& read = slice.uses[path.front()];
  const Event* load = read.load != kUnknown ? &program.tape.event_of(read.load) : nullptr;
  const std::string stray = name_in(program, read, strays.back());

  const Node& carried = slice.used(*joins);
  if (join.length == 1 && carried.event != &join && carried.step == program.step_of(join)) {
    Finding finding = finding_at(program, join, Cause::formula);
    finding.message = fmt::format("{} carries on from the result for other elements", call_of(program, join));
    finding.label = fmt::format("starts from a value that holds {}", stray);
    finding.fix = "start it anew for each result";
    return finding;
  }
  const bool blames_load = load != nullptr && (join.length == 1 || !program.is_instruction(join));
  const bool is_padding = program.tape.event_of(strays.back()).role == Role::garbage;
  Finding finding = finding_at(program, blames_load ? *load : join, is_padding ? Cause::padding : Cause::wrong_length);
  finding.message =
      fmt::format("{} takes in {} elements that the reference leaves out", call_of(program, join), strays.size());
  finding.label = fmt::format("takes {} too", stray);
  finding.fix = "limit it to the valid elements";
  relate_to(finding, program, join, "combines them with the valid ones");
  if (load != nullptr) relate_to(finding, program, *load, "reads them");
  finding.evidence = {{"edit", "length"}, {"extra", std::ssize(strays)}};
  if (join.length == 1 && accumulation_on(slice, path) == &join)
    move_to_loop(finding, program, join, "goes on too long");
  return finding;
}

}  // namespace

std::optional<Explanation> coverage_fault(Study& study, const Graft& graft) {
  const Program& program = study.program;
  for (const Witness& witness : witnesses_of(study, graft)) {
    const Slice &tested = witness.sample->tested, &reference = witness.sample->reference;
    const NodeIndex node = tested.uses[witness.swap.use].node;
    if (tested.nodes[node].is_leaf()) continue;
    const Data taken = tested.data_behind(node), wanted = reference.data_behind(witness.swap.wanted);
    const Data strays = strays_among(program, tested.data_behind(node, true), wanted);
    const Data missing = strays_among(program, reference.data_behind(witness.swap.wanted, true), taken);
    // Nobody knows which of its operands a step that was not recorded needs.
    if (strays.empty() == missing.empty() || (strays.empty() && has_opaque_step(reference))) continue;
    std::optional<Finding> finding =
        strays.empty() ? too_few(program, witness, taken, missing) : too_many(program, witness, wanted, strays);
    if (!finding) continue;
    relate_to(*finding, program, *witness.wanted().event, "is what the reference does here");
    finding->evidence.emplace_back("found_by", "counting");
    finding->confirmed = graft.is_at_root;
    finding->experiment =
        graft.is_at_root ? fmt::format("traced back, the result takes in {} input elements, and the reference's {}",
                                       taken.size(), wanted.size())
                         : "with the value that the reference's elements give";
    return Explanation{graft.mend, *finding, graft.misfit};
  }
  return std::nullopt;
}

}  // namespace tileprobe::cause::logic
