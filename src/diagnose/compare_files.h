#pragma once

#include <map>
#include <optional>
#include <string>

#include "diagnose/pair_files.h"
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

/// Two folders whose files pair by name. Each pair can be compared on any thread or machine.
class FolderComparison {
 public:
  FolderComparison(const std::string& actual, const std::string& golden, CompareOptions options);

  [[nodiscard]] const std::vector<FilePair>& pairs() const { return pairing_.pairs; }
  /// A report's comparisons, obstacles and assumptions.
  [[nodiscard]] Report compare(const FilePair& files) const;
  /// Of what `compare` gave for each pair, in order.
  [[nodiscard]] Report conclude(std::vector<Report> parts) const;

 private:
  CompareOptions options_;
  FolderPairing pairing_;
  std::map<std::string, std::string> peers_;  // By the golden's path.
};

/// Compares two tensor files, or two folders whose files pair by name. What cannot be compared is refused if it is all
/// that was asked for, and is an obstacle in the report if it is one of many.
Report compare_files(const std::string& actual, const std::string& golden, const CompareOptions& options = {});

/// The error analysis of two tensors, with its suspects.
ComparisonResult analyse(const Tensor& actual, const Tensor& golden, const ToleranceRequest& tolerance);

/// The same by the options' standard, if they name one. The peer may be null.
ComparisonResult analyse(const Tensor& actual, const Tensor& golden, const Tensor* peer, const CompareOptions& options);

/// Notes the first few comparisons that meet their standard and hide a pattern, and says so in the summary.
void point_out_hidden_patterns(Report& report);

}  // namespace tileprobe
