#pragma once

#include <array>
#include <span>

#include "repair/syntax/words.h"

namespace tileprobe::repair {

/// How the languages spell one operation. A spelling can give way to another of its column and family.
struct Operation {
  enum class Family : std::uint8_t { binary, unary, reduction, relation };
  enum Column : std::uint8_t { sign, update, vector, with_scalar, pypto, host, kColumns };

  Text name;  ///< As the evidence has it.
  Family family;
  Text mistaken_for;  ///< What is often written in its place, or the other way round.
  std::array<Text, kColumns> spellings;
};

std::span<const Operation> operations();
const Operation* operation_named(Text name);

}  // namespace tileprobe::repair
