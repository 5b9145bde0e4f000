#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/error.h"

namespace tileprobe::formats {

static_assert(std::endian::native == std::endian::little, "files are mapped, and they are little-endian");

/// Reads a file's fields in order, and refuses to pass its end.
class Cursor {
 public:
  /// `part` names the bytes in the refusal: "the zip directory".
  Cursor(std::string_view bytes, const char* part) : rest_(bytes), part_(part) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) refuse("{} ends early, so the file is truncated or damaged", part_);
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  Cursor& skip(std::uint64_t size) {
    take(size);
    return *this;
  }

  /// Up to the next newline, which is passed too.
  std::string_view line() {
    const std::string_view taken = take(rest_.find('\n'));
    skip(1);
    return taken;
  }

  /// An unsigned little-endian number of up to 8 bytes.
  std::uint64_t number(std::size_t size) {
    std::uint64_t value = 0;
    std::memcpy(&value, take(size).data(), size);
    return value;
  }

  /// The bytes that follow their own length, a number of `size` bytes.
  std::string_view counted(std::size_t size) { return take(number(size)); }

 private:
  std::string_view rest_;
  const char* part_;
};

}  // namespace tileprobe::formats
