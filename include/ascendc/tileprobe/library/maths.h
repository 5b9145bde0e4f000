// Mathematical functions and activations, element by element.
#pragma once

#include "tileprobe/library/call.h"

namespace tileprobe {

/// What these calls may end with: a scratch tensor, a count, or both.
struct ScratchOrCount {
  ScratchOrCount() = default;
  ScratchOrCount(Ub<uint8_t> tensor) : scratch(tensor) {}
  ScratchOrCount(uint32_t elements) : count(elements) {}

  abi::Argument scratch;
  int64_t count = abi::kWholeTensor;
};

template <int kArguments>
void map_call(const char* call, const abi::Argument (&arguments)[kArguments], const ScratchOrCount& first,
              const ScratchOrCount& last, bool reuses_source = false, int64_t terms = 0) {
  library_call(call, first.scratch, arguments,
               {last.count == abi::kWholeTensor ? first.count : last.count, reuses_source, terms});
}

}  // namespace tileprobe

#define TILEPROBE_ENDING tileprobe::ScratchOrCount first = {}, tileprobe::ScratchOrCount last = {}

#define TILEPROBE_OF_ONE(Name)                                              \
  template <typename T, bool kReuses = false, bool kIsFast = false>         \
  void Name(tileprobe::Ub<T> dst, tileprobe::Ub<T> src, TILEPROBE_ENDING) { \
    tileprobe::map_call(#Name, {dst, src}, first, last, kReuses);           \
  }                                                                         \
  /* Kernels take the address of this form. */                              \
  template <typename T, bool kReuses = false, bool kIsFast = false>         \
  void Name(tileprobe::Ub<T> dst, tileprobe::Ub<T> src, uint32_t count) {   \
    tileprobe::map_call(#Name, {dst, src}, {}, count, kReuses);             \
  }

#define TILEPROBE_OF_TWO(Name)                                                                      \
  template <typename T, bool kReuses = false>                                                       \
  void Name(tileprobe::Ub<T> dst, tileprobe::Ub<T> src0, tileprobe::Ub<T> src1, TILEPROBE_ENDING) { \
    tileprobe::map_call(#Name, {dst, src0, src1}, first, last);                                     \
  }

#define TILEPROBE_CLAMP(Name)                                                                                          \
  TILEPROBE_WITH_SCRATCH(Name, (typename T, bool kReuses = false), (tileprobe::Ub<T> dst, tileprobe::Ub<T> src),       \
                         (tileprobe::Exactly<T> limit, uint32_t count), {dst, src, tileprobe::scalar_argument(limit)}, \
                         {count})

namespace AscendC {

// clang-format off
TILEPROBE_OF_ONE(Sin)
TILEPROBE_OF_ONE(Cos)
TILEPROBE_OF_ONE(Tan)
TILEPROBE_OF_ONE(Asin)
TILEPROBE_OF_ONE(Acos)
TILEPROBE_OF_ONE(Atan)
TILEPROBE_OF_ONE(Sinh)
TILEPROBE_OF_ONE(Cosh)
TILEPROBE_OF_ONE(Tanh)
TILEPROBE_OF_ONE(Asinh)
TILEPROBE_OF_ONE(Acosh)
TILEPROBE_OF_ONE(Atanh)
TILEPROBE_OF_ONE(Erf)
TILEPROBE_OF_ONE(Erfc)
TILEPROBE_OF_ONE(Lgamma)
TILEPROBE_OF_ONE(Digamma)
TILEPROBE_OF_ONE(Log)
TILEPROBE_OF_ONE(Log2)
TILEPROBE_OF_ONE(Log10)
TILEPROBE_OF_ONE(Floor)
TILEPROBE_OF_ONE(Ceil)
TILEPROBE_OF_ONE(Round)
TILEPROBE_OF_ONE(Trunc)
TILEPROBE_OF_ONE(Frac)
TILEPROBE_OF_ONE(Sign)
TILEPROBE_OF_ONE(Sigmoid)
TILEPROBE_OF_ONE(Silu)
TILEPROBE_OF_ONE(Gelu)
TILEPROBE_OF_ONE(FasterGelu)
TILEPROBE_OF_ONE(FasterGeluV2)

TILEPROBE_OF_TWO(Power)
TILEPROBE_OF_TWO(Fmod)
TILEPROBE_OF_TWO(Xor)
TILEPROBE_OF_TWO(GeGLU)
TILEPROBE_OF_TWO(ReGlu)

TILEPROBE_CLAMP(ClampMax)
TILEPROBE_CLAMP(ClampMin)
// clang-format on

template <typename T, bool kReuses = false>
void Power(tileprobe::Ub<T> dst, tileprobe::Ub<T> base, tileprobe::Exactly<T> exponent, TILEPROBE_ENDING) {
  tileprobe::map_call("Power", {dst, base, tileprobe::scalar_argument(exponent)}, first, last);
}

template <typename T, bool kReuses = false>
void Power(tileprobe::Ub<T> dst, tileprobe::Exactly<T> base, tileprobe::Ub<T> exponent, TILEPROBE_ENDING) {
  tileprobe::map_call("Power", {dst, tileprobe::scalar_argument(base), exponent}, first, last);
}

template <typename T, uint8_t kTerms, bool kReuses = false>
void Exp(tileprobe::Ub<T> dst, tileprobe::Ub<T> src, TILEPROBE_ENDING) {
  tileprobe::map_call("Exp", {dst, src}, first, last, kReuses, kTerms);
}

template <typename T, typename U, bool kReuses = false>
void Axpy(tileprobe::Ub<T> dst, tileprobe::Ub<U> src, tileprobe::Exactly<U> scalar, tileprobe::Ub<uint8_t> scratch,
          uint32_t count) {
  tileprobe::map_call("Axpy", {dst, src, tileprobe::scalar_argument(scalar)}, scratch, count);
}

template <typename T, bool kReuses = false>
void Swish(tileprobe::Ub<T> dst, tileprobe::Ub<T> src, uint32_t count, tileprobe::Exactly<T> beta) {
  tileprobe::map_call("Swish", {dst, src, tileprobe::scalar_argument(beta)}, {}, count);
}

template <typename T, bool kReuses = false>
void SwiGLU(tileprobe::Ub<T> dst, tileprobe::Ub<T> src0, tileprobe::Ub<T> src1, float beta, TILEPROBE_ENDING) {
  tileprobe::map_call("SwiGLU", {dst, src0, src1, tileprobe::scalar_argument(beta)}, first, last);
}

}  // namespace AscendC

#undef TILEPROBE_CLAMP
#undef TILEPROBE_OF_TWO
#undef TILEPROBE_OF_ONE
#undef TILEPROBE_ENDING
