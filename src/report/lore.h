#pragma once

#include <array>
#include <string>
#include <string_view>

#include "report/text.h"

namespace tileprobe {

/// What is known of a cause, apart from any one run.
struct Lore {
  Cause cause;
  std::string_view gist;
  std::string_view story;
  std::string_view wrong;  ///< A line or two of code that has it, and the same put right.
  std::string_view right;
  std::array<std::string_view, 2> lessons;
};

const Lore& lore_of(Cause cause);

/// The text of `tileprobe explain`: of one cause, or a list of all for an empty name. Refuses a name that is no cause.
std::string explain(std::string_view cause, const TextOptions& options);

}  // namespace tileprobe
