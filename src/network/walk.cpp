#include "network/walk.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <unordered_map>

#include <fmt/core.h>

#include "compare/sampling.h"

namespace tileprobe::network {
namespace {

constexpr std::size_t kRecentOutputs = 16;
constexpr std::size_t kStepsToHeal = 32;
constexpr std::size_t kMostInside = 4096;

std::optional<double> worst_error(std::span<const Gap> gaps) {
  std::optional<double> worst;
  for (const Gap& gap : gaps) {
    if (gap.is_known()) worst = std::max(worst.value_or(0), gap.spread.error);
  }
  return worst;
}

void take_in(Origin& origin, std::span<const Gap> gaps) {
  for (const Gap& gap : gaps) {
    if (!gap.is_known()) continue;
    origin.spread.widen(gap.spread);
    origin.unit = std::max(origin.unit, gap.unit);
    origin.is_exact &= gap.is_identical;
    // One other index selects quite other values, however small it is among the indices.
    if (gap.is_discrete && !gap.is_identical && (gap.largest_error > 1 || gap.magnitude > 255 || gap.magnitude <= 1))
      origin.spread.widen({1, 1, 1});
  }
}

bool is_accused(const Ruling& ruling) {
  return ruling.grade.result == Result::wrong || ruling.grade.result == Result::wrong_input;
}

class Walker {
 public:
  Walker(const Course& course, const WalkOptions& options) : steps_(course.steps), options_(options) {
    std::unordered_map<std::string, std::vector<double>> growths;
    for (const Step& step : steps_) {
      by_run_[step.actual->run()] = &step;
      Origin origin;
      take_in(origin, step.input_gaps());
      const double expected = std::max(origin.spread.error, origin.unit);
      if (const auto error = worst_error(step.output_gaps()); error && expected > 0 && expected <= kMostDrift)
        growths[family_of(step)].push_back(std::max(*error / expected, 1e-9));
    }
    for (auto& [family, all] : growths) usual_growth_[family] = all.size() < 4 ? 0 : quantile(std::move(all), 0.6);
    rulings.reserve(steps_.size());
    for (const Step& step : steps_) {
      rulings.push_back(rule_on(step));
      remember(step, rulings.back());
    }
    blame_enclosing_modules();
  }

  std::vector<Ruling> rulings;

 private:
  static std::string family_of(const Step& step) {
    return step.actual->type() + static_cast<char>('0' + static_cast<int>(step.actual->call().phase));
  }

  static Habit habit_in(const Step& step) {
    if (step.actual->run().starts_with("Distributed.")) return Habit::collective;
    const Habit own = habit_of(step.actual->type());
    if (step.golden == nullptr || step.golden->type() == step.actual->type()) return own;
    return std::max(own, habit_of(step.golden->type()));
  }

  [[nodiscard]] const Step* find(const std::string& run) const {
    const auto found = by_run_.find(run);
    return found == by_run_.end() ? nullptr : found->second;
  }

  [[nodiscard]] static bool lies_inside(const Operator& inner, const Operator& module) {
    const std::string &path = inner.call().module, &outer = module.call().module;
    return !inner.is_module() || inner.call().enclosing == module.run() ||
           (path.size() > outer.size() && path.starts_with(outer));
  }

  /// The place of the first of the steps that may have run inside a module.
  [[nodiscard]] std::size_t start_of(std::size_t place) const {
    const Operator& module = *steps_[place].actual;
    std::size_t start = place;
    while (module.is_module() && start > 0 && place - start < kMostInside &&
           lies_inside(*steps_[start - 1].actual, module))
      --start;
    return start;
  }

  /// All the errors so far.
  [[nodiscard]] Origin background() const { return {.spread = seen_, .unit = coarsest_}; }

  /// A parameter's gradient comes from the gradient that reached its module.
  [[nodiscard]] std::span<const Gap> inputs_of(const Step& step) const {
    const dumps::Call& call = step.actual->call();
    if (call.phase != Phase::gradients) return step.input_gaps();
    std::string run = call.forward;
    const Step* backward = find(run.replace(run.rfind("forward"), 7, "backward"));
    return backward != nullptr ? backward->input_gaps() : std::span<const Gap>();
  }

  [[nodiscard]] Origin origin_of(const Step& step) const {
    const dumps::Call& call = step.actual->call();
    const std::span<const Gap> inputs = inputs_of(step);
    Origin origin = worst_error(inputs) ? Origin{.is_exact = true} : background();
    origin.inputs = inputs;
    origin.habit = habit_in(step);
    origin.is_backward = call.phase != Phase::forward;
    take_in(origin, inputs);
    if (const auto usual = usual_growth_.find(family_of(step)); usual != usual_growth_.end())
      origin.usual_growth = usual->second;
    if (origin.is_backward) {  // It also reads what the forward call saved.
      const Step* forward = find(call.forward);
      if (forward != nullptr) take_in(origin, forward->gaps);
      if (forward == nullptr && seen_.error > 0) origin.spread.widen(seen_), origin.is_exact = false;
    }
    // What went on inside a module has been judged already.
    for (std::size_t i = start_of(rulings.size()); i < rulings.size(); ++i) {
      const bool came_between =
          rulings[i].grade.result == Result::wrong_input && rulings[i].operand->actual->role != dumps::Role::parameter;
      if (came_between) break;
      if (habit_in(steps_[i]) != Habit::uninitialised) take_in(origin, steps_[i].output_gaps());
    }
    // Statistics and masks can hide the drift of an input.
    if (!origin.is_exact || (!inputs.empty() && inputs[0].basis != Gap::Basis::elements))
      origin.spread.widen({.error = usual_drift()});
    return origin;
  }

  /// Whether no later tensor shows the error, though some were compared.
  [[nodiscard]] bool heals(double error) const {
    std::optional<double> later;
    for (std::size_t i = rulings.size() + 1; i < std::min(steps_.size(), rulings.size() + kStepsToHeal); ++i) {
      if (const auto worst = worst_error(steps_[i].gaps)) later = std::max(later.value_or(0), *worst);
    }
    return later && *later < std::min(error, 1.0) / 8;
  }

  [[nodiscard]] Ruling rule_on(const Step& step) const {
    Ruling ruling{.input_error = worst_error(step.input_gaps()), .output_error = worst_error(step.output_gaps())};
    const Origin origin = origin_of(step);
    ruling.has_exact_inputs = origin.is_exact;
    const bool matches =
        std::ranges::all_of(step.output_gaps(), [](const Gap& gap) { return gap.matches || !gap.is_known(); });
    if (step.golden == nullptr || !ruling.output_error || origin.habit == Habit::uninitialised) {
      ruling.grade.result = step.golden == nullptr ? Result::unpaired : Result::unchecked;
      return ruling;
    }
    ruling.grade.result = Result::matches;
    if (matches && options_.has_tolerance) return ruling;
    for (std::size_t i = 0; i < step.outputs.size(); ++i) {
      const Gap& gap = step.output_gap(i);
      if (!gap.is_known()) continue;
      Grade found = grade(step.outputs[i], gap, origin);
      if (found.result == Result::wrong) doubt(found, step, i);
      if (ruling.operand == nullptr || found.result > ruling.grade.result)
        ruling.grade = std::move(found), ruling.operand = &step.outputs[i], ruling.gap = &gap;
    }
    if (ruling.grade.result <= Result::suspect) look_at_inputs(step, ruling);
    if (ruling.grade.result == Result::follows && matches) ruling.grade = {Result::matches};
    if (is_accused(ruling) && !are_alike(step.actual->type(), step.golden->type()) && heals(ruling.gap->spread.error))
      ruling.grade = {Result::unpaired, 0, "its partner seems to be another operator: what follows agrees"};
    return ruling;
  }

  /// Where something is missing from the picture, an accusation becomes a suspicion.
  void doubt(Grade& found, const Step& step, std::size_t output) const {
    const auto compared = std::ranges::count_if(step.input_gaps(), &Gap::is_known);
    const bool lacks_inputs = compared < std::min(std::ssize(step.inputs), std::ssize(step.golden->inputs));
    const auto is_empty = [](const Operand& input) { return logical_count(*input.actual) == 0; };
    const char* reason = nullptr;
    if (lacks_inputs && std::ranges::none_of(step.inputs, is_empty))
      reason = "some of its inputs could not be compared";
    if (step.actual->call().phase == Phase::gradients && inputs_of(step).empty())
      reason = "what it was computed from was not dumped";
    if (output > 0 && step.actual->call().phase == Phase::forward && heals(step.output_gap(output).spread.error))
      reason = "nothing later shows it, so this output may be scratch space";
    if (reason != nullptr) found = {Result::suspect, found.allowed, reason};
  }

  /// A difference may come from outside the dumped operators: data, weights, or code between them.
  void look_at_inputs(const Step& step, Ruling& ruling) const {
    for (std::size_t i = 0; i < step.inputs.size(); ++i) {
      const Gap& gap = step.input_gap(i);
      const bool is_parameter = step.inputs[i].actual->role == dumps::Role::parameter;
      if (!gap.is_known() || gap.is_identical || (gap.matches && options_.has_tolerance)) continue;
      Origin origin = is_parameter && !has_accused_ ? Origin{.is_exact = true} : background();
      origin.is_backward = step.actual->call().phase != Phase::forward;
      if (origin.spread.error > kMostDrift) continue;
      if (gap.is_discrete && seen_.error == 0) origin.unit = 0;
      const Grade found = grade(step.inputs[i], gap, origin);
      // An input that leaves no trace in the output is a buffer, or is only laid out in another way.
      const double trace =
          std::max(std::min(gap.spread.error, 1.0) / 64, 2 * std::max(usual_drift(), ruling.gap->unit));
      if (found.result < Result::suspect || ruling.output_error.value_or(0) <= trace) continue;
      const bool is_sure = found.result == Result::wrong && !options_.is_later_step;
      ruling.grade = {is_sure ? Result::wrong_input : Result::suspect, found.allowed, found.reason};
      ruling.operand = &step.inputs[i], ruling.gap = &gap;
      if (is_sure) return;
    }
  }

  [[nodiscard]] double usual_drift() const { return quantile({recent_.begin(), recent_.end()}, 0.5); }

  void remember(const Step& step, const Ruling& ruling) {
    has_accused_ |= is_accused(ruling);
    if (ruling.grade.result > Result::wrong_input) return;
    if (ruling.grade.result >= Result::suspect) seen_.widen(ruling.gap->spread);
    for (const Gap& gap : step.output_gaps()) {
      if (!gap.is_known()) continue;
      seen_.widen(gap.spread);
      coarsest_ = std::max(coarsest_, gap.unit);
      if (gap.is_discrete || gap.spread.error > kMostDrift) continue;
      recent_.push_back(gap.spread.error);
      if (recent_.size() > kRecentOutputs) recent_.pop_front();
    }
  }

  /// What comes between the operators in a module is that module's own code.
  void blame_enclosing_modules() {
    for (std::size_t place = 0; place < steps_.size(); ++place) {
      for (std::size_t i = start_of(place); rulings[place].grade.result == Result::wrong && i < place; ++i) {
        if (rulings[i].grade.result != Result::wrong_input) continue;
        rulings[i].grade = {Result::diverged, 0, "its input comes wrong from the module around it"};
        std::string& reason = rulings[place].grade.reason;
        reason += fmt::format("{}inside it, the difference first shows in {} of `{}`", reason.empty() ? "" : "; ",
                              rulings[i].operand->actual->slot(), steps_[i].actual->run());
      }
    }
  }

  const std::vector<Step>& steps_;
  const WalkOptions& options_;
  std::unordered_map<std::string_view, const Step*> by_run_;
  std::unordered_map<std::string, double> usual_growth_;
  Spread seen_;
  double coarsest_ = 0;
  std::deque<double> recent_;
  bool has_accused_ = false;
};

}  // namespace

std::vector<Ruling> walk(const Course& course, const WalkOptions& options) { return Walker(course, options).rulings; }

}  // namespace tileprobe::network
