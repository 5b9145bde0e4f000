#pragma once

// Every parser of ours, behind one signature. A target may refuse its input; anything else that it throws is a bug.

#include <span>
#include <string_view>

namespace tileprobe::fuzz {

struct Target {
  std::string_view name;
  void (*parse)(std::string_view input);
};

std::span<const Target> all_targets();

}  // namespace tileprobe::fuzz
