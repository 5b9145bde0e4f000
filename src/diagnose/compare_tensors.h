#pragma once

#include <optional>
#include <string>

#include "diagnose/result.h"

namespace tileprobe {

/// The flags of `tileprobe compare`.
struct CompareOptions {
  ToleranceRequest tolerance;
  std::optional<std::string> dtype;  ///< "fp16"
  std::optional<std::string> shape;  ///< "4,64"
  std::optional<Standard> standard;
  std::optional<std::string> peer;  ///< Another device's result, for the standard.

  /// Refuses flags that do not go together.
  void check() const;
};

/// The error analysis of two tensors, with its suspects.
ComparisonResult analyse(const Tensor& actual, const Tensor& golden, const ToleranceRequest& tolerance);

/// The same by the options' standard, if they name one. The peer may be null.
ComparisonResult analyse(const Tensor& actual, const Tensor& golden, const Tensor* peer, const CompareOptions& options);

/// Notes the first few comparisons that meet their standard and hide a pattern, and says so in the summary.
void point_out_hidden_patterns(Report& report);

/// Gives a report of comparisons alone its verdict and summary.
void judge_comparisons(Report& report);

}  // namespace tileprobe
