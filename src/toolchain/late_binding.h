#pragma once

#include <string>
#include <string_view>

namespace tileprobe {

/// Through which a Binary calls a function that it does not define. The layout is shared with generated assembly.
struct LateSlot {
  void* target;  ///< Until the first call, code that has the slot filled.
  const char* symbol;
};

/// Defined by whoever loads such a Binary. It sets the slot's target, or throws.
extern "C" __attribute__((visibility("default"))) void tileprobe_fill_slot(LateSlot* slot);

/// Assembly that defines, as a jump through a LateSlot, each function of the user's among the lines of
/// `nm -D --undefined-only`. `text` is what was compiled.
std::string late_bindings(std::string_view undefined, std::string_view text);

}  // namespace tileprobe
