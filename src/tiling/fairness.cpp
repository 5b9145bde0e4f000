#include "tiling/fairness.h"

#include <algorithm>

#include "tiling/prints.h"

namespace tileprobe::tiling {
namespace {

constexpr std::int64_t kFewestEvaluationsOfData = 128;
constexpr double kDearestCostOfResizing = 2;

bool has_same_data(const LaunchPrint& failing, const LaunchPrint& changed, const Slip& slip,
                   const std::set<std::string>& compared) {
  if (failing.tensors.size() != changed.tensors.size()) return false;
  const auto outputs = std::ranges::count_if(changed.tensors, [](const TensorPrint& each) { return each.written > 0; });
  int tilings = 0, workspaces = 0;
  for (std::size_t i = 0; i < failing.tensors.size(); ++i) {
    const TensorPrint &old = failing.tensors[i], &now = changed.tensors[i];
    if (old.contents == now.contents) continue;
    const bool keeps_size = old.bytes == now.bytes || slip.kind == Slip::Kind::layout;
    if (keeps_size && now.written == 0 && now.bytes <= kLargestTiling && (now.viewed_as.empty() || now.bytes <= 1024)) {
      ++tilings;
    } else if (old.is_blank && now.is_blank && !compared.contains(now.name) && (now.written == 0 || outputs > 1)) {
      ++workspaces;
    } else {
      return false;
    }
  }
  // More memory hides any overrun.
  const bool is_only_resized =
      workspaces > 0 && tilings == 0 && failing.values == changed.values && failing.blocks == changed.blocks;
  return tilings <= 1 && workspaces <= 1 && !(is_only_resized && slip.cost > kDearestCostOfResizing);
}

std::int64_t written_twice(const Run& run) {
  std::int64_t bytes = 0;
  for (const LaunchPrint& launch : run.launches) {
    for (const TensorPrint& tensor : launch.tensors) bytes += std::max<std::int64_t>(tensor.stored - tensor.written, 0);
  }
  return bytes;
}

}  // namespace

bool is_same_task(const Run& failing, const Run& changed, const Slip& slip, const std::set<std::string>& compared) {
  if (changed.launches.size() < failing.launches.size() || changed.readings.size() != failing.readings.size())
    return false;
  // Later launches get what the first has mended, or has overwritten.
  const auto first_changed =
      std::ranges::mismatch(failing.launches, changed.launches, {}, &LaunchPrint::results, &LaunchPrint::results);
  for (std::size_t i = 0; i < failing.launches.size(); ++i) {
    if (!has_same_data(failing.launches[i], changed.launches[i], slip, compared)) return false;
    if (failing.launches.begin() + static_cast<std::ptrdiff_t>(i) == first_changed.in1) break;
  }
  // A native program's golden is seen only if it fails, so its loops over the data are held to their bounds too.
  for (std::size_t dial = 0; dial < failing.readings.size(); ++dial) {
    const Reading &old = failing.readings[dial], &now = changed.readings[dial];
    const bool is_data = !old.in_kernel && std::min(old.count, now.count) >= kFewestEvaluationsOfData;
    if (is_data && old.is_steady() && old.bits != 1 && now.is_steady() && old.least != now.least) return false;
  }
  // With the same results as before, only a changed golden can have made the test pass.
  const bool has_new_results = first_changed.in1 != failing.launches.end();
  const auto is_kept = [&](const Compared& old) {
    return std::ranges::any_of(changed.goldens, [&](const Compared& now) {
      return has_new_results ? old.may_share_golden(now) : old.golden == now.golden;
    });
  };
  return changed.goldens.empty() || std::ranges::all_of(failing.goldens, is_kept);
}

bool is_as_demanding(const Run& failing, const Run& changed, const Slip& slip) {
  if (slip.kind == Slip::Kind::key || slip.kind == Slip::Kind::layout || slip.kind == Slip::Kind::overflow) return true;
  if (repeats_work(changed, failing) && slip.kind != Slip::Kind::limit) return false;
  for (std::size_t i = 0; i < failing.launches.size(); ++i) {
    const LaunchPrint &old = failing.launches[i], &now = changed.launches[i];
    if (old.key != now.key || (old.writing_cores > 1 && now.writing_cores <= 1)) return false;
    // Any large number of blocks covers a gap.
    if (now.blocks > old.blocks && now.blocks > 2 * std::max<std::int64_t>(now.writing_cores, 1)) return false;
  }
  // These change the shape of the work by their nature, or are too likely to doubt.
  const bool may_reshape = slip.kind == Slip::Kind::order || slip.kind == Slip::Kind::limit ||
                           slip.kind == Slip::Kind::alignment || slip.cost < 1;
  if (slip.kind == Slip::Kind::order) return true;
  for (std::size_t dial = 0; dial < failing.readings.size(); ++dial) {
    const Reading &old = failing.readings[dial], &now = changed.readings[dial];
    if (!old.in_kernel || old.count == 0 || old.bits == 1) continue;
    const bool is_stilled = !old.is_steady() && now.is_steady();
    if (may_reshape ? is_stilled && now.most == 0 && old.least == 0 && slip.kind != Slip::Kind::rounding
                    : is_stilled || now.count == 0)
      return false;
  }
  return true;
}

bool repeats_work(const Run& run, const Run& other) { return written_twice(run) > 0 && written_twice(other) == 0; }

bool skips_code(const Run& run, const Run& failing, const Run& mended) {
  for (std::size_t dial = 0; dial < run.readings.size(); ++dial) {
    const bool is_run = failing.readings[dial].in_kernel && mended.readings[dial].in_kernel;
    // Only constants have no order, and a fork does not read them.
    if (is_run && failing.readings[dial].order > 0 && run.readings[dial].count == 0) return true;
  }
  return false;
}

bool shows_wrong_key(const Run& failing, const Run& changed) {
  for (std::size_t i = 0; i < failing.launches.size(); ++i) {
    const LaunchPrint &old = failing.launches[i], &now = changed.launches[i];
    if (old.key == now.key) continue;
    const auto agree = [](const TensorPrint& one, const TensorPrint& other) {
      return one.viewed_as.empty() || other.viewed_as.empty() || one.viewed_as == other.viewed_as;
    };
    if ((old.writing_cores == 0 && !old.is_faulty) || !std::ranges::equal(old.tensors, now.tensors, agree)) return true;
  }
  return false;
}

std::optional<std::pair<std::int64_t, std::int64_t>> first_difference(const Reading& one, const Reading& other) {
  for (std::int64_t turn = 0; turn < std::min({one.count, other.count, Reading::kSamples}); ++turn) {
    if (one.samples[turn] != other.samples[turn]) return std::pair(one.samples[turn], other.samples[turn]);
  }
  return std::nullopt;
}

}  // namespace tileprobe::tiling
