#pragma once

#include <map>

#include "tiling/slips/spot.h"

namespace tileprobe::tiling {

/// A variable that a statement could have used.
struct Named {
  std::string text;
  Term term;
  bool is_unused = false;
};

class Variables {
 public:
  /// Those that the dial's statement can name, the nearest first.
  const std::vector<Named>& near(const Spot& at);

 private:
  std::map<const Statement*, std::vector<Named>> variables_;
};

}  // namespace tileprobe::tiling
