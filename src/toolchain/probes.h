#pragma once

// Makes a kernel's scalar float arithmetic visible. After each such instruction, and each call of a libm function, the
// code calls `tileprobe_probe(frame)` unless that pointer is null. Only x86-64 assembly is understood.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace tileprobe {

/// What the probe finds above the return address in its frame. A float lies in the low half of its word.
struct Probed {
  std::array<std::uint64_t, 2> operands;
  std::uint64_t result;     ///< Not set for a comparison, or a conversion to an integer.
  std::uint16_t step;       ///< In `kProbedSteps`.
  std::uint16_t is_double;  ///< The operands.
};

/// They are named as ops are, if there is one.
struct ProbedStep {
  std::string_view name;
  std::string_view instruction;  ///< With # for the `s` or `d` of its type.
  std::string_view function;     ///< For doubles; the one for floats ends in `f`.
};

// clang-format off
inline constexpr ProbedStep kProbedSteps[] = {
    {"add", "adds#"}, {"sub", "subs#"}, {"mul", "muls#"}, {"div", "divs#"}, {"sqrt", "sqrts#", "sqrt"},
    {"max", "maxs#", "fmax"}, {"min", "mins#", "fmin"}, {"abs", "andp#", "fabs"},
    {"compare", "comis#"}, {"compare", "ucomis#"},
    {"narrow", "cvts#2ss"}, {"truncate", "cvtts#2si"}, {"truncate", "cvtts#2sil"}, {"truncate", "cvtts#2siq"},
    {"floor", "", "floor"}, {"ceil", "", "ceil"}, {"round", "", "round"}, {"trunc", "", "trunc"},
    {"rint", "", "rint"}, {"rint", "", "nearbyint"},
    {"exp", "", "exp"}, {"exp2", "", "exp2"}, {"expm1", "", "expm1"}, {"pow", "", "pow"}, {"cbrt", "", "cbrt"},
    {"log", "", "log"}, {"log2", "", "log2"}, {"log10", "", "log10"}, {"log1p", "", "log1p"},
    {"sin", "", "sin"}, {"cos", "", "cos"}, {"tan", "", "tan"},
    {"asin", "", "asin"}, {"acos", "", "acos"}, {"atan", "", "atan"}, {"atan2", "", "atan2"},
    {"sinh", "", "sinh"}, {"cosh", "", "cosh"}, {"tanh", "", "tanh"},
    {"erf", "", "erf"}, {"erfc", "", "erfc"}, {"hypot", "", "hypot"}, {"fmod", "", "fmod"},
};
// clang-format on

#if defined(__x86_64__)
inline constexpr bool kHasProbes = true;
#else
inline constexpr bool kHasProbes = false;
#endif

/// The code must have been compiled without a red zone. Functions in the namespace `tileprobe` are left as they are.
std::string with_probes(std::string_view assembly);

}  // namespace tileprobe
