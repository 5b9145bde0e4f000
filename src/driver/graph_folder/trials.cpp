#include "driver/graph_folder/trials.h"

#include <algorithm>
#include <cmath>

#include "bisect/difference.h"
#include "bisect/run.h"
#include "bisect/same_graph.h"
#include "driver/generated_input.h"
#include "formats/wording.h"
#include "graphs/reading/emitter.h"
#include "graphs/reading/settings.h"

namespace tileprobe::driver {
namespace {

namespace reading = graphs::reading;

/// Even rounds have both signs. Odd ones are positive, for logarithms, roots and integer division.
Tensor generated(DType dtype, const Shape& shape, std::int64_t slot, std::size_t round, std::int64_t index_limit) {
  InputRange range = round % 2 == 0 ? InputRange{} : InputRange{.lowest = 0.05F, .highest = 1.05F, .avoids_zero = true};
  range.integers = std::min(range.integers, index_limit);
  return generated_input(dtype, shape, range, static_cast<std::uint64_t>(slot) * 1000 + round);
}

/// A body may ask for the size or an element of an argument that it does not take.
std::vector<reading::Parameter> arguments_of(const graphs::model::Function& entry) {
  std::vector<reading::Parameter> all;
  for (const auto& [magic, raw] : entry.raw_tensors) {
    const auto is_port = [&](const auto& port) { return entry.tensor(port.tensor).raw == raw.magic; };
    if (std::ranges::any_of(entry.incasts, is_port) || std::ranges::any_of(entry.outcasts, is_port))
      all.push_back({raw.symbol, reading::dtype_of(raw), raw.shape});
  }
  return all;
}

/// The static shapes, and the user's files.
reading::Setting known_of(std::span<const reading::Parameter> parameters, const std::string& body, GivenInputs& given) {
  ir::Graph graph{.name = body};
  std::vector<Tensor> inputs;
  for (const reading::Parameter& each : parameters) {
    graph.parameters.push_back(graph.add_value({each.dtype, each.shape}, each.name));
    inputs.push_back({.dtype = each.dtype, .shape = graph.values.back().type.is_dynamic() ? Shape() : each.shape});
  }
  given.apply(graph, inputs);
  reading::Setting known;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const reading::Parameter& parameter = parameters[i];
    known.shapes.try_emplace(parameter.name, parameter.shape);
    if (inputs[i].owner == nullptr) continue;
    known.shapes[parameter.name] = inputs[i].shape;
    known.given[parameter.name] = inputs[i];
    const auto dynamic = std::ranges::find(parameter.shape, ir::kDynamic);
    if (known.extent == 0 && dynamic != parameter.shape.end())
      known.extent = inputs[i].shape[dynamic - parameter.shape.begin()];
  }
  return known;
}

class Planner {
 public:
  Planner(const Body& body, TrialPlan& plan) : dumps_(body.dumps()), plan_(plan) {}

  /// Takes the first candidate in which the body gives finite results; failing that, the first in which it runs.
  void choose(std::span<const reading::Iterations> candidates) {
    for (const reading::Iterations& iterations : candidates) {
      if (iterations.empty() || was_tried(iterations.back())) continue;
      std::vector<BodyTrial> trials;
      is_telling_ = false;
      for (const reading::Setting& setting : iterations) add(setting, trials);
      if (trials.size() == 1) add(reading::Setting(trials.front().setting), trials);
      if (is_telling_ || plan_.trials.empty()) plan_.trials = std::move(trials);
      if (is_telling_) return;
    }
    plan_.obstacle = plan_.trials.empty() ? failure_ : "it gives no finite result on the inputs that were tried";
  }

 private:
  /// Of the first stage that has one.
  std::optional<reading::Translation> first_translation(const reading::Setting& setting) {
    for (; reference_ < dumps_.size(); ++reference_) {
      try {
        return reading::translate(*dumps_[reference_], plan_.parameters, setting);
      } catch (const InputError& error) {
        if (reference_ == 0 || has_translated_) fail(error.what());
        if (has_translated_) break;
      }
    }
    return std::nullopt;
  }

  /// To a body that takes no size and no integer, all candidates are one.
  bool was_tried(const reading::Setting& setting) {
    if (!std::ranges::all_of(plan_.parameters, is_float, &reading::Parameter::dtype)) return false;
    const std::optional<reading::Translation> translation = first_translation(setting);
    if (!translation) return false;
    const auto last = std::exchange(last_tried_, translation->graph);
    return last && bisect::same_graph(*last, *last_tried_);
  }

  void fail(const std::string& cause) {
    if (!std::exchange(has_failed_, true)) failure_ = cause;
  }

  void add(const reading::Setting& setting, std::vector<BodyTrial>& trials) {
    const std::optional<reading::Translation> translation = first_translation(setting);
    if (!translation) return;
    has_translated_ = true;
    BodyTrial trial{setting};
    const auto describe = [&](const std::string& part) {
      trial.description.append(trial.description.empty() ? "" : ", ") += formats::printable(part);
    };
    for (const auto& [index, value] : setting.indices) describe(fmt::format("{}={}", index, value));
    if (setting.any_index) describe(fmt::format("every index {}", *setting.any_index));
    for (const reading::Parameter& each : plan_.parameters) {
      const Shape shape = each.shape_in(setting);
      const auto given = setting.given.find(each.name);
      const bool is_given = given != setting.given.end();
      trial.inputs.push_back(is_given ? given->second.clone()
                                      : generated(each.dtype, shape, each.slot, trials.size(),
                                                  std::min(translation->index_limit, setting.datum + 1)));
      if (shape != each.shape) describe(fmt::format("{}: {}", each.name, to_string(shape)));
    }
    const bisect::Run run = bisect::run_on_copies(*translation->graph, {}, bisect::Placement(trial.inputs),
                                                  {.garbage = kTrialGarbage, .tracks = false});
    const Fault* fault = bisect::new_fault(run.trace, {});
    if (fault != nullptr || !run.obstacle.empty())
      return fail(fmt::format("no setting was found in which it runs cleanly; with {}, {}",
                              trial.description.empty() ? "generated inputs" : trial.description,
                              fault != nullptr ? fault->wording.message : run.obstacle));
    is_telling_ |= std::ranges::none_of(plan_.parameters, &reading::Parameter::is_output);
    for (std::size_t i = 0; i < trial.inputs.size() && !is_telling_; ++i) {
      if (bisect::same_bytes(trial.inputs[i], run.arguments[i])) continue;
      const Tensor sides[] = {trial.inputs[i], run.arguments[i]};
      bisect::for_each_sound(sides, {}, [&](std::int64_t, std::span<const double> values) {
        is_telling_ |= values[0] != values[1] && std::isfinite(values[1]);
      });
    }
    trials.push_back(std::move(trial));
  }

  std::vector<const reading::BodyDump*> dumps_;
  TrialPlan& plan_;
  std::shared_ptr<const ir::Graph> last_tried_;
  std::size_t reference_ = 0;
  bool has_translated_ = false;
  bool is_telling_ = false;
  bool has_failed_ = false;
  std::string failure_ = "none of the sizes that were tried leads to it; give the kernel's inputs";
};

}  // namespace

TrialPlan plan_trials(const Body& body, const graphs::model::File* program, GivenInputs& given) {
  const std::vector<const reading::BodyDump*> dumps = body.dumps();
  if (dumps.empty()) return {.obstacle = body.stages.front().obstacle};
  const graphs::model::Function* entry = program != nullptr ? reading::entry_of(*program) : nullptr;
  TrialPlan plan;
  std::vector<reading::Parameter> named;
  try {
    plan.parameters = reading::parameters_of(dumps);
    named = entry != nullptr ? arguments_of(*entry) : named;
  } catch (const InputError& error) {
    return {.obstacle = error.what()};
  }
  named.insert(named.begin(), plan.parameters.begin(), plan.parameters.end());
  const reading::Setting known = known_of(named, body.name, given);
  try {
    Planner(body, plan).choose(reading::candidate_settings(*dumps.front(), body.name, program, known));
  } catch (const InputError& error) {
    plan.obstacle = fmt::format("its loops cannot be followed: {}", error.what());
  }
  return plan;
}

}  // namespace tileprobe::driver
