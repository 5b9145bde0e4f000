#include "compare/wording.h"

#include <fmt/core.h>

namespace tileprobe {

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string percent(std::int64_t part, std::int64_t whole) {
  const double share = 100.0 * static_cast<double>(part) / static_cast<double>(whole);
  if (part > 0 && share < 0.01) return "under 0.01%";
  if (part < whole && share > 99.9) return "over 99.9%";
  return fmt::format("{:.3g}%", share);
}

std::string span_of(std::string_view noun, std::int64_t begin, std::int64_t end) {
  if (end - begin == 1) return fmt::format("{} {}", noun, begin);
  return fmt::format("{}s {} to {}", noun, begin, end - 1);
}

}  // namespace tileprobe
