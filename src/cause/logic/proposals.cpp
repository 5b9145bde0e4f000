#include "cause/logic/proposals.h"

#include <cmath>
#include <set>

#include "cause/logic/edit_finding.h"
#include "cause/logic/solve.h"
#include "cause/logic/wording.h"
#include "flow/meaning.h"

namespace tileprobe::cause::logic {
namespace {

using Form = Edit::Form;

constexpr Op kFunctions[] = {Op::abs,  Op::relu, Op::neg, Op::exp, Op::log,  Op::sqrt, Op::rsqrt, Op::reciprocal,
                             Op::tanh, Op::erf,  Op::sin, Op::cos, Op::exp2, Op::log2, Op::log1p, Op::expm1};
constexpr Op kOperators[] = {Op::add, Op::sub, Op::mul, Op::div, Op::max, Op::min};
constexpr std::size_t kArithmeticOperators = 4;
constexpr Op kBitOperators[] = {Op::bit_and, Op::bit_or, Op::bit_xor, Op::shift_left, Op::shift_right};
constexpr double kUsualConstants[] = {0, 1, -1, -kNoFit, kNoFit};
constexpr std::size_t kMostConstants = 96;

// The costs. A changed op is the unit.
constexpr double kChange = 1, kOtherOperand = 1.2, kRemoval = 1.1, kInsertion = 1.5;
constexpr double kNotInReference = 0.45;  // For what is put in.
constexpr double kInReference = 0.5;      // For what is taken out.
constexpr double kRevivesValue = -0.7;    // A value that was computed and never used.
constexpr double kOrphansValue = 0.7;     // One that would be computed for nothing.
constexpr double kAtIdleStep = -0.7;      // One that multiplies by 1 or adds 0.
constexpr double kFarFetched = 0.2;
constexpr double kInTheTest = 1.5;

bool commutes(Op op) { return op == Op::add || op == Op::mul || op == Op::max || op == Op::min; }

/// A slip seldom turns arithmetic into a choice, or the other way round, and what is wanted is seldom a rare op.
double cost_of_change(Op used, Op wanted) {
  const auto chooses = [](Op op) { return op == Op::max || op == Op::min; };
  const auto rarity = [](Op op) { return op >= Op::exp2 ? kFarFetched : 0; };
  return kChange + (chooses(used) != chooses(wanted) ? 2 * kFarFetched : 0) + rarity(wanted) - rarity(used);
}

bool is_idle(const Slice& slice, const Node& node) {
  const flow::Recipe& recipe = node.event->recipe;
  if (recipe.kind != Kind::map || (recipe.op != Op::mul && recipe.op != Op::add)) return false;
  const Node& second = slice.used(node.first_use + 1);
  return is_number(*second.event) && second.value == (recipe.op == Op::mul ? 1 : 0);
}

bool is_operator(const Node& node) {
  const flow::Recipe& recipe = node.event->recipe;
  return node.use_count == 2 && node.event->is_in_kernel() && recipe.kind == Kind::map && is_float(recipe.dtype) &&
         std::ranges::count(kOperators, recipe.op) > 0;
}

/// Every way to apply two ops to three operands.
std::vector<Grouping> groupings_of(Op inner, Op outer) {
  std::vector<Grouping> all;
  std::array order{0, 1, 2};
  for (bool has_next = true; has_next; has_next = std::ranges::next_permutation(order).found) {
    if (commutes(inner) && order[0] > order[1]) continue;
    all.push_back({order, inner, outer});
    if (!commutes(outer)) all.push_back({order, inner, outer, false});
  }
  return all;
}

template <typename Value>
void add_once(std::vector<Value>& values, const Value& value) {
  if (values.size() < kMostConstants && std::ranges::count(values, value) == 0) values.push_back(value);
}

}  // namespace

Edit Proposals::Suspect::edit(Form form, int slot) const {
  Edit made{.form = form, .step = get().step, .slot = slot, .covers_twins = covers_twins};
  if (form == Form::recipe) made.recipe = get().event->recipe;
  return made;
}

Proposals::Proposals(Study& study, const Mates& mates, bool solves) : study_(study), solves_(solves) {
  find_suspects(mates);
  read_reference();
}

Proposals Proposals::others() const {
  Proposals rest(study_, {}, false);
  std::erase_if(rest.suspects_, [&](const Suspect& suspect) {
    return std::ranges::any_of(suspects_, [&](const Suspect& own) { return own.get().step == suspect.get().step; });
  });
  return rest;
}

void Proposals::find_suspects(const Mates& mates) {
  std::set<StepId> met;
  for (Sample& sample : study_.wrong()) {
    const Slice& slice = sample.tested;
    std::vector<bool> is_open(slice.nodes.size());
    const NodeIndex root = slice.uses[Slice::kRoot].node;
    is_open[root] = true;
    for (auto index = slice.computed.rbegin(); index != slice.computed.rend(); ++index) {
      const Node& node = slice.nodes[*index];
      if (!is_open[*index]) continue;
      if (met.insert(node.step).second) {
        for (const bool covers_twins : {true, false}) {
          if (!covers_twins || !study_.program.steps[node.step].twins.empty())
            suspects_.push_back({&sample, *index, mates.contains(node.step), covers_twins});
        }
      }
      // A maximum or a selection may agree with something by handing on its operand, and so may adding an epsilon.
      bool hands_on = false;
      for (UseIndex use = node.first_use; use < node.first_use + node.use_count; ++use)
        hands_on |= (slice.used(use).value == node.value && !mates.contains(slice.used(use).step)) ||
                    (node.use_count == 2 && study_.is_alike(slice.used(use).value, node.value) &&
                     slice.used(use).value != node.value);
      if (mates.contains(node.step) && !hands_on && *index != root) continue;
      for (UseIndex use = node.first_use; use < node.first_use + node.use_count; ++use)
        is_open[slice.uses[use].node] = true;
    }
  }
  std::ranges::stable_sort(suspects_, {}, [](const Suspect& suspect) { return suspect.get().step; });
}

void Proposals::read_reference() {
  for (const Sample& sample : study_.wrong()) {
    const Slice& slice = sample.reference;
    for (const auto& [step, nodes] : nodes_by_step(slice)) {
      const Node& node = slice.nodes[nodes.front()];
      const flow::Recipe& recipe = node.event->recipe;
      const bool is_map = recipe.kind == Kind::map && arity(recipe.op) <= 2 && accepts(recipe.op, DType::f64) &&
                          !flow::acts_on_bits(recipe.op);
      if (is_map) add_once(reference_ops_, recipe.op);
      if (is_map && node.use_count == 1) add_once(reference_steps_, {recipe.op, 0});
      for (int i = 0; i < std::min(node.use_count, 3); ++i) {
        const Node& operand = slice.used(node.first_use + i);
        if (!is_number(*operand.event) || std::isnan(operand.value)) continue;
        for (const double form : {operand.value, 1 / operand.value, -operand.value}) add_once(constants_, form);
        if (is_map && (i == 1 || commutes(recipe.op))) add_once(reference_steps_, {recipe.op, operand.value});
      }
    }
  }
}

bool Proposals::is_known(double constant) const {
  return constant == 0 || constant == 1 ||
         std::ranges::any_of(constants_, [&](double known) { return study_.is_alike(constant, known); });
}

Proposals::Try Proposals::charged(const Suspect& suspect, const Try& attempt, double extra) const {
  const bool singles_out_caller = !suspect.covers_twins && !study_.program.steps[suspect.get().step].twins.empty();
  const double charge = extra + (suspect.get().event->is_in_kernel() ? 0 : kInTheTest) +
                        (singles_out_caller ? kFarFetched : 0) +
                        (is_idle(suspect.sample->tested, suspect.get()) ? kAtIdleStep : 0);
  return [this, &attempt, charge](const Proposal& proposal) {
    if (study_.may_go_on()) attempt({proposal.edit, proposal.cost + charge, proposal.is_fitted});
  };
}

void Proposals::other_recipes(const Suspect& suspect, const Try& attempt) const {
  const flow::Recipe& own = suspect.get().event->recipe;
  const auto propose = [&](auto member, auto value, double cost = kChange) {
    Edit edit = suspect.edit(Form::recipe);
    edit.recipe.*member = value;
    if (edit.recipe != own) attempt({edit, cost});
  };
  const auto propose_ops = [&](std::span<const Op> ops) {
    for (const Op op : ops) {
      if (arity(op) == arity(own.op) && accepts(op, own.dtype))
        propose(&flow::Recipe::op, op, cost_of_change(own.op, op));
    }
  };
  switch (own.kind) {
    case Kind::map:
      propose_ops(kFunctions);
      propose_ops(kOperators);
      propose_ops(reference_ops_);
      if (!is_float(own.dtype) || flow::acts_on_bits(own.op)) propose_ops(kBitOperators);
      if (arity(own.op) > 1 && !commutes(own.op)) propose(&flow::Recipe::swaps_operands, true);
      if (is_reflected_quotient(study_.program, suspect.sample->tested, suspect.get())) {
        Edit edit = suspect.edit(Form::insert);
        edit.op = Op::reciprocal;
        attempt({edit, kChange - kFarFetched});
      }
      for (const Op op : {Op::sub, Op::div}) {
        Edit edit = suspect.edit(Form::recipe);
        edit.recipe.op = op;
        edit.recipe.swaps_operands = true;
        if (arity(own.op) == 2 && op != own.op) attempt({edit, kChange + 2 * kFarFetched});
      }
      break;
    case Kind::relate:
      for (const Relation relation :
           {Relation::lt, Relation::gt, Relation::eq, Relation::le, Relation::ge, Relation::ne})
        propose(&flow::Recipe::relation, relation);
      break;
    case Kind::select:
      propose(&flow::Recipe::swaps_operands, true);
      break;
    case Kind::reduce:
    case Kind::scan:
      for (const Reduction reduction : {Reduction::sum, Reduction::max, Reduction::min, Reduction::prod})
        propose(&flow::Recipe::reduction, reduction);
      break;
    case Kind::rank:
      propose(&flow::Recipe::is_descending, !own.is_descending);
      break;
    case Kind::cast:
    case Kind::whole:
      for (const Round round : {Round::nearest_even, Round::nearest_away, Round::down, Round::up, Round::toward_zero})
        propose(&flow::Recipe::round, round);
      break;
    default:
      break;
  }
}

void Proposals::other_constants(const Suspect& suspect, int slot, const Try& attempt) {
  const Slice& slice = suspect.sample->tested;
  const UseIndex use = slice.number_taken_by(suspect.get().step, slot);
  if (use < 0) return;
  const double used = slice.used(use).value;
  Edit edit = suspect.edit(Form::constant, slot);
  edit.constant = used;
  if (slice.used(use).event->place.site != suspect.get().event->place.site && slice.used(use).event->is_in_kernel())
    edit.filling = slice.used(use).step;
  const std::optional<double> solved = solves_ ? solve(study_, edit, constants_) : std::nullopt;
  std::vector<double> candidates = constants_;
  candidates.insert(candidates.end(), std::begin(kUsualConstants), std::end(kUsualConstants));
  candidates.push_back(-used);
  if (solved) candidates.push_back(*solved);
  // The reference's forms come in threes, and its negatives say little for the constant that is there.
  bool is_in_reference = false;
  for (const auto& step : reference_steps_)
    is_in_reference |= study_.is_alike(used, step.second) || study_.is_alike(1 / used, step.second);
  for (const double constant : candidates) {
    edit.constant = constant;
    if (constant != used)
      attempt({edit, kChange + (is_known(constant) ? 0 : kNotInReference) + (is_in_reference ? kInReference : 0),
               constant == solved && !is_known(constant)});
  }
}

void Proposals::with_partners(const Suspect& suspect, Edit edit, const Try& attempt) const {
  const Program& program = study_.program;
  const Node node = suspect.get();
  const Event& event = *node.event;
  const std::int64_t result = node.id - event.first;
  const Lanes lanes = edit.slot == kResult
                          ? Lanes{result, event.count}
                          : Lanes{event.line_of(edit.slot, result).end - 1, event.operands[edit.slot].size()};
  std::set<std::tuple<Id, Id, Id, int>> met;
  const auto offer = [&](Partner partner) {
    partner.covers_twins = edit.covers_twins;
    const Event* execution = partner.execution_for(program, event);
    if (execution == nullptr || is_number(*execution) || execution->role == Role::garbage) return;
    const auto origin = [&](std::int64_t at) {
      return program.origin_of(partner.element(*execution, at, lanes.count));
    };
    const Id own = origin(lanes.position);
    if (own == kUnknown || is_number(program.tape.event_of(own))) return;
    if (!met.emplace(own, origin(lanes.count / 3), origin(lanes.count - 1), partner.skipped).second) return;
    if (partner.skipped == Partner::kNext && Slice(program, own).needs(node.id)) return;
    edit.partner = partner;
    const bool revives = program.is_unused(*execution) && partner.slot == kResult;
    const bool is_plain = partner.slot == kResult && partner.skipped <= 0 && execution->count <= lanes.count;
    const double cost = (revives ? kRevivesValue : 0) + (is_plain ? 0 : kFarFetched);
    // Nobody writes `x - x`: it would only make up a zero or a one.
    const auto cancels = [&](Op op, int slot) {
      const Id id = slot == kResult ? node.id : program.origin_of(event.operands[slot].at(lanes.position));
      return (op == Op::sub || op == Op::div) && id == own;
    };
    if (edit.form == Form::operand) {
      const bool is_binary = event.recipe.kind == Kind::map && event.operands.size() == 2;
      if (!is_binary || !cancels(event.recipe.op, 1 - edit.slot)) attempt({edit, kOtherOperand + cost});
      return;
    }
    for (const Op op : kOperators) {
      edit.op = op;
      if (!cancels(op, edit.slot)) attempt({edit, kInsertion + cost});
    }
  };
  // The latest first, since of several names for one value that is the one to use.
  for (auto step = static_cast<StepId>(program.steps.size()); step-- > 0;) {
    if (!program.steps[step].event().is_in_kernel() || program.steps[step].event().role == Role::store) continue;
    for (const bool is_per_row : {false, true}) offer({step, kResult, 0, is_per_row});
    // The step that is left out may have come after the one that prepares its operand.
    if (edit.form == Form::insert && edit.slot == kResult && step > node.step &&
        program.is_unused(program.steps[step].event()))
      offer({step, kResult, Partner::kNext});
  }
  for (auto step = static_cast<StepId>(program.steps.size()); step-- > 0;) {
    const Event& other = program.steps[step].event();
    if (!other.is_in_kernel() || program.passes_on(other)) continue;
    for (int slot = 0; slot < std::ssize(other.operands); ++slot) offer({step, slot});
    for (const bool is_per_row : {false, true}) {
      if (edit.form == Form::operand) offer({step, kResult, 1, is_per_row});
    }
  }
}

void Proposals::changes(const Try& attempt) {
  for (const Suspect& suspect : suspects_) {
    const Node node = suspect.get();
    const Try propose = charged(suspect, attempt);
    other_recipes(suspect, propose);
    for (int slot = 0; slot < std::ssize(node.event->operands) && study_.may_go_on(); ++slot) {
      other_constants(suspect, slot, propose);
      const Slice& slice = suspect.sample->tested;
      const bool orphans = node.use_count == 2 && !slice.used(node.first_use + 1 - std::min(slot, 1)).is_leaf();
      if (node.event->length == 1)
        propose({suspect.edit(Form::remove, slot), kRemoval + (orphans ? kOrphansValue : 0)});
    }
  }
  for (const Suspect& suspect : suspects_) {
    const Node node = suspect.get();
    for (int slot = 0; slot < std::ssize(node.event->operands) && study_.may_go_on(); ++slot)
      with_partners(suspect, suspect.edit(Form::operand, slot), charged(suspect, attempt));
  }
}

void Proposals::inserted_functions(Edit edit, const Try& attempt) {
  for (const auto& step : reference_steps_) {
    std::tie(edit.op, edit.constant) = step;
    attempt({edit, kInsertion - kFarFetched});
    // The kernel may work with the inverse of what the reference has.
    if (edit.op != Op::mul && edit.op != Op::div) continue;
    edit.op = edit.op == Op::mul ? Op::div : Op::mul;
    attempt({edit, kInsertion + kFarFetched});
  }
  for (const Op op : kFunctions) {
    edit.op = op;
    attempt({edit, kInsertion + kNotInReference});
  }
  for (const Op op : {Op::mul, Op::add}) {
    edit.op = op;
    edit.constant = op == Op::mul ? 1 : 0;
    const std::optional<double> solved = solves_ && study_.may_go_on() ? solve(study_, edit, constants_) : std::nullopt;
    edit.constant = solved.value_or(0);
    if (solved) attempt({edit, kInsertion + (is_known(*solved) ? 0 : kNotInReference + kFarFetched), true});
  }
  // A bound that is left out shows in the golden itself.
  edit.constant = study_.samples.front().target;
  for (const Op op : {Op::max, Op::min}) {
    edit.op = op;
    if (!study_.has_reference || study_.are_targets_assigned()) attempt({edit, kInsertion + kNotInReference});
  }
}

void Proposals::insertions(const Try& attempt) {
  for (const bool has_partner : {false, true}) {
    for (const Suspect& suspect : suspects_) {
      const Node node = suspect.get();
      const int slots = suspect.is_mated ? 0 : static_cast<int>(node.event->operands.size());
      for (int place = 0; place <= slots && study_.may_go_on(); ++place) {
        const int slot = place < slots ? place : kResult;  // Of equals, the earliest wins.
        const Edit edit = suspect.edit(Form::insert, slot);
        const int first = slot * (node.use_count / std::max(slots, 1));
        const bool amends_number =
            slot != kResult && is_number(*suspect.sample->tested.used(node.first_use + first).event);
        const Try propose = charged(suspect, attempt, amends_number ? 2 * kFarFetched : 0);
        if (has_partner) {
          with_partners(suspect, edit, propose);
        } else if (!amends_number) {
          inserted_functions(edit, propose);
        }
      }
    }
  }
}

void Proposals::regroupings(const Try& attempt) {
  for (const Suspect& suspect : suspects_) {
    const Node outer = suspect.get();
    const Try propose = charged(suspect, attempt);
    for (int slot = 0; slot < 2 && is_operator(outer); ++slot) {
      const Node inner = suspect.sample->tested.used(outer.first_use + slot);
      if (!is_operator(inner) || inner.step == outer.step) continue;
      const Op first = inner.event->recipe.op, second = outer.event->recipe.op;
      const bool is_one_statement = line_of(study_.program, *inner.event) == line_of(study_.program, *outer.event);
      std::map<std::pair<Op, Op>, double> costs{{{second, first}, kRegrouping}};
      for (const Op op : std::span(kOperators).first(is_one_statement ? kArithmeticOperators : 0)) {
        for (const auto& ops : {std::pair(op, first), {first, op}, {op, second}, {second, op}})
          costs.emplace(ops, kRegrouping + (ops == std::pair(first, second) ? 0 : kFarFetched));
      }
      Edit edit = suspect.edit(Form::regroup, slot);
      for (const auto& [ops, cost] : costs) {
        for (const Grouping& grouping : groupings_of(ops.first, ops.second)) {
          edit.grouping = grouping;
          if (is_one_statement || grouping.order[2] != 2) propose({edit, cost});
        }
      }
    }
  }
}

}  // namespace tileprobe::cause::logic
