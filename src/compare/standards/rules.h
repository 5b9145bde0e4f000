#pragma once

#include <span>

#include "compare/standards/errors.h"
#include "compare/standards/standard.h"

namespace tileprobe::standards {

enum class Peer : std::uint8_t { unused, optional, needed };

struct Rule {
  std::string_view name;
  double Limits::* needs;  ///< The limit that a type must have; null if the rule is the same for all.
  Peer peer;
  /// Sets `passed`, `rule` and `criteria`.
  Acceptance (*judge)(const Errors& errors, const Errors* peer);
  /// What it asks of one element, as nearly as a tolerance can say.
  Tolerance (*tolerance)(const Limits& limits);
};

std::span<const Rule> all_rules();

Criterion criterion(std::string name, double value, std::string_view relation, double limit);

}  // namespace tileprobe::standards
