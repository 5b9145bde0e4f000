#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>

#include "device/device.h"

namespace tileprobe {

/// A launch did not run to its end.
class KernelError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Runs a launch on the device, warns of its findings, and tells the observer.
LaunchResult submit(const Launch& launch);

/// The same for a caller that takes exceptions. Throws KernelError.
void submit_or_throw(const Launch& launch);

/// The observer hears of each launch once it has run, and how many findings it had.
void set_launch_observer(std::function<void(std::size_t findings)> observer);

/// Prints a line on standard error, unless the device keeps history: then a report will say it better.
void warn(const Finding& finding);
void warn(const std::string& sentence);

}  // namespace tileprobe
