#pragma once

#include "bundle/bundle.h"
#include "diagnose/session.h"

namespace tileprobe::bundle {

/// Keeps what a bundle needs while a test runs, and picks the launch to save once it has ended.
class Keeper {
 public:
  /// Before the test's first launch.
  explicit Keeper(Session& session);

  /// Saves the launch behind the report's leading fault or first failed comparison, or else the last. Gives a sentence
  /// that says which it was.
  [[nodiscard]] std::string save(const Report& report, const std::string& path) const;

 private:
  struct Kept {
    std::int32_t launch = 0;
    Golden golden;
    std::int64_t mismatches = 0;
  };

  static std::optional<Kept> kept_of(const Observation& observation, const OutputMap& map, std::int64_t mismatches);

  std::shared_ptr<std::vector<Kept>> kept_ = std::make_shared<std::vector<Kept>>();
};

}  // namespace tileprobe::bundle
