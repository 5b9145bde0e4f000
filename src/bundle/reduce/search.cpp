#include "bundle/reduce/search.h"

#include <filesystem>
#include <set>

#include "device/device.h"
#include "device/record.h"
#include "diagnose/guide/likeness.h"

namespace tileprobe::bundle {
namespace {
namespace searching {

constexpr int kMostRounds = 3;

bool is_copy_of(const std::optional<Location>& one, const std::optional<Location>& other) {
  if (!one || !other) return !one && !other;
  return one->line == other->line &&
         std::filesystem::path(one->file).filename() == std::filesystem::path(other->file).filename();
}

bool has_fault(const Report& report, const Finding& fault) {
  return std::ranges::any_of(report.findings, [&](const Finding& each) {
    return each.cause == fault.cause && is_copy_of(each.location, fault.location);
  });
}

/// Failure need not grow with a size, so these are tried from the smallest up, where runs are cheap: whole tiles, one
/// element or one unit more than those, and the size's own halves.
std::set<std::int64_t> ladder_below(std::int64_t value) {
  const std::int64_t unit = value & -value;
  std::set<std::int64_t> rungs;
  for (std::int64_t power = 1; power <= value / 2 + 1; power *= 2) {
    rungs.insert({power, power + 1, 2 * power, value / power});
    if (power > unit) rungs.insert(power + unit);
    if (power >= kBlockBytes) rungs.insert(power + value % power);
  }
  std::erase_if(rungs, [&](std::int64_t rung) { return rung < 1 || rung >= value; });
  return rungs;
}

class Search {
 public:
  Search(Values values, const Attempt& attempt) : best_(std::move(values)), attempt_(attempt) {}

  Values finish() {
    for (int round = 0; round < kMostRounds; ++round) {
      const Values before = best_;
      for (std::size_t i = 0; i < best_.size(); ++i) lower(i);
      while (halve_together()) {
      }
      if (best_ == before) break;
    }
    return best_;
  }

 private:
  bool improve(std::vector<Values> candidates) {
    std::erase_if(candidates, [&](const Values& each) { return rejected_.contains(each); });
    const std::optional<std::size_t> kept = candidates.empty() ? std::nullopt : attempt_(candidates);
    for (std::size_t i = 0; i < kept.value_or(candidates.size()); ++i) rejected_.insert(candidates.at(i));
    if (kept) best_ = candidates.at(*kept);
    return kept.has_value();
  }

  void lower(std::size_t index) {
    std::vector<Values> candidates;
    for (const std::int64_t rung : ladder_below(best_[index])) candidates.emplace_back(best_)[index] = rung;
    improve(std::move(candidates));
  }

  /// A size may be tied to a tile or to the number of cores, so that neither can shrink alone.
  bool halve_together() {
    std::vector<Values> candidates;
    for (std::size_t i = 0; i < best_.size(); ++i) {
      for (std::size_t j = i + 1; j < best_.size(); ++j) {
        if (best_[i] < 2 || best_[j] < 2) continue;
        Values& halved = candidates.emplace_back(best_);
        halved[i] /= 2;
        halved[j] /= 2;
      }
    }
    return improve(std::move(candidates));
  }

  Values best_;
  const Attempt& attempt_;
  std::set<Values> rejected_;
};

}  // namespace searching
}  // namespace

Extent extent_so_far() {
  Extent extent;
  for (const auto& record : Device::instance().history()) {
    ++extent.launches;
    extent.cores = std::max<std::int64_t>(extent.cores, record->launch.blocks);
    for (std::size_t region = 0; region < record->tensors.size(); ++region) {
      extent.elements += record->tensors[region].addresses().size() * 8 / bits(record->dtype_of(region));
      extent.stores += std::ssize(record->trace.regions[region].stores);
    }
  }
  return extent;
}

std::vector<Reduced::Change> changes_between(const Extent& before, const Extent& after) {
  return {{"launches", before.launches, after.launches},
          {"elements", before.elements, after.elements},
          {"cores", before.cores, after.cores},
          {"stores", before.stores, after.stores}};
}

bool keeps_failure(const Report& first, const Report& again) {
  using namespace searching;
  const auto is_old_obstacle = [&](const Obstacle& obstacle) {
    return std::ranges::any_of(first.obstacles, [&](const Obstacle& each) {
      return each.kind == obstacle.kind && is_copy_of(each.location, obstacle.location);
    });
  };
  if (again.verdict != first.verdict || again.verdict == Verdict::pass || again.launches == 0 ||
      !std::ranges::all_of(again.obstacles, is_old_obstacle) ||
      !std::ranges::all_of(again.findings, [&](const Finding& each) { return has_fault(first, each); }))
    return false;
  if (!first.findings.empty()) return has_fault(again, first.findings.front());
  const auto before = guide::failed_comparisons(first);
  if (before.empty()) return again.summary == first.summary;
  return std::ranges::any_of(guide::failed_comparisons(again), [&](const ComparisonResult* each) {
    return is_copy_of(each->location, before.front()->location);
  });
}

Values shrink(Values values, const Attempt& attempt) { return searching::Search(std::move(values), attempt).finish(); }

}  // namespace tileprobe::bundle
