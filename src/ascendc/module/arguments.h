#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <variant>

#include "ascendc/process/kernel.h"
#include "device/launch.h"
#include "tensor/tensor.h"

namespace tileprobe {

struct IntegerArgument {
  std::string digits;  ///< Decimal, since Python's integers have no bounds.
};

struct ArrayArgument {
  Tensor tensor;
  bool writable = false;
};

/// Something that no parameter takes.
struct OtherArgument {
  std::string description;  ///< "a list"
};

/// An argument from a language that does not know the parameter's type.
using Argument = std::variant<std::nullptr_t, IntegerArgument, double, ArrayArgument, OtherArgument>;

/// Sets the launch's kernel, memories and executable. Refuses an argument that does not fit its parameter.
void bind_arguments(const Kernel& kernel, std::span<const Argument> arguments, Launch& launch);

}  // namespace tileprobe
