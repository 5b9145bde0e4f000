#pragma once

#include <set>

#include "review/watch.h"

namespace tileprobe {

struct LaunchRecord;

/// Looks at the values inside launches: for the code review, and for `--watch`. Where the test is not being recorded,
/// it records a launch for as long as that runs.
class Onlooker {
 public:
  /// Until this is called, it looks at nothing.
  void enable(std::vector<Watch> watches);

  /// Calls `run`, which runs the launch and puts it on the tape if there is one.
  void look_at(const LaunchRecord& record, const std::function<void()>& run);

  [[nodiscard]] const std::vector<Finding>& notes() const { return notes_; }
  [[nodiscard]] const std::vector<Sighting>& sightings() const { return sightings_; }
  /// Those that no launch has reached.
  [[nodiscard]] std::vector<Watch> idle_watches() const;

 private:
  bool is_enabled_ = false;
  std::vector<Watch> watches_;
  std::vector<bool> has_seen_;
  std::set<std::string> reviewed_;
  std::vector<Finding> notes_;
  std::vector<Sighting> sightings_;
};

}  // namespace tileprobe
