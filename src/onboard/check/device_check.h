#pragma once

#include <memory>

#include "diagnose/result.h"

namespace tileprobe::onboard {

/// Refuses a path that holds no dump of a device.
void require_device_data(const std::string& path);

/// While it lives, each launch that the dumps hold is run once more on the device's inputs, and held against them.
class DeviceCheck {
 public:
  /// `first` is the report of the test alone, which tells its tolerance.
  DeviceCheck(const std::string& path, const Report& first);
  ~DeviceCheck();

  /// The findings, and one experiment that sums up.
  [[nodiscard]] Report report() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The test's own report with that of the check, or with the news that the check did not end.
Report with_device_check(Report report, const std::optional<Report>& check);

}  // namespace tileprobe::onboard
