#include "base/error.h"

#include "base/utf8.h"

namespace tileprobe {

InputError::InputError(std::string_view sentence) : std::runtime_error(escaped(sentence, "\n\t")) {}

void invariant(bool holds, const char* what) {
  if (!holds) throw std::logic_error(fmt::format("internal error in tileprobe: {}", what));
}

}  // namespace tileprobe
