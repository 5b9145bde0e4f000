#pragma once

#include <map>
#include <string>

#include "diagnose/compare_tensors.h"
#include "diagnose/pair_files.h"

namespace tileprobe {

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

}  // namespace tileprobe
