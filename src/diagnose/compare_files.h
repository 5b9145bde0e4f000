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
};

/// Compares two tensor files, or two folders whose files pair by name. What cannot be compared is refused if it is all
/// that was asked for, and is an obstacle in the report if it is one of many.
Report compare_files(const std::string& actual, const std::string& golden, const CompareOptions& options = {});

/// The error analysis of two tensors, with its suspects.
ComparisonResult analyse(const Tensor& actual, const Tensor& golden, const ToleranceRequest& tolerance);

}  // namespace tileprobe
