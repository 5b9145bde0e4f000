#pragma once

#include <cstdint>
#include <string>

namespace tileprobe::network {

/// What a correct operator does to the errors in its inputs.
enum class Habit : std::uint8_t {
  unknown,
  steady,         ///< Passes them on at about their size.
  additive,       ///< Keeps their absolute size, while the values may cancel.
  exponential,    ///< Multiplies them by the size of its argument.
  periodic,       ///< Likewise, for arguments of either sign.
  pole,           ///< Magnifies them without bound at a few elements.
  stepwise,       ///< Turns the least of them into a jump, and may break a tie either way.
  random,         ///< Its output does not follow from its inputs.
  collective,     ///< It has inputs on other ranks.
  uninitialised,  ///< Its output means nothing.
};

/// By the words of an operator's type.
Habit habit_of(const std::string& type);

}  // namespace tileprobe::network
