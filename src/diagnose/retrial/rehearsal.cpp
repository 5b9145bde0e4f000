#include "diagnose/retrial/rehearsal.h"

#include <cmath>
#include <map>
#include <set>

#include "cause/root_cause.h"
#include "compare/compare.h"
#include "device/device.h"
#include "flow/evaluation.h"
#include "numeric/same.h"

namespace tileprobe::retrial {
namespace {

constexpr std::size_t kMostLaunches = 8;
// A test that failed narrowly may be passed by chance.
constexpr double kLargestErrorKept = 0.25;

/// The launches whose results some elements may be made from. All that a launch is given counts, since a changed kernel
/// may read other parts of it.
std::set<std::int32_t> launches_behind(const flow::Tape& tape, const flow::Ids& ids) {
  std::vector<bool> is_behind(tape.events().size());
  const auto mark = [&](const flow::Ids& operand) {
    tape.for_each_event_in(operand, [&](std::size_t index) { is_behind[index] = true; });
  };
  mark(ids);
  std::set<std::int32_t> launches;
  for (std::size_t index = is_behind.size(); index-- > 0;) {
    const flow::Event& event = tape.events()[index];
    if (event.role == flow::Role::result && is_behind[index]) launches.insert(event.place.launch);
    const bool is_given = event.role == flow::Role::argument && launches.contains(event.place.launch);
    if (is_given || (is_behind[index] && !event.is_in_kernel())) std::ranges::for_each(event.operands, mark);
  }
  return launches;
}

std::size_t region_of(const LaunchRecord& record, const flow::Event& tensor) {
  return std::ranges::find(record.flow.tensors, tensor.label, &TensorFlow::label) - record.flow.tensors.begin();
}

/// Gives a launch's tensor the values that an earlier, changed launch has led to.
void hand_over(const flow::Tape& tape, const flow::Event& argument, const flow::Evaluation& evaluation,
               LaunchTensor& tensor) {
  const std::vector<double> recorded = tape.values(argument.operands[0]), now = evaluation.values(argument.operands[0]);
  Snapshot changed;
  for (std::size_t i = 0; i < now.size(); ++i) {
    if (is_same_number(now[i], recorded[i])) continue;
    if (!changed) changed = snapshot_of(tensor.before.get(), tensor.bytes);
    store(argument.recipe.dtype, changed.get(), static_cast<std::int64_t>(i), now[i]);
  }
  if (changed) tensor.before = changed;
}

std::vector<double> values_in(const Snapshot& bytes, const flow::Event& result) {
  std::vector<double> values(result.count);
  cast(DType::f64, values.data(), result.recipe.dtype, bytes.get(), result.count, {});
  return values;
}

}  // namespace

Rehearsal::Rehearsal(const cause::Failure& failure) : failure_(failure), needed_(failure.actual) {
  const std::set<std::int32_t> numbers = launches_behind(failure.tape, failure.actual);
  for (const auto& record : Device::instance().history()) {
    if (numbers.contains(record->number)) launches_.push_back(record.get());
  }
  if (launches_.size() > kMostLaunches || !std::ranges::all_of(launches_, &LaunchRecord::is_replayable)) {
    launches_.clear();
    return;
  }
  for (const flow::Event& event : failure.tape.events()) {
    if (event.role == flow::Role::argument && launch_of(event) != nullptr) needed_.append(event.first);
  }
  tolerance_ = cause::tolerance_for_mends(failure);
  golden_ = failure.tape.values(failure.golden);
  recorded_error_ = error_of(failure.tape.values(failure.actual));
}

const LaunchRecord* Rehearsal::launch_of(const flow::Event& event) const {
  const auto found = std::ranges::find(launches_, event.place.launch, &LaunchRecord::number);
  return found == launches_.end() ? nullptr : *found;
}

double Rehearsal::error_of(const std::vector<double>& actual) const {
  double sum = 0;
  for (const Range range : failure_.wrong) {
    for (std::int64_t i = range.begin; i < range.end; ++i) {
      if (std::isfinite(golden_[i])) sum += std::isnan(actual[i]) ? INFINITY : std::abs(actual[i] - golden_[i]);
    }
  }
  return sum;
}

bool Rehearsal::passes_with(const Run& run) const {
  std::optional<LaunchRecord> current;
  std::vector<Snapshot> results;
  bool has_failed = false;
  const flow::Rewrite rewrite = [&](const flow::Event& event, const flow::Evaluation& evaluation) {
    const bool is_tensor = event.role == flow::Role::argument || event.role == flow::Role::result;
    const LaunchRecord* record = is_tensor && !has_failed ? launch_of(event) : nullptr;
    if (record == nullptr) return std::vector<double>();
    if (!current || current->number != record->number) {
      current = *record;
      results.clear();
    }
    const std::size_t region = region_of(*record, event);
    if (event.role == flow::Role::argument) {
      if (record != launches_.front()) hand_over(failure_.tape, event, evaluation, current->tensors.at(region));
      return std::vector<double>();
    }
    if (results.empty()) results = run(*current);
    has_failed = results.empty();
    return has_failed ? std::vector<double>() : values_in(results.at(region), event);
  };
  const flow::Edit host_alone = [&](const flow::Event& event, flow::Recipe& recipe) {
    recipe.is_frozen = has_failed || event.is_in_kernel();
  };
  const flow::Evaluation evaluation(failure_.tape, host_alone, needed_, rewrite);
  if (has_failed) return false;

  const std::vector<double> actual = evaluation.values(failure_.actual);
  if (error_of(actual) > kLargestErrorKept * recorded_error_) return false;
  bool passes = true;
  for_each_mismatch_run(Tensor::over(DType::f64, {std::ssize(actual)}, actual.data()),
                        Tensor::over(DType::f64, {std::ssize(golden_)}, golden_.data()), tolerance_,
                        [&](std::int64_t, std::int64_t) { passes = false; });
  return passes;
}

}  // namespace tileprobe::retrial
