#pragma once

#include <stdexcept>
#include <string_view>

#include <fmt/core.h>

namespace tileprobe {

/// The user's mistake in a call or a file. Its message is one sentence that names the cause; commands exit with 2.
class InputError : public std::runtime_error {
 public:
  /// Bytes that are not UTF-8, as a path may have, are escaped.
  explicit InputError(std::string_view sentence);
};

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> sentence, Args&&... args) {
  throw InputError(fmt::format(sentence, std::forward<Args>(args)...));
}

/// Throws std::logic_error if one of our own invariants is broken. A fault in a kernel is a finding, never this.
void invariant(bool holds, const char* what);

}  // namespace tileprobe
