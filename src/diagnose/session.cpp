#include "diagnose/session.h"

#include "device/device.h"
#include "diagnose/conclusion.h"
#include "diagnose/golden.h"
#include "diagnose/ledger.h"
#include "numeric/cast.h"
#include "tensor/layout.h"

namespace tileprobe {
namespace {

Tensor array_of(const flow::Tape& tape, const flow::Ids& ids) {
  const std::vector<double> values = tape.values(ids);
  Tensor array = allocate(tape.event_of(ids.at(0)).recipe.dtype, {ids.size()});
  cast(array.dtype, mutable_data(array), DType::f64, values.data(), values.size());
  return array;
}

/// A test may widen an output before it compares.
DType type_as_launched(const flow::Tape& tape, flow::Id id) {
  const DType own = tape.event_of(id).recipe.dtype;
  for (const flow::Event* event = nullptr; id != flow::kUnknown; id = event->operands[0].at(id - event->first)) {
    event = &tape.event_of(id);
    if (event->role == flow::Role::result && is_float(own) && is_float(event->recipe.dtype))
      return coarser(own, event->recipe.dtype);
    if (event->recipe.kind != flow::Kind::move && event->recipe.kind != flow::Kind::cast) break;
  }
  return own;
}

}  // namespace

struct Session::State : Ledger {
  bool lacks_golden = false;  ///< The test failed after a launch, and no variable held one.
};

Session::Session() : state_(std::make_unique<State>()) {}
Session::~Session() = default;

void Session::set_listener(Listener listener) { state_->listener = std::move(listener); }

bool Session::has_repaired() const { return state_->has_repaired; }

void Session::skip_repairs() { state_->seeks_repairs = false; }

void Session::observe(const Observation& observation) {
  const auto is_constant = [](const Tensor& tensor) {
    return tensor.count() > 1 && std::ranges::all_of(tensor.strides, [](std::int64_t stride) { return stride == 0; });
  };
  // A mask such as isclose(y, 0) is no verdict on a result.
  if (!observation.passed && is_constant(observation.golden)) return;
  state_->add(observation);
}

void Session::seek_golden(const std::vector<NamedTensor>& candidates) {
  const std::vector<Output> outputs = recent_outputs();
  const auto is_compared = [&](const Output& output) {
    return output.record != outputs.front().record || output.trace().written.empty() || state_->has_compared(output);
  };
  const std::size_t launches = Device::instance().history().size();
  bool has_compared = false;
  // Only what came after the last launch counts, and not the earlier tests of a suite.
  for (const Judged& judged : state_->comparisons) {
    if (judged.launches_before == launches && judged.counts_as_failed({.passed = false})) return;
    has_compared |= judged.launches_before == launches;
  }
  if (outputs.empty() || (has_compared && std::ranges::all_of(outputs, is_compared))) return;
  std::optional<GoldenPair> pair = likeliest_golden(candidates);
  const flow::Recording* recording = flow::recording();
  const std::optional<Sides> sides = !pair && recording != nullptr ? compared_by_hand(recording->tape) : std::nullopt;
  if (sides) {
    pair = {array_of(recording->tape, sides->actual), array_of(recording->tape, sides->golden), kGoldenFromTape};
  }
  state_->lacks_golden |= !pair;
  if (!pair) return;
  Tolerance tolerance = default_tolerance(
      sides ? type_as_launched(recording->tape, sides->actual.at(0)) : pair->actual.dtype, pair->golden.dtype);
  // The test did fail, so if this tolerance passes, the test's is tighter.
  if (compare(pair->actual, pair->golden, tolerance).mismatches == 0) tolerance = {};
  Judged& judged = state_->add({pair->actual, pair->golden, tolerance, false}, sides);
  judged.result.golden_source = pair->source;
  judged.inquiry.is_tolerance_guessed = true;
}

void Session::compare_with_file(const std::string& output, const std::string& golden_file) {
  const GoldenPair pair = golden_from_file(output, golden_file);
  Judged& judged = state_->add({pair.actual, pair.golden, default_tolerance(pair.actual.dtype, pair.golden.dtype)});
  judged.passed = judged.result.comparison.mismatches == 0;
  judged.result.golden_source = pair.source;
}

bool Session::needs_recording(const TestOutcome& outcome) {
  return !state_->open_failures(outcome).empty() ||
         (state_->lacks_golden && !outcome.passed && state_->spoiled_launches({}).empty());
}

Report Session::conclude(const TestOutcome& outcome) {
  if (flow::recording() != nullptr) inquire(flow::recording()->tape, state_->open_failures(outcome));
  return conclusion_of(*state_, outcome);
}

}  // namespace tileprobe
