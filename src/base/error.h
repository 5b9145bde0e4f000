#pragma once

#include <stdexcept>

#include <fmt/core.h>

namespace tileprobe {

/// The user's mistake in a call or a file. Its message is one sentence that names the cause; commands exit with 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> sentence, Args&&... args) {
  throw InputError(fmt::format(sentence, std::forward<Args>(args)...));
}

/// Throws std::logic_error if one of our own invariants is broken. A fault in a kernel is a finding, never this.
void invariant(bool holds, const char* what);

}  // namespace tileprobe
