#include "device/fault_findings.h"

#include <fmt/core.h>

#include "machine/core_name.h"

namespace tileprobe {
namespace {

constexpr std::size_t kMaxConsequencesShown = 2;

/// The loop that every sample of an endless kernel lies in.
std::optional<Location> endless_loop(const LaunchRecord& record) {
  const Trace& trace = record.trace;
  std::vector<std::vector<Location>> stacks;
  for (const Site sample : trace.samples) {
    const std::vector<Location>& lines = trace.sites.lines(sample);
    if (!lines.empty()) stacks.emplace_back(lines.rbegin(), lines.rend());
  }
  std::optional<Location> loop;
  for (std::size_t depth = 0; !stacks.empty(); ++depth) {
    if (std::ranges::any_of(stacks, [&](const auto& stack) { return stack.size() <= depth; })) break;
    const auto [first, last] =
        std::ranges::minmax_element(stacks, {}, [&](const auto& stack) { return stack[depth].line; });
    const auto around_first = record.launch.executable->loop_around((*first)[depth]);
    const auto around_last = record.launch.executable->loop_around((*last)[depth]);
    if (around_first) loop = around_last && around_last->line < around_first->line ? around_last : around_first;
    if ((*first)[depth] != (*last)[depth]) break;
  }
  return loop;
}

/// In a tensor that is updated in place: every element is stored once, while the loads leave some out.
bool loads_go_astray(const Trace& trace, const Fault& race) {
  const RegionTrace& region = trace.regions[race.subject.id];
  std::int64_t stored = 0;
  for (const Store& store : region.stores) stored += store.rows * store.row_bytes;
  return trace.sites.call(race.site) == trace.sites.call(race.suspect.site) && region.written.size() == 1 &&
         stored == total_size(region.written) && !subtract(region.written, region.read).empty();
}

/// Whether the fault's suspect line is a better place than the access that tripped the check.
bool blames_suspect(const Trace& trace, std::int32_t index) {
  const std::vector<Fault>& faults = trace.faults.all();
  const Fault& fault = faults[index];
  if (fault.suspect.site == kNoSite) return false;
  if (fault.check == &check::kCoreRace) return loads_go_astray(trace, fault);
  if (fault.check != &check::kBufferOverrun) return true;
  // The buffer is too small if its writer and its reader agree on the length, and GM bears that length out.
  const auto agrees = [&](const Fault& other) {
    return other.folded_into == index && other.check == fault.check && other.site != kNoSite &&
           other.subject == fault.subject;
  };
  return std::ranges::any_of(faults, agrees) && !trace.faults.has(check::kTensorOverrun) &&
         !trace.faults.has(check::kCoreRace);
}

std::string occurrences(const LaunchRecord& record, const Fault& fault) {
  if (record.launch.graph) return fault.count == 1 ? "" : fmt::format("{} times", fault.count);
  const std::string core = name_of_core(record.options, fault.core);
  return fault.count == 1 ? "on " + core : fmt::format("{} times, first on {}", fault.count, core);
}

Finding finding_of(const LaunchRecord& record, std::int32_t index) {
  const Trace& trace = record.trace;
  const Fault& fault = trace.faults.all()[index];
  Wording wording = fault.wording;
  Site site = fault.site;
  if (blames_suspect(trace, index)) {
    wording.related.insert(wording.related.begin(), {site, wording.label});
    wording.label = fault.suspect.role;
    site = fault.suspect.site;
  }
  std::size_t shown = 0;
  for (const Fault& other : trace.faults.all()) {
    if (other.folded_into != index || other.site == kNoSite || other.check->is_note || ++shown > kMaxConsequencesShown)
      continue;
    wording.related.push_back({other.site, "as a consequence: " + other.wording.label});
  }
  const std::string where = occurrences(record, fault);
  wording.seen = where + (where.empty() || wording.seen.empty() ? "" : ": ") + wording.seen;

  Finding finding = record.finding(fault.check->cause, site, wording, fault.core);
  if (fault.check == &check::kHang) {
    if (const auto loop = endless_loop(record)) {
      finding.location = loop;
      finding.label = "was still running when the kernel was stopped";
      finding.callers.clear();
    }
  }
  // No finite run proves that a loop is endless.
  finding.confirmed = !fault.check->is_note && fault.check != &check::kHang;
  if (finding.confirmed) {
    const bool went_on = trace.ending == LaunchEnd::completed;
    finding.experiment =
        fmt::format("the check `{}` observed it{}", fault.check->code,
                    went_on ? "; the simulator went on, so the numbers may be right here and not on hardware" : "");
  }
  finding.evidence.emplace_back("check", std::string(fault.check->code));
  if (fault.check->risk < 1) finding.evidence.emplace_back("risk", fault.check->risk);
  finding.evidence.emplace_back("occurrences", fault.count);
  return finding;
}

/// Consequences in GM that may show before their cause does.
bool follows_from_later(const Trace& trace, const Fault& fault) {
  if (fault.subject.kind != Subject::Kind::region || fault.check->family == Family::memory) return false;
  // Accesses that leave a tensor also run into each other inside it.
  if (trace.faults.has(Family::memory, fault.subject)) return true;
  // A barrier that some core never reaches orders nothing.
  return std::ranges::any_of(trace.faults.all(), [](const Fault& other) {
    return other.check == &check::kDeadlock && other.subject == Subject{};
  });
}

std::vector<Finding> standing(const LaunchRecord& record, bool notes) {
  std::vector<Finding> findings;
  const std::vector<Fault>& faults = record.trace.faults.all();
  for (std::int32_t index = 0; index < std::ssize(faults); ++index) {
    const Fault& fault = faults[index];
    if (fault.stands() && !follows_from_later(record.trace, fault) && fault.check->is_note == notes)
      findings.push_back(finding_of(record, index));
  }
  return findings;
}

}  // namespace

std::vector<Finding> faults_of(const LaunchRecord& record) { return standing(record, false); }
std::vector<Finding> notes_of(const LaunchRecord& record) { return standing(record, true); }

std::optional<LaunchObstacle> obstacle_of(const LaunchRecord& record) {
  const Trace& trace = record.trace;
  if (trace.ending == LaunchEnd::out_of_time) {
    return LaunchObstacle{
        "timeout",
        fmt::format("`{}` was still making progress when the time ran out; raise --timeout", record.launch.kernel),
        record.location()};
  }
  if (trace.ending != LaunchEnd::unsupported) return std::nullopt;
  const std::vector<Location>& lines = trace.sites.lines(trace.obstacle.site);
  return LaunchObstacle{"unsupported", fmt::format("tileprobe does not support {}", trace.obstacle.role),
                        lines.empty() ? record.location() : lines.front()};
}

}  // namespace tileprobe
