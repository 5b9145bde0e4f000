#include "dumps/kinds.h"

#include <fnmatch.h>

#include <algorithm>
#include <vector>

namespace tileprobe::dumps {

std::span<const Kind> all_kinds() {
  // Those with the surest signs come first.
  static const std::vector<Kind> kinds = {};
  return kinds;
}

bool Kind::is_companion(const std::string& path) const {
  for (std::size_t at = 0, end = 0; at < companions.size(); at = end + 1) {
    end = std::min(companions.find(' ', at), companions.size());
    const std::string pattern = "*/" + std::string(companions.substr(at, end - at));
    if (::fnmatch(pattern.c_str(), path.c_str(), 0) == 0) return true;
  }
  return false;
}

const Kind* kind_claiming(const std::string& path, std::string_view content) {
  for (const Kind& kind : all_kinds()) {
    if (kind.claims(path, content)) return &kind;
  }
  return nullptr;
}

}  // namespace tileprobe::dumps
