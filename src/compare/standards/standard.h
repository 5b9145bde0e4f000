#pragma once

// The published acceptance standards. docs/standards.md states each.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compare/compare.h"

namespace tileprobe {

/// One figure that a standard holds against a limit.
struct Criterion {
  std::string name;
  double value = 0;
  std::string relation;  ///< "<", "<=", ">" or ">="
  double limit = 0;
  bool met = false;
  bool advisory = false;
};

/// What a standard says of a tensor.
struct Acceptance {
  std::string standard;
  bool passed = false;
  std::string rule;  ///< How the criteria combine.
  std::vector<Criterion> criteria;
  std::string hidden;  ///< The pattern that a pass lets through, if there is one.
};

struct Accepted {
  Comparison comparison;  ///< By the standard's rule for one element, or the one that shows the hidden pattern.
  Acceptance acceptance;
};

class Standard {
 public:
  static constexpr std::string_view kFirstBadOperator = "first-bad-operator";

  /// "mere-mare", or "mere-mare:bf16" for the limits of another type than the tensor's. Refuses any other name.
  explicit Standard(std::string_view text);

  [[nodiscard]] std::string_view name() const;

  /// Refuses a peer that is of no use, and the lack of one that is needed.
  void check_peer(bool is_given) const;

  /// The peer is another device's result for the same golden, or null. Refuses unequal shapes, and a type for which
  /// the standard states no limits.
  [[nodiscard]] Acceptance judge(const Tensor& actual, const Tensor& golden, const Tensor* peer) const;

  /// Also compares the elements, and looks for a pattern behind a pass.
  [[nodiscard]] Accepted examine(const Tensor& actual, const Tensor& golden, const Tensor* peer) const;

 private:
  std::size_t row_ = 0;
  std::string type_;
};

}  // namespace tileprobe
