#pragma once

#include "diagnose/session.h"
#include "diagnose/taped.h"

namespace tileprobe {

/// A launch, and one of its tensors.
using OutputKey = std::pair<std::int32_t, std::size_t>;

/// One comparison, and what it showed while its tensors were at hand.
struct Judged {
  ComparisonResult result;
  std::optional<bool> passed;
  bool is_final = false;
  std::size_t launches_before = 0;
  std::optional<OutputKey> output;
  std::vector<Finding> births;  ///< Of NaNs and infinities, which an earlier fault may lie behind.
  Inquiry inquiry;

  [[nodiscard]] bool is_acceptable() const;
  [[nodiscard]] bool counts_as_failed(const TestOutcome& outcome) const;
  void add_faults(Report& report, bool has_faulty_launch) const;
};

}  // namespace tileprobe
