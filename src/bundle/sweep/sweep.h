#pragma once

// What the runs of a sweep mean. The runs themselves are the caller's.

#include "diagnose/result.h"

namespace tileprobe::bundle {

class Sweep {
 public:
  /// The name of the axis of hard inputs.
  static constexpr const char* kInputs = "hard inputs";
  /// The reason for the row that holds the test's own value.
  static constexpr const char* kAsWritten = "as written";

  /// The run of the test as it is written.
  explicit Sweep(Report baseline) : baseline_(std::move(baseline)) {}

  /// Notes a run with one name of the test set to a value, which is given as source text.
  void add(const std::string& name, const std::string& value, const std::string& why, Report report);
  void skip(const std::string& name, const std::string& value, const std::string& why, const std::string& reason);

  /// Where all sizes pass up to some point and fail from a later one on, the size to try between the two.
  [[nodiscard]] std::optional<std::int64_t> size_between(const std::string& name) const;

  /// The report of the smallest failure, with the table.
  [[nodiscard]] Report conclude() const;

  enum class Result : std::uint8_t { passes, acceptable, fails, invalid, not_run };
  struct Run {
    std::string name;
    Swept::Run shown;
    Result result = Result::not_run;
    Report report;
  };

 private:
  [[nodiscard]] std::vector<Run> runs_of(const std::string& name) const;

  Report baseline_;
  std::vector<Run> runs_;
};

}  // namespace tileprobe::bundle
