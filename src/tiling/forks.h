#pragma once

#include <string>
#include <utility>
#include <vector>

namespace tileprobe::tiling {

/// Copies of this process that go on from where it stands, one at a time, and each send one message.
class Forks {
 public:
  Forks();

  /// True in the copy, which prints nothing.
  bool start();

  /// Ends the copy. Empty if it had not sent its message within that time.
  std::string finish(double seconds);

  /// In the copy.
  [[noreturn]] void send(const std::string& message) const;

  /// In the copy, or in a process that it has started.
  [[noreturn]] void abandon() const;

 private:
  std::vector<std::pair<int, long>> offsets_;  ///< Of the open files, which the copies share with this process.
  int process_ = -1;
  int channel_ = -1;
};

}  // namespace tileprobe::tiling
