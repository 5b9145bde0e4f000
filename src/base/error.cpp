#include "base/error.h"

namespace tileprobe {

void invariant(bool holds, const char* what) {
  if (!holds) throw std::logic_error(fmt::format("internal error in tileprobe: {}", what));
}

}  // namespace tileprobe
