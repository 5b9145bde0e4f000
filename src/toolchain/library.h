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

  /// Lets the libraries that are loaded later use what it defines.
  void share() const;

  /// Null if it has no such symbol.
  [[nodiscard]] void* find(const char* symbol) const;

 private:
  void* handle_ = nullptr;
};

/// The same function as it was compiled for cube cores, which may be itself; null if they have none such.
void* compiled_for_cubes(void* function);

/// Those of the Library that holds this code; null for any other.
std::shared_ptr<const SourceFiles> source_files_at(const void* code);

/// The user's sources and headers of all Libraries.
std::vector<std::string> loaded_source_files();
/// "scale(float*)" for "_Z5scalePf".
std::string demangle(const std::string& symbol);

/// Empty unless a Library exports what begins here.
std::string symbol_at(const void* code);

}  // namespace tileprobe
