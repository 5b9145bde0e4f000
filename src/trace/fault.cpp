#include "trace/fault.h"

#include <algorithm>

namespace tileprobe {

std::int32_t Faults::count(const Check& check, Site site, Subject subject, std::uint32_t core, std::int32_t cause) {
  const auto same = std::ranges::find_if(all_, [&](const Fault& old) {
    return old.check == &check && old.site == site && (site != kNoSite || old.subject == subject);
  });
  if (same != all_.end()) {
    ++same->count;
    return static_cast<std::int32_t>(same - all_.begin());
  }
  if (cause < 0) cause = earlier_on(check, subject);
  if (cause >= 0 && !all_[cause].stands()) cause = all_[cause].folded_into;
  all_.push_back({.check = &check, .site = site, .subject = subject, .core = core, .count = 1, .folded_into = cause});
  return static_cast<std::int32_t>(all_.size() - 1);
}

void Faults::absorb(const Faults& later) {
  for (const Fault& fault : later.all_) {
    const std::int32_t index =
        raise(*fault.check, fault.site, fault.subject, fault.core, [&] { return fault.wording; });
    all_[index].count += fault.count - 1;
  }
}

std::int32_t Faults::earlier_on(const Check& check, Subject subject) const {
  if (subject.kind == Subject::Kind::none) return -1;
  const auto found = std::ranges::find_if(all_, [&](const Fault& old) {
    if (old.subject != subject || old.check->is_note) return false;
    return check.is_note || (check.family != Family::alone && old.check->family == check.family);
  });
  return found == all_.end() ? -1 : static_cast<std::int32_t>(found - all_.begin());
}

std::int32_t Faults::first_of(Family family) const {
  const auto found = std::ranges::find_if(all_, [&](const Fault& fault) {
    return fault.stands() && !fault.check->is_note && fault.check->family == family;
  });
  return found == all_.end() ? -1 : static_cast<std::int32_t>(found - all_.begin());
}

bool Faults::has(const Check& check) const {
  return std::ranges::any_of(all_, [&](const Fault& fault) { return fault.check == &check; });
}

bool Faults::has(Family family, Subject subject) const {
  return std::ranges::any_of(
      all_, [&](const Fault& fault) { return fault.check->family == family && fault.subject == subject; });
}

Finding to_finding(Cause cause, Site site, const Wording& wording, const Sites& sites) {
  Finding finding{
      .cause = cause, .message = wording.message, .label = wording.label, .seen = wording.seen, .fix = wording.fix};
  if (const auto& lines = sites.lines(site); !lines.empty()) {
    finding.location = lines.front();
    finding.callers.assign(lines.begin() + 1, lines.end());
  }
  for (const auto& [other, role] : wording.related) {
    const auto& lines = sites.lines(other);
    if (lines.empty() || lines.front() == finding.location) continue;
    if (std::ranges::count(finding.related, lines.front(), &Related::location) > 0) continue;
    finding.related.push_back({lines.front(), role});
  }
  return finding;
}

}  // namespace tileprobe
