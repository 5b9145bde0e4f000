#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

// A reader refuses with a clause, such as "it is empty"; read_tensors puts the path before it.
namespace tileprobe::formats {

/// The text with control characters and bytes that are not UTF-8 spelled as \xNN.
std::string printable(std::string_view text);

/// A short printable excerpt in quotes.
std::string excerpt(std::string_view text);

/// Calls `read`, and adds the entry's name to its refusal.
template <typename Read>
auto in_entry(std::string_view name, Read read) {
  try {
    return read();
  } catch (const InputError& cause) {
    if (name.empty()) throw;
    refuse("in its entry {}, {}", excerpt(name), cause.what());
  }
}

}  // namespace tileprobe::formats
