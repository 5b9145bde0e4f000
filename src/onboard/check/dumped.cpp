#include "onboard/check/dumped.h"

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>

#include "base/error.h"
#include "cause/precision/stage.h"
#include "device/iteration_races.h"
#include "dumps/layouts.h"
#include "ir/operations/bounds.h"
#include "onboard/check/bounds.h"

namespace tileprobe::onboard {
namespace {

constexpr std::int64_t kSamples = 64;
constexpr double kSlackUlps = 2.5;
/// A process may map only so many files at a time.
constexpr std::size_t kMostCopiedBytes = std::size_t{4} << 20;

std::optional<Scope> scope_of(const dumps::Entry& entry) {
  if (!entry.load || !entry.dtype || bits(*entry.dtype) < 8) return std::nullopt;
  if (entry.desc) return Scope::probes;
  if (entry.role != dumps::Role::input && entry.role != dumps::Role::output) return std::nullopt;
  if (entry.kind == "operator") return Scope::launch;
  if (entry.kind == "tdump") return Scope::boxes;
  return entry.kind == "pl-args" && !entry.shape.empty() ? std::optional(Scope::tasks) : std::nullopt;
}

std::string launch_key(const dumps::Entry& entry, Scope scope) {
  if (scope == Scope::boxes) return std::filesystem::path(entry.file).parent_path();
  return scope == Scope::probes ? "" : entry.file;
}

Reading reading_of(const dumps::Entry& entry) {
  const Tensor stored = dumps::is_private_layout(entry.layout) ? dumps::load_as(entry, {"ND"}) : entry.load();
  Reading reading{&entry, bytes_of(stored.dtype, stored.count()) <= kMostCopiedBytes ? stored.clone() : stored};
  if (entry.raw_shape.empty() || entry.offsets.size() != stored.shape.size()) {
    reading.raw_count = entry.dumped ? count_of(entry.shape) : stored.count();
    reading.positions = {{0, stored.count()}};
    return reading;
  }
  const Box box{entry.offsets, stored.shape};
  if (entry.raw_shape.size() != stored.shape.size() || ir::clipped(box, entry.raw_shape).extents != box.extents)
    refuse("its box of {} at {} leaves its tensor of {}", to_string(box.extents), to_string(box.offsets),
           to_string(entry.raw_shape));
  reading.raw_count = count_of(entry.raw_shape);
  if (stored.count() > 0) reading.positions = runs_of(entry.raw_shape, box);
  return reading;
}

}  // namespace

std::vector<DumpedLaunch> launches_in(const dumps::Catalog& catalog) {
  struct Open {
    std::size_t index = 0;
    std::set<std::string> labels;
  };
  std::vector<DumpedLaunch> launches;
  std::map<std::pair<Scope, std::string>, std::vector<Open>> open;
  for (const dumps::Entry& entry : catalog.entries) {
    const std::optional<Scope> scope = scope_of(entry);
    if (!scope) continue;
    // An operand of a task that comes a second time is of the next launch.
    std::vector<Open>& those = open[{*scope, launch_key(entry, *scope)}];
    auto own = those.begin();
    while (own != those.end() && scope == Scope::boxes && !own->labels.insert(entry.label()).second) ++own;
    if (own == those.end()) {
      own = those.insert(own, {launches.size(), {entry.label()}});
      launches.push_back({*scope});
    }
    launches[own->index].entries.push_back(&entry);
  }
  return launches;
}

std::int64_t core_number(const std::string& core) {
  return std::strtoll(core.c_str() + (core.find_last_not_of("0123456789") + 1), nullptr, 10);
}

Readings load_readings(const DumpedLaunch& launch, std::vector<dumps::Skipped>& skipped) {
  Readings readings;
  for (const dumps::Entry* entry : launch.entries) {
    try {
      if (Reading reading = reading_of(*entry); reading.values.count() > 0) readings.push_back(std::move(reading));
    } catch (const InputError& error) {
      skipped.push_back(dumps::Skipped::from(entry->file, error.what()));
    }
  }
  std::ranges::stable_sort(readings, {},
                           [](const Reading& each) { return std::pair(each.entry->order, !each.is_input()); });
  return readings;
}

Likeness likeness(std::span<const double> simulated, std::span<const double> dumped, DType dtype) {
  double product = 0, squares = 0, dumped_squares = 0, telling = 0;
  for (std::size_t i = 0; i < simulated.size(); ++i) {
    if (!std::isfinite(simulated[i]) || !std::isfinite(dumped[i])) continue;
    product += simulated[i] * dumped[i];
    squares += simulated[i] * simulated[i];
    dumped_squares += dumped[i] * dumped[i];
  }
  const double typical = std::sqrt(squares / static_cast<double>(std::max<std::size_t>(simulated.size(), 1)));
  const double share = is_float(dtype) ? std::max(0.02, 6 * epsilon(dtype)) : 0;
  Likeness found{.cosine = squares * dumped_squares > 0 ? product / std::sqrt(squares * dumped_squares) : 0};
  for (std::size_t i = 0; i < simulated.size(); ++i) {
    if (simulated[i] == 0 && dumped[i] == 0) continue;
    const double gap = cause::precision::distance(simulated[i], dumped[i]);
    const double near = is_float(dtype)                               ? share * (std::abs(simulated[i]) + typical / 4)
                        : bits(dtype) == 8 && dtype != DType::boolean ? 1
                                                                      : 0;
    const bool is_near = gap == 0 || (std::isfinite(gap) && gap <= near);
    ++telling;
    found.share += is_near ? 1 : 0;
    found.error += gap == 0 ? 0 : is_near ? gap / near : 1;
  }
  if (telling == 0) return {.share = simulated.empty() ? 0.0 : 1.0};
  found.share /= telling;
  found.error /= telling;
  return found;
}

Likeness likeness(const flow::Tape& tape, const flow::Ids& ids, const Tensor& values) {
  std::int64_t known = 0;
  for (const flow::Run& run : ids.runs()) known += run.first == flow::kUnknown ? 0 : run.count;
  const std::int64_t stride = std::max<std::int64_t>(known / kSamples, 1) | 1;
  Numbers simulated, dumped;
  std::int64_t next = 0;
  ids.visit({0, std::min(ids.size(), values.count())}, [&](flow::Run run, std::int64_t position) {
    if (run.first == flow::kUnknown) return;
    for (; next < run.count; next += stride) {
      simulated.push_back(tape.value(run.at(next)));
      dumped.push_back(values.at(position + next));
    }
    next -= run.count;
  });
  return likeness(simulated, dumped, values.dtype);
}

double slack(DType dtype, double value, double text_error) { return kSlackUlps * ulp(dtype, value) + text_error; }

}  // namespace tileprobe::onboard
