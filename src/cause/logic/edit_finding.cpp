#include "cause/logic/edit_finding.h"

#include "cause/logic/overwrites.h"
#include "cause/logic/wording.h"

namespace tileprobe::cause::logic {
namespace {

/// The edited step in a wrong sample.
struct Scene {
  const Program& program;
  const Slice& slice;
  NodeIndex index;
  const Edit& edit;
  bool is_astray = false;  ///< Its values are not the reference's, and what is inserted is no step of the reference.

  [[nodiscard]] const Node& node() const { return slice.nodes[index]; }
  [[nodiscard]] const Event& event() const { return *node().event; }
  [[nodiscard]] std::string call() const { return call_of(program, event()); }
  [[nodiscard]] UseIndex use() const {
    return node().first_use + edit.slot * (node().use_count / static_cast<int>(event().operands.size()));
  }
};

Scene scene_of(Study& study, const Edit& edit) {
  for (const Sample& sample : study.samples) {
    const Slice& slice = sample.tested;
    for (auto index = slice.computed.rbegin(); index != slice.computed.rend(); ++index) {
      if (slice.nodes[*index].step == edit.step) return {study.program, slice, *index, edit};
    }
  }
  __builtin_unreachable();  // Edits are proposed for the samples' own steps.
}

/// "`x`", or "the result of line 12".
std::string value_name(const Program& program, Id id) {
  for (const Hop& hop : program.hops_behind(id)) {
    if (hop.event->role == Role::argument) return fmt::format("`{}`", tensor_name(*hop.event));
  }
  const Event& origin = program.tape.event_of(program.origin_of(id));
  if (is_number(origin)) return number(program.tape.value(id));
  return fmt::format("the result of {} in line {}", call_of(program, origin), line_of(program, origin));
}

Id partner_of(const Scene& scene) {
  const Event* execution = scene.edit.partner->execution_for(scene.program, scene.event());
  if (execution == nullptr) execution = &scene.program.steps[scene.edit.partner->step].event();
  return scene.edit.partner->slot == kResult ? execution->first : execution->operands[scene.edit.partner->slot].at(0);
}

Finding swapped_operands(const Scene& scene, const std::string& call, const std::string& operation) {
  Finding finding = finding_at(scene.program, scene.event(), Cause::formula);
  finding.message = fmt::format("{} has its operands the wrong way round", call);
  finding.label = "has its operands swapped";
  finding.fix = fmt::format("swap the operands of {}", call);
  finding.experiment = "with them swapped";
  finding.evidence = {{"edit", "swap"}, {"used", operation}};
  return finding;
}

Finding other_recipe(const Scene& scene) {
  const flow::Recipe& own = scene.event().recipe;
  const bool rounds = own.kind == Kind::cast || own.kind == Kind::whole;
  Finding finding = finding_at(scene.program, scene.event(), rounds ? Cause::round_mode : Cause::formula);
  const std::string used = operation_of(own), wanted = operation_of(scene.edit.recipe);
  if (used == wanted) return swapped_operands(scene, scene.call(), used);
  const std::string_view order = scene.edit.recipe.swaps_operands ? ", with the operands swapped" : "";
  finding.message =
      fmt::format("{} {} `{}` where `{}` is wanted", scene.call(), rounds ? "rounds by" : "computes", used, wanted);
  finding.label = fmt::format("{} `{}`", rounds ? "rounds by" : "computes", used);
  finding.fix = fmt::format("use `{}` in place of `{}`{}", wanted, used, order);
  finding.experiment = fmt::format("with `{}` here{}", wanted, order);
  finding.evidence = {{"edit", rounds ? "round-mode" : "operator"}, {"used", used}, {"wanted", wanted}};
  return finding;
}

Finding other_constant(const Scene& scene) {
  const UseIndex use = scene.slice.number_taken_by(scene.edit.step, scene.edit.slot);
  const Node& constant = scene.slice.used(use);
  const std::string used = number(constant.value), wanted = number(scene.edit.constant);
  // Where the op has data for that operand too, the number was put there beforehand: as a start, or as a filling.
  bool has_data = false, lies_beside_data = false;
  for (UseIndex other = 1; other < std::ssize(scene.slice.uses); ++other) {
    const Node& operand = scene.slice.used(other);
    if (scene.slice.nodes[scene.slice.uses[other].user].step != scene.edit.step || is_number(*operand.event) ||
        scene.slice.slot_of(other) != scene.edit.slot)
      continue;
    has_data = true;
    lies_beside_data |=
        scene.slice.nodes[scene.slice.uses[other].user].event == scene.slice.nodes[scene.slice.uses[use].user].event;
  }
  const bool is_padding = lies_beside_data || (has_data && scene.event().length > 1);
  const bool is_set_earlier = constant.event->is_in_kernel() &&
                              line_of(scene.program, *constant.event) != line_of(scene.program, scene.event());
  Finding finding = finding_at(scene.program, is_set_earlier ? *constant.event : scene.event(),
                               is_padding ? Cause::padding : Cause::formula);
  relate_to(finding, scene.program, *constant.event, "gives the number");
  relate_to(finding, scene.program, scene.event(), "uses the number");
  finding.message =
      fmt::format("{} takes {}{} where {} is wanted", scene.call(), is_padding ? "a padding of " : "", used, wanted);
  finding.label = fmt::format("{} {}", is_set_earlier ? "sets" : "uses", used);
  finding.fix = fmt::format("use {} in place of {}", wanted, used);
  finding.experiment = fmt::format("with {} here", wanted);
  finding.evidence = {{"edit", "constant"}, {"used", constant.value}, {"wanted", scene.edit.constant}};
  return finding;
}

Finding other_operand(const Scene& scene) {
  const Program& program = scene.program;
  const Id via = scene.slice.uses[scene.use()].via, partner = partner_of(scene);
  const std::optional<Finding> overwrite = overwrite_of(program, scene.event(), via, partner);
  if (overwrite && scene.edit.partner->skipped == 0 && scene.edit.partner->step != scene.slice.used(scene.use()).step)
    return *overwrite;
  const std::string used = value_name(program, via), wanted = value_name(program, partner);
  Finding finding = finding_at(program, scene.event(), Cause::formula);
  finding.message = fmt::format("{} takes {} where {} is wanted", scene.call(), used, wanted);
  finding.label = "takes the wrong operand";
  finding.fix = fmt::format("give it {} in place of {}", wanted, used);
  finding.experiment = "with that operand";
  relate_to(finding, program, program.tape.event_of(partner), "gives the value that is wanted");
  finding.evidence = {{"edit", "operand"},
                      {"operand", std::int64_t{scene.edit.slot}},
                      {"used_line", std::int64_t{line_of(program, program.tape.event_of(via))}},
                      {"wanted_line", std::int64_t{line_of(program, program.tape.event_of(partner))}}};
  return finding;
}

Finding needless_step(const Scene& scene) {
  const flow::Recipe& recipe = scene.event().recipe;
  const bool wraps = recipe.kind == Kind::cast && recipe.overflow == Overflow::wrap;
  Finding finding = finding_at(scene.program, scene.event(), wraps ? Cause::integer_overflow : Cause::formula);
  finding.message = wraps ? fmt::format("{} wraps values that do not fit {}", scene.call(), name(recipe.dtype))
                          : fmt::format("{} is a step too many", scene.call());
  finding.label = wraps ? "wraps" : "is not in the reference";
  finding.fix = wraps ? "use a wider type" : fmt::format("leave {} out", scene.call());
  finding.experiment = "without it";
  finding.evidence = {{"edit", wraps ? "widen" : "remove"}, {"used", operation_of(recipe)}};
  return finding;
}

std::string formula_of(Op op, std::string_view other, std::string_view own = "r") {
  constexpr std::pair<Op, char> kSigns[] = {{Op::add, '+'}, {Op::sub, '-'}, {Op::mul, '*'}, {Op::div, '/'}};
  for (const auto& [signed_op, sign] : kSigns) {
    if (signed_op == op) return fmt::format("{} {} {}", own, sign, other);
  }
  return arity(op) == 1 ? fmt::format("{}({})", name(op), own) : fmt::format("{}({}, {})", name(op), own, other);
}

std::string formula_of(const Grouping& grouping, std::string_view letters) {
  const auto letter = [&](int place) { return letters.substr(grouping.order[place], 1); };
  std::string pair = formula_of(grouping.inner, letter(1), letter(0));
  if (!pair.ends_with(')')) pair = fmt::format("({})", pair);
  return grouping.is_inner_first ? formula_of(grouping.outer, letter(2), pair)
                                 : formula_of(grouping.outer, pair, letter(2));
}

Finding other_grouping(const Scene& scene) {
  const Event& inner = *scene.slice.used(scene.use()).event;
  const bool is_first = scene.edit.slot == 0;
  const std::string_view letters = is_first ? "abc" : "bca";
  const std::string used = formula_of({{0, 1, 2}, inner.recipe.op, scene.event().recipe.op, is_first}, letters);
  const std::string wanted = formula_of(scene.edit.grouping, letters);
  Finding finding = finding_at(scene.program, inner, Cause::formula);
  finding.message = fmt::format("{} and {} compute `{}` where `{}` is wanted", call_of(scene.program, inner),
                                scene.call(), used, wanted);
  finding.label = fmt::format("computes `{}`", used);
  finding.fix = fmt::format("compute `{}`", wanted);
  finding.experiment = fmt::format("with `{}` here", wanted);
  relate_to(finding, scene.program, scene.event(), "is the second of the two steps");
  finding.evidence = {{"edit", "regroup"}, {"used", used}, {"wanted", wanted}};
  return finding;
}

/// An epsilon, a bound, or a maximum that is taken off.
bool can_guard(const Edit& edit) {
  constexpr double kLargestEpsilon = 0.01;
  if (edit.op == Op::add) return edit.partner || std::abs(edit.constant) <= kLargestEpsilon;
  return std::ranges::count(std::array{Op::sub, Op::max, Op::min, Op::abs, Op::relu}, edit.op) > 0;
}

/// Whether the later line only converts the result, or lies outside the helper that holds both of the step's operands.
bool belongs_with_maker(const Scene& scene, const Event& maker, const Event& taker) {
  if (!maker.is_in_kernel() || maker.operands.empty()) return false;
  if (taker.recipe.kind == Kind::cast && taker.place.site != maker.place.site && scene.slice.rounds() &&
      maker.recipe.kind == Kind::map && (scene.edit.op == Op::max || scene.edit.op == Op::min))
    return true;
  if (!scene.edit.partner) return false;
  const auto callers_of = [&](const Event& event) { return finding_at(scene.program, event, {}).callers; };
  const std::vector<Location> callers = callers_of(maker);
  return callers == callers_of(scene.program.tape.event_of(partner_of(scene))) &&
         callers.size() > callers_of(taker).size();
}

/// It belongs between two lines, and is placed at the later, unless that only carries the result away.
Finding missing_step(const Scene& scene) {
  const Program& program = scene.program;
  const Slice& slice = scene.slice;
  if (scene.edit.op == Op::reciprocal && scene.edit.slot == kResult &&
      is_reflected_quotient(program, slice, scene.node()))
    return swapped_operands(scene, "the division", "div");
  const Event *maker = &scene.event(), *taker = &scene.event();
  if (scene.edit.slot != kResult) {
    maker = &program.tape.event_of(slice.uses[scene.use()].via);
  } else {
    taker = nullptr;
    for (const Use& use : slice.uses) {
      const Event* user = use.user == kNoNode ? nullptr : slice.nodes[use.user].event;
      if (use.node == scene.index && user != nullptr && user->place.launch == maker->place.launch &&
          (taker == nullptr || user->first < taker->first))
        taker = user;
    }
  }
  if (scene.is_astray && scene.edit.slot == kResult) taker = nullptr;
  if (taker != nullptr && belongs_with_maker(scene, program.tape.event_of(program.origin_of(maker->first)), *taker)) {
    maker = &program.tape.event_of(program.origin_of(maker->first));
    taker = nullptr;
  }
  const Event& place = taker != nullptr ? *taker : *maker;
  const std::string formula = formula_of(scene.edit.op, scene.edit.partner ? "v" : number(scene.edit.constant));
  const std::string step = scene.edit.partner
                               ? fmt::format("`{}`, with {} for v", formula, value_name(program, partner_of(scene)))
                               : fmt::format("`{}`", formula);
  Finding finding = finding_at(program, place, Cause::formula);
  finding.message =
      fmt::format("a step is left out {} {}: {}", taker != nullptr ? "before" : "after", call_of(program, place), step);
  finding.label = taker != nullptr ? "takes a value that lacks a step" : "gives a value that needs one more step";
  finding.fix = fmt::format("replace r, the result of line {}, by {}", line_of(program, *maker), step);
  finding.experiment = "with that step added";
  relate_to(finding, program, *maker, "gives that value");
  finding.evidence = {{"edit", "insert"}, {"wanted", formula}, {"after_line", std::int64_t{line_of(program, *maker)}}};
  if (can_guard(scene.edit)) finding.evidence.emplace_back("step", "guard");
  if (scene.edit.slot != kResult) finding.evidence.emplace_back("operand", std::int64_t{scene.edit.slot});
  if (scene.edit.partner) {
    const Event& partner = program.tape.event_of(partner_of(scene));
    relate_to(finding, program, partner, program.is_unused(partner) ? "gives v, which nothing uses" : "gives v");
    finding.evidence.emplace_back("wanted_line", std::int64_t{line_of(program, partner)});
  }
  return finding;
}

}  // namespace

bool is_reflected_quotient(const Program& program, const Slice& slice, const Node& node) {
  const auto computes = [](const Node& each, Op op) {
    return each.event->recipe.kind == Kind::map && each.event->recipe.op == op && !each.is_leaf();
  };
  return computes(node, Op::mul) && computes(slice.used(node.first_use), Op::reciprocal) &&
         is_number(*slice.used(node.first_use + 1).event) &&
         line_of(program, *node.event) == line_of(program, *slice.used(node.first_use).event);
}

Finding finding_for(Study& study, const Edit& edit, const Mates& before, const Mates& after) {
  constexpr Finding (*kByForm[])(const Scene&) = {other_recipe,  other_constant, other_operand,
                                                  needless_step, missing_step,   other_grouping};
  Scene scene = scene_of(study, edit);
  scene.is_astray = study.has_reference && !before.contains(edit.step) && after.contains(edit.step) && !edit.partner &&
                    study.program.steps[after.at(edit.step)].event().recipe.op != edit.op;
  Finding finding = kByForm[static_cast<int>(edit.form)](scene);
  if (const std::vector<StepId>& twins = study.program.steps[edit.step].twins; !edit.covers_twins && !twins.empty())
    move_to_caller(finding, study.program, twins.front());
  for (auto mate = after.lower_bound(edit.step); mate != after.end(); ++mate) {
    if (before.contains(mate->first) && before.at(mate->first) == mate->second) continue;
    relate_to(finding, study.program, study.program.steps[mate->second].event(), "is what the reference does here");
    break;
  }
  return finding;
}

}  // namespace tileprobe::cause::logic
