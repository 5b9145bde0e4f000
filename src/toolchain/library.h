#pragma once

#include "toolchain/build.h"

namespace tileprobe {

/// A fresh copy of a Binary in this process, declared as the user's code. It is never unloaded, since launches and
/// call stacks point into it.
class Library {
 public:
  /// Runs none of its code. Throws CompileError if it uses something that nothing defines.
  explicit Library(const Binary& binary);

  /// Runs the constructors of its static objects.
  void initialize() const;

  /// Null if it has no such symbol.
  [[nodiscard]] void* find(const char* symbol) const;

 private:
  void* handle_ = nullptr;
};

}  // namespace tileprobe
