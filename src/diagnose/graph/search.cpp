#include "diagnose/graph/search.h"

#include <fmt/core.h>

#include <cstring>

#include "base/error.h"
#include "device/graph_launch.h"
#include "diagnose/budget.h"
#include "diagnose/graph/repair.h"

namespace tileprobe {
namespace {

// For one launch and one comparison. Half of the time that is left stays with the test.
constexpr int kMaxTrials = 96;
constexpr double kMaxSearchSeconds = 60;

constexpr std::size_t kMaxSitesNoted = 4;

// Those that take no run to propose.
constexpr std::array kPlainRepairs{write_shadowed_outputs, thaw_counters, saturate_casts, widen_integer_arithmetic,
                                   skip_padding};

/// Empty if the repair does not fit the types or the shapes there, or makes an access go astray.
std::optional<Rerun> rerun_with(const LaunchRecord& record, const Repair& repair, const std::vector<Site>& sites) {
  try {
    std::optional<Rerun> result = rerun(record, repair.apply(sites));
    if (result && result->trace.faults.first_of(Family::memory) < 0) return result;
  } catch (const InputError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

class RepairSearch {
 public:
  RepairSearch(const Compared& compared, const OutputMap::Part& part)
      : compared_(compared), part_(part), record_(*part.record) {}

  std::optional<Finding> run() {
    for (const auto propose : kPlainRepairs) {
      if (auto finding = first_that_mends({propose(record_)})) return finding;
    }
    // A view that leaves its tensor is at fault for that.
    const auto is_overread = [&](const TaintedRange& run) {
      return record_.trace.origins[run.taint].kind == Origin::Kind::beyond_tensor;
    };
    if (std::ranges::any_of(part_.trace().tainted, is_overread)) return std::nullopt;
    return may_try() ? first_that_mends(cut_views(record_)) : std::nullopt;
  }

 private:
  std::optional<Finding> first_that_mends(const std::vector<Repair>& repairs) {
    for (const Repair& repair : repairs) {
      if (!repair.sites.empty() && mends(repair, repair.sites)) return report(repair, fewest_sites(repair));
    }
    // At the other sites it may do harm.
    for (const Repair& repair : repairs) {
      for (const Site site : repair.sites) {
        if (repair.sites.size() > 1 && mends(repair, {site})) return report(repair, {site});
      }
    }
    return std::nullopt;
  }

  /// Empty if the search ends before it is known which of them matter.
  std::vector<Site> fewest_sites(const Repair& repair) {
    std::vector<Site> needed = repair.sites;
    for (const Site site : repair.sites) {
      if (needed.size() == 1) break;
      if (!may_try()) return {};
      std::vector<Site> others = needed;
      std::erase(others, site);
      if (mends(repair, others)) needed = std::move(others);
    }
    return needed;
  }

  [[nodiscard]] bool may_try() const { return trials_ < kMaxTrials && budget_.is_left(); }

  bool mends(const Repair& repair, const std::vector<Site>& sites) {
    if (!may_try()) return false;
    ++trials_;
    const std::optional<Rerun> result = rerun_with(record_, repair, sites);
    if (!result) return false;
    Tolerance tolerance = compared_.comparison.tolerance;
    if (forgives_a_step(repair)) tolerance.atol = 1;
    return compared_.is_mended_by(part_, result->tensors[part_.region].get(), tolerance);
  }

  [[nodiscard]] bool forgives_a_step(const Repair& repair) const {
    const Comparison& comparison = compared_.comparison;
    return repair.leaves_a_step && !is_float(compared_.map.dtype()) && comparison.tolerance.atol < 1 &&
           comparison.max_abs > 1 && part_.elements == Ranges{{0, comparison.count}};
  }

  [[nodiscard]] std::optional<Finding> report(const Repair& repair, const std::vector<Site>& sites) const {
    if (sites.empty()) return std::nullopt;
    Wording wording = repair.describe(sites.front());
    for (const Site other : std::span(sites).subspan(1)) wording.related.push_back({other, "needs the same change"});
    const Ranges wrong = intersect(compared_.wrong, part_.elements);
    wording.seen = "it spoils " + compared_.describe(wrong);
    Finding finding = record_.finding(repair.cause, sites.front(), wording);
    finding.confirmed = true;
    finding.experiment = fmt::format("with {}, all {} elements match{}", repair.change, total_size(part_.elements),
                                     forgives_a_step(repair) ? " to within 1" : "");
    finding.evidence.emplace_back("elements", total_size(wrong));
    return finding;
  }

  const Compared& compared_;
  const OutputMap::Part& part_;
  const LaunchRecord& record_;
  int trials_ = 0;
  Budget budget_{kMaxSearchSeconds, 0.5};
};

}  // namespace

bool changes_an_output(const LaunchRecord& record, const Rerun& result) {
  for (std::size_t i = 0; i < record.tensors.size(); ++i) {
    const LaunchTensor& tensor = record.tensors[i];
    if (tensor.after && std::memcmp(tensor.after.get(), result.tensors[i].get(), tensor.bytes) != 0) return true;
  }
  return false;
}

std::optional<Finding> find_repair(const Compared& compared) {
  if (!compared.map.holds_values()) return std::nullopt;
  // The last launch answers for all of the array that it holds, since a repair may write more or less of it.
  const OutputMap::Part& last = compared.map.unwritten();
  OutputMap::Part whole{last, {{0, compared.actual.count()}}};
  whole.elements = compared.map.elements_at(whole, {{0, last.tensor().addresses().size()}});
  std::vector<OutputMap::Part> parts{whole};
  std::ranges::copy_if(compared.map.parts(), std::back_inserter(parts),
                       [&](const OutputMap::Part& part) { return part.record != last.record; });
  for (const OutputMap::Part& part : parts) {
    const LaunchRecord& record = *part.record;
    // After an access out of bounds, wrong numbers need no other cause.
    if (!record.launch.graph || record.trace.faults.first_of(Family::memory) >= 0) continue;
    if (intersect(compared.wrong, part.elements).empty()) continue;
    if (auto finding = RepairSearch(compared, part).run()) return finding;
  }
  return std::nullopt;
}

std::vector<Finding> repairs_that_matter(const LaunchRecord& record) {
  std::vector<Finding> notes;
  for (const auto propose : kPlainRepairs) {
    const Repair repair = propose(record);
    for (const Site site : std::span(repair.sites).last(std::min(repair.sites.size(), kMaxSitesNoted))) {
      const std::optional<Rerun> result = rerun_with(record, repair, {site});
      if (!result || !changes_an_output(record, *result)) continue;
      notes.push_back(record.finding(repair.cause, site, repair.describe(site)));
      notes.back().seen = fmt::format("with {}, the launch gives other results", repair.change);
    }
  }
  return notes;
}

}  // namespace tileprobe
