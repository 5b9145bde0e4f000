#include "cause/logic/misreads.h"

#include "cause/logic/axes.h"
#include "cause/logic/locate.h"
#include "cause/logic/wording.h"

namespace tileprobe::cause::logic {
namespace {

/// The hop at which a witness could have had what it wanted.
struct Choice {
  Hop hop;
  std::size_t depth = 0;
  Id wanted = kUnknown;
  bool feeds_product = false;
};

bool takes_all_in_order(const Hop& hop, const Event& source) {
  const std::vector<flow::Run>& runs = hop.operand().runs();
  return runs.size() == 1 && runs[0].first == source.first && runs[0].count == source.count &&
         (runs[0].step == 1 || source.count == 1);
}

/// Whether a product takes one element of a square tile where the one across the diagonal is wanted.
bool is_across_diagonal(const Hop& hop, const Event& source, Id wanted) {
  const std::int64_t side = hop.event->length, used = hop.from - source.first;
  return source.count == side * side && wanted - source.first == used % side * side + used / side;
}

/// The same within one 16 by 16 fractal. Only the load into the cube's buffer can turn that.
bool is_across_fractal(const Hop& hop, const Event& source, Id wanted) {
  constexpr std::int64_t kSide = 16;
  const std::int64_t used = hop.from - source.first, place = used % (kSide * kSide);
  return wanted - source.first == used - place + place % kSide * kSide + place / kSide;
}

std::optional<Choice> choice_of(const Study& study, const Witness& witness, bool is_at_load) {
  const Program& program = study.program;
  const std::vector<Hop> hops = witness.sample->tested.hops_of(witness.swap.use);
  for (std::size_t depth = 0; depth < hops.size(); ++depth) {
    const Hop& hop = hops[depth];
    const Event* source = &program.tape.event_of(hop.from);
    if (hop.event->role == Role::result || (hop.event->role == Role::argument && !is_at_load)) break;
    const bool is_last_chance = is_at_load && source->role == Role::argument;
    const bool has_no_choice = takes_all_in_order(hop, *source) && !is_last_chance;
    const bool can_transpose = hop.event->recipe.kind == Kind::dot && !program.is_instruction(*hop.event);
    if (!hop.event->is_in_kernel() || (has_no_choice && !can_transpose)) continue;
    // A workspace is the results of many stores.
    const Id wanted = source->role == Role::store
                          ? locate(study, witness, program.steps[program.step_of(*source)].executions)
                          : locate(study, witness, {&source, 1});
    if (has_no_choice && !is_across_diagonal(hop, *source, wanted)) continue;
    if (hop.event->recipe.kind == Kind::dot && !can_transpose && is_across_fractal(hop, *source, wanted)) continue;
    if (wanted != kUnknown && wanted != hop.from)
      return Choice{hop, depth, wanted, hops.front().event->recipe.kind == Kind::dot};
  }
  return std::nullopt;
}

/// Whether a core had gone through several tiles in order before its offsets began again at a power of two.
std::optional<int> wrap_of(const Program& program, std::span<const Access> accesses) {
  for (const int width : {32, 16, 8}) {
    const std::int64_t period = std::int64_t{1} << width;
    const auto wraps = [&](const Access& access) {
      return access.wanted > access.used && (access.wanted - access.used) % period == 0 &&
             access.used < period + access.event->count && 2 * access.event->count <= period;
    };
    if (!std::ranges::all_of(accesses, wraps)) continue;
    const Step& step = program.steps[program.step_of(*accesses.front().event)];
    const auto on_first_core = [&](const Event* event) { return event->place.core == step.event().place.core; };
    const std::int64_t share = std::ranges::count_if(step.executions, on_first_core) * step.event().count;
    if (share != period) return width;
  }
  return std::nullopt;
}

/// An offset is where an access begins, so a rule about offsets is about the first element of each.
std::optional<double> ratio_of(std::span<const Access> accesses) {
  for (const double ratio : {2.0, 4.0, 8.0, 16.0, 32.0, 0.5, 0.25, 0.125, 0.0625, 0.03125}) {
    std::map<std::uint32_t, std::pair<double, double>> first_of_core;
    bool fits = true, is_tested = false;
    for (const Access& access : accesses) {
      const double wanted = static_cast<double>(access.wanted - access.lane);
      const double base = static_cast<double>(access.used - access.lane) - ratio * wanted;
      const auto [first, is_new] = first_of_core.try_emplace(access.event->place.core, base, wanted);
      fits &= first->second.first == base;
      is_tested |= base == 0 || first->second.second != wanted;
    }
    if (fits && is_tested) return ratio;
  }
  return std::nullopt;
}

bool gathers_lines(const Event& event) { return event.length > 1; }

Finding layout_finding(const Program& program, const Event& tensor) {
  Finding finding = finding_at(program, tensor, Cause::argument_mismatch);
  finding.message = fmt::format("`{}` is not laid out as the kernel assumes", tensor_name(tensor));
  finding.label = fmt::format("passes other elements as `{}` than the reference takes", tensor_name(tensor));
  finding.fix = "pass the same elements, in the order that the kernel reads";
  finding.experiment = "with the elements that the reference takes";
  return finding;
}

/// Whether each access would have been right, had the matrix lain in memory row by row and not column by column.
/// With `swapped`, the same for a matrix of the transposed shape.
bool lies_by_columns(const Event& tensor, std::span<const Access> accesses, bool swapped = false) {
  if (tensor.role != Role::argument || !tensor.label || tensor.label->shape.size() != 2 || accesses.size() < 2)
    return false;
  const std::int64_t rows = tensor.label->shape[swapped ? 1 : 0], columns = tensor.label->shape[swapped ? 0 : 1];
  return std::ranges::all_of(accesses, [&](const Access& access) {
    return access.wanted == access.used % columns * rows + access.used / columns;
  });
}

Finding finding_of(const Study& study, std::span<const Choice> choices) {
  const Program& program = study.program;
  const Choice& deepest = *std::ranges::max_element(choices, {}, &Choice::depth);
  const Event &reader = *deepest.hop.event, &source = program.tape.event_of(deepest.hop.from);
  if (reader.role == Role::argument) return layout_finding(program, reader);
  std::vector<Access> accesses;
  for (const Choice& choice : choices) {
    const Event& from = program.tape.event_of(choice.hop.from);
    if (program.step_of(*choice.hop.event) != program.step_of(reader) || !from.ids().contains(choice.wanted)) continue;
    accesses.push_back({choice.hop.event, choice.hop.from - from.first, choice.wanted - from.first,
                        choice.hop.from - choice.hop.operand().at(0)});
  }
  // A product can take either form of a factor, so the load is as good a place as the launch.
  const bool may_flip = program.is_instruction(reader) || !takes_all_in_order(deepest.hop, source);
  if (deepest.feeds_product && reader.role == Role::load && may_flip && lies_by_columns(source, accesses, true)) {
    Finding finding = misplaced_access(program, source, accesses, false);
    finding.message = fmt::format("{} takes `{}` as its transpose", call_of(program, reader), tensor_name(source));
    finding.fix = "flip the transposition of this factor, or pass it the other way round";
    relate_to(finding, program, source, "passes it");
    return finding;
  }
  const bool takes_argument_whole = source.role == Role::argument && takes_all_in_order(deepest.hop, source);
  if (!gathers_lines(reader) &&
      (takes_argument_whole || (reader.count < source.count && lies_by_columns(source, accesses))))
    return layout_finding(program, source);
  Finding finding =
      misplaced_access(program, source, accesses.empty() ? std::vector<Access>{{&reader}} : accesses, false);
  const bool is_shift = std::ranges::count(finding.evidence, "shift", &Evidence::value_type::first) > 0;
  if (gathers_lines(reader) && !is_shift && deepest.hop.operand().size() == source.count) {
    finding.cause = Cause::formula;
    finding.message = axis_finding(program, reader).message;
    finding.fix = "take the other axis, or transpose the operand";
  }
  if (reader.recipe.kind == Kind::move && reader.operands.size() > 1) {
    const Id index = program.origin_of(reader.operands[1].at(deepest.hop.position));
    if (index != kUnknown) relate_to(finding, program, program.tape.event_of(index), "gives the index");
  }
  if (source.role != Role::argument) relate_to(finding, program, source, "gives the values");
  for (const Choice& choice : choices) {
    if (choice.depth == deepest.depth) relate_to(finding, program, *choice.hop.event, "reads at the wrong place too");
  }
  return finding;
}

void relate_reference(const Study& study, const Witness& witness, Finding& finding) {
  const Slice& reference = witness.sample->reference;
  const auto use = std::ranges::find(reference.uses, witness.swap.wanted, &Use::node);
  if (use != reference.uses.end() && use->user != kNoNode)
    relate_to(finding, study.program, *reference.nodes[use->user].event, "is where the reference takes that element");
}

}  // namespace

Finding misplaced_access(const Program& program, const Event& tensor, std::span<const Access> accesses, bool writes) {
  const Access& first = *std::ranges::min_element(
      accesses, {}, [](const Access& access) { return std::pair(access.event->first, access.wanted); });
  const Event& event = *first.event;
  const std::string_view verb = writes ? "writes" : "reads";
  const bool is_named = tensor.role == Role::argument || tensor.role == Role::result;
  const auto element = [&](std::int64_t index) {
    return is_named ? element_of(tensor, tensor.first + index) : fmt::format("element {}", index);
  };
  Finding finding = finding_at(program, event, Cause::wrong_offset);
  finding.message = fmt::format("{} {} {} at the wrong place", call_of(program, event), verb,
                                is_named ? fmt::format("`{}`", tensor_name(tensor)) : "its operand");
  finding.label = first.used == first.wanted
                      ? fmt::format("{} other elements than are wanted", verb)
                      : fmt::format("{} {} in place of {}", verb, element(first.used), element(first.wanted));
  finding.fix = "correct the offset or the stride";
  finding.experiment = writes ? "with the values taken from where they went" : "with the wanted elements read";
  finding.evidence = {{"edit", "offset"},
                      {"tensor", is_named ? tensor_name(tensor) : ""},
                      {"read_index", first.used},
                      {"wanted_index", first.wanted},
                      {"core", std::int64_t{event.place.core}},
                      {"tile", event.place.tile}};
  const std::int64_t shift = first.used - first.wanted;
  if (const std::optional<int> width = is_named ? wrap_of(program, accesses) : std::nullopt) {
    finding.cause = Cause::integer_overflow;
    finding.message = fmt::format("the offset into `{}` wraps at 2^{}", tensor_name(tensor), *width);
    finding.fix = fmt::format("compute the offset in a type of more than {} bits", *width);
    finding.evidence.emplace_back("bits", std::int64_t{*width});
  } else if (shift != 0 &&
             std::ranges::all_of(accesses, [&](const Access& one) { return one.used - one.wanted == shift; })) {
    finding.fix = fmt::format("the offset is too {} by {}", shift > 0 ? "large" : "small", std::abs(shift));
    finding.evidence.emplace_back("shift", shift);
  } else if (const std::optional<double> ratio = ratio_of(accesses)) {
    finding.fix = fmt::format("{} the offset by {}; it counts elements", *ratio > 1 ? "divide" : "multiply",
                              std::max(*ratio, 1 / *ratio));
    finding.evidence.emplace_back("ratio", *ratio);
  }
  return finding;
}

std::optional<Explanation> misread(Study& study, std::span<const Graft> grafts) {
  for (auto graft = grafts.rbegin(); graft != grafts.rend(); ++graft) {
    std::vector<Witness> witnesses = witnesses_of(study, *graft);
    std::erase_if(witnesses, [](const Witness& witness) { return !witness.is_telling(); });
    std::vector<Choice> choices;
    for (const Witness& witness : witnesses) {
      const std::optional<Choice> choice = choice_of(study, witness, graft->is_at_load);
      if (!choice) break;
      choices.push_back(*choice);
    }
    if (choices.empty() || choices.size() < witnesses.size()) continue;
    Explanation found{graft->mend, finding_of(study, choices), graft->misfit};
    relate_reference(study, witnesses.front(), found.finding);
    const Event& reader = *std::ranges::max_element(choices, {}, &Choice::depth)->hop.event;
    if (const StepId twin = study.harmless_twin(study.program.step_of(reader), found.mend); twin != kNoStep)
      move_to_caller(found.finding, study.program, twin);
    return found;
  }
  return std::nullopt;
}

}  // namespace tileprobe::cause::logic
