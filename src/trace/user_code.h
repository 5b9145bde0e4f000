#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tileprobe {

/// A shared object that `register_user_code` declared.
struct UserCode {
  std::uintptr_t base = 0;  ///< What the loader added to the file's addresses.
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  std::string file;
  std::string own_headers;

  [[nodiscard]] bool holds(std::uintptr_t address) const { return address - begin < end - begin; }
};

/// Null for any other code. Safe in a signal handler.
const UserCode* user_code_at(std::uintptr_t address);

/// False for a source file under `own_headers`, and for a header of the system or of the compiler.
bool is_users_file(std::string_view file, std::string_view own_headers);

/// A path as a compiler printed it, without its "." and ".." steps.
std::string tidy_path(std::string_view file);

}  // namespace tileprobe
