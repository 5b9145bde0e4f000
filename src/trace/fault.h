#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trace/check.h"
#include "trace/site.h"

namespace tileprobe {

struct RelatedSite {
  Site site = kNoSite;
  std::string role;

  void carry(Wire& wire) { wire(site, role); }
};

/// The words of a Finding, while its lines are still sites.
struct Wording {
  std::string message;
  std::string label;
  std::string seen;
  std::string fix;
  std::vector<RelatedSite> related;

  void carry(Wire& wire) { wire(message, label, seen, fix, related); }
};

/// What a fault is about: a buffer (by the site that made it), a tensor in GM, or a flag.
struct Subject {
  enum class Kind : std::uint8_t { none, buffer, region, flag };
  Kind kind = Kind::none;
  std::uint32_t id = 0;

  bool operator==(const Subject&) const = default;
};

/// One check that failed at one site, however often.
struct Fault {
  const Check* check = nullptr;
  Site site = kNoSite;
  Subject subject;
  Wording wording;
  std::uint32_t core = 0;  ///< The first that hit it.
  std::int64_t count = 0;
  std::int32_t folded_into = -1;  ///< The earlier fault of which this is a consequence.
  /// A line that is the likelier culprit, if the rest of the run bears it out, and what it does.
  RelatedSite suspect;

  [[nodiscard]] bool stands() const { return folded_into < 0; }
  void carry(Wire& wire) { wire(check, site, subject, wording, core, count, folded_into, suspect); }
};

class Faults {
 public:
  /// Counts an occurrence. `describe()` gives the Wording, and is called only for the first. A fault that is known to
  /// follow from an earlier one names it in `cause`. Returns the fault's index.
  template <typename Describe>
  std::int32_t raise(const Check& check, Site site, Subject subject, std::uint32_t core, Describe&& describe,
                     std::int32_t cause = -1) {
    const std::int32_t index = count(check, site, subject, core, cause);
    if (all_[index].count == 1) all_[index].wording = describe();
    return index;
  }

  /// Counts the faults of a later part of the same run.
  void absorb(const Faults& later);

  /// Records that a fault has harmed another subject too, so that what follows there is folded into it.
  void implicate(std::int32_t fault, Subject subject) { count(*all_[fault].check, kNoSite, subject, 0, fault); }

  /// The first fault of a family that stands, or -1.
  [[nodiscard]] std::int32_t first_of(Family family) const;
  [[nodiscard]] bool has(const Check& check) const;
  /// Whether a fault of this family has touched the subject, as a cause or as a consequence.
  [[nodiscard]] bool has(Family family, Subject subject) const;

  [[nodiscard]] const std::vector<Fault>& all() const { return all_; }
  Fault& operator[](std::int32_t index) { return all_[index]; }

  void carry(Wire& wire) { wire(all_); }

 private:
  std::int32_t count(const Check& check, Site site, Subject subject, std::uint32_t core, std::int32_t cause);
  [[nodiscard]] std::int32_t earlier_on(const Check& check, Subject subject) const;

  std::vector<Fault> all_;
};

/// Turns sites into lines. Related lines that repeat the main one, or that have no line, are left out.
Finding to_finding(Cause cause, Site site, const Wording& wording, const Sites& sites);

}  // namespace tileprobe
