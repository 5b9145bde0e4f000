// Mathematical functions and activations. The numbers are the count, whether the source may be reused, and Exp's terms.
#include "ascendc/library/gamma.h"
#include "ascendc/library/invocation.h"

namespace tileprobe::library {
namespace {

template <Op kOp>
Array by_op(const Array& x) {
  return map(kOp, x);
}

template <Round kRound>
Array to_whole(const Array& x) {
  return x.whole(kRound);
}

Array fraction(const Array& x) { return x - x.whole(Round::toward_zero); }
Array relu(const Array& x) { return map(Op::relu, x); }
Array times_sigmoid(const Array& x, const Array& of) { return x / (map(Op::exp, -of) + 1); }
Array sigmoid(const Array& x) { return times_sigmoid(x.constant(1), x); }
Array silu(const Array& x) { return times_sigmoid(x, x); }
/// The approximation by tanh.
Array gelu(const Array& x) { return times_sigmoid(x, (x + x * x * x * 0.044715) * 1.5957691216057308); }
Array faster_gelu(const Array& x) { return times_sigmoid(x, x * 1.702); }

Array faster_gelu_v2(const Array& x) {
  constexpr double kClip = 1.769;
  const Array gap = map(Op::min, map(Op::abs, x * 0.7071), x.constant(kClip)) - kClip;
  return x * (map(Op::sign, x) * (gap * gap * -0.1444 + 0.5) + 0.5);
}

template <Array (*kFormula)(const Array&)>
void of_one(Invocation& call) {
  call.write(0, kFormula(call.floats(1, call.count())));
}

void spend_float_source(Invocation& call) {
  if (call.flag(1) && call.dtype() == DType::f32) call.spend(1);
}

template <Op kOp>
void reusing_source(Invocation& call) {
  of_one<by_op<kOp>>(call);
  spend_float_source(call);
}

template <Op kOp>
void of_two(Invocation& call) {
  const std::int64_t count = call.count();
  const Array left = call.read(1, count);
  call.write(0, map(kOp, left, call.read(2, count)));
}

template <Array (*kGate)(const Array&)>
void gated(Invocation& call) {
  const std::int64_t count = call.count();
  const Array x = call.floats(1, count);
  call.write(0, x * kGate(call.floats(2, count)));
}

void swish(Invocation& call) {
  const Array x = call.floats(1, call.count());
  call.write(0, times_sigmoid(x, x * call.floats(2)));
}

void swiglu(Invocation& call) {
  const std::int64_t count = call.count();
  const Array x = call.floats(1, count);
  const Array gate = call.floats(2, count);
  call.write(0, x * times_sigmoid(gate, gate * call.floats(3)));
}

void axpy(Invocation& call) {
  const Array x = call.floats(1, call.count());
  const Array product = x * call.floats(2);
  call.write(0, product + call.floats(0, x.count()));
}

/// The whole part by the instruction, and the fraction by its Taylor series.
void exp_by_series(Invocation& call) {
  constexpr std::int64_t kEnoughForFloat = 10;
  constexpr double kBeyondFloat = 200;
  const std::int64_t terms = call.number(2);
  if (terms == 0 || terms >= kEnoughForFloat) {
    of_one<by_op<Op::exp>>(call);
  } else {
    Array x = call.floats(1, call.count());
    x = map(Op::min, map(Op::max, x, x.constant(-kBeyondFloat)), x.constant(kBeyondFloat));
    const Array whole = x.whole(Round::down);
    const Array rest = x - whole;
    Array sum = x.constant(1);
    for (std::int64_t term = terms; term > 0; --term) sum = sum * rest / static_cast<double>(term) + 1;
    call.write(0, map(Op::exp, whole) * sum);
  }
  if (terms == 0) return;
  call.scratch_use = Scratch::data;
  spend_float_source(call);
}

constexpr Function maths(std::string_view name, void (*run)(Invocation&), Scratch scratch = Scratch::data,
                         Overlap overlap = Overlap::forbidden, Types types = kFloats) {
  return {name, run, types, overlap, scratch};
}

constexpr Function kMathsFunctions[] = {
    maths("Sin", reusing_source<Op::sin>),
    maths("Cos", reusing_source<Op::cos>),
    maths("Tan", of_one<by_op<Op::tan>>),
    maths("Asin", of_one<by_op<Op::asin>>),
    maths("Acos", of_one<by_op<Op::acos>>),
    maths("Atan", of_one<by_op<Op::atan>>),
    maths("Sinh", of_one<by_op<Op::sinh>>),
    maths("Cosh", of_one<by_op<Op::cosh>>),
    maths("Tanh", of_one<by_op<Op::tanh>>),
    maths("Asinh", of_one<by_op<Op::asinh>>),
    maths("Acosh", of_one<by_op<Op::acosh>>),
    maths("Atanh", of_one<by_op<Op::atanh>>),
    maths("Erf", of_one<by_op<Op::erf>>),
    maths("Erfc", of_one<by_op<Op::erfc>>),
    maths("Lgamma", of_one<log_gamma>),
    maths("Digamma", of_one<digamma>),
    maths("Exp", exp_by_series, Scratch::none),
    maths("Log", of_one<by_op<Op::log>>, Scratch::none),
    maths("Log2", of_one<by_op<Op::log2>>, Scratch::half_data),
    maths("Log10", of_one<by_op<Op::log10>>, Scratch::none),
    maths("Floor", of_one<to_whole<Round::down>>, Scratch::half_data),
    maths("Ceil", of_one<to_whole<Round::up>>, Scratch::half_data),
    maths("Round", of_one<to_whole<Round::nearest_even>>, Scratch::half_data, Overlap::allowed),
    maths("Trunc", of_one<to_whole<Round::toward_zero>>, Scratch::half_data, Overlap::allowed),
    maths("Frac", of_one<fraction>, Scratch::half_data),
    maths("Sign", of_one<by_op<Op::sign>>, Scratch::block),
    maths("ClampMax", of_two<Op::min>, Scratch::block),
    maths("ClampMin", of_two<Op::max>, Scratch::block),
    maths("Fmod", of_two<Op::fmod>),
    maths("Power", of_two<Op::pow>, Scratch::data, Overlap::forbidden, {DType::f16, DType::f32, DType::i32}),
    maths("Xor", of_two<Op::bit_xor>, Scratch::data, Overlap::forbidden, {DType::i16, DType::u16}),
    maths("Axpy", axpy, Scratch::block),
    maths("Sigmoid", of_one<sigmoid>),
    maths("Silu", of_one<silu>, Scratch::none, Overlap::fatal),
    maths("Swish", swish, Scratch::none, Overlap::fatal),
    maths("Gelu", of_one<gelu>, Scratch::data, Overlap::allowed),
    maths("FasterGelu", of_one<faster_gelu>, Scratch::data, Overlap::allowed),
    maths("FasterGeluV2", of_one<faster_gelu_v2>, Scratch::data, Overlap::allowed),
    maths("GeGLU", gated<gelu>, Scratch::half_data),
    maths("ReGlu", gated<relu>, Scratch::half_data, Overlap::forbidden, {DType::f16, DType::bf16, DType::f32}),
    maths("SwiGLU", swiglu, Scratch::half_data),
};

}  // namespace

std::span<const Function> maths_functions() { return kMathsFunctions; }

}  // namespace tileprobe::library
