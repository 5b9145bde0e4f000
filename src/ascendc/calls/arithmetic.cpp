// The kernel's own float arithmetic, as the probes in its code report it.
#include "ascendc/calls/arithmetic.h"

#include <cmath>
#include <cstring>

#include "ascendc/calls/call.h"
#include "machine/scalar_flow.h"
#include "toolchain/probes.h"

#pragma GCC visibility push(default)
extern "C" {
void (*tileprobe_probe)(const void* frame) = nullptr;
}
#pragma GCC visibility pop

namespace tileprobe {
namespace arithmetic {
namespace {

constexpr std::string_view kCallName = "scalar arithmetic";
constexpr std::pair<std::string_view, Round> kWholeNumbers[] = {{"floor", Round::down},
                                                                {"ceil", Round::up},
                                                                {"round", Round::nearest_away},
                                                                {"trunc", Round::toward_zero},
                                                                {"rint", Round::nearest_even}};

bool is_followed() { return tileprobe_probe != nullptr && in_kernel() && running.in_simulator == 0; }

flow::Recipe recipe_of(std::string_view step, DType dtype) {
  for (const auto& [function, round] : kWholeNumbers) {
    if (step == function) return {.kind = flow::Kind::whole, .dtype = dtype, .round = round};
  }
  return {flow::Kind::map, dtype, *std::ranges::find(all_ops(), step, [](Op op) { return name(op); })};
}

void on_probe(const void* frame) {
  if (!is_followed()) return;
  Probed probed{};
  std::memcpy(&probed, static_cast<const void* const*>(frame) + 2, sizeof probed);
  const std::string_view step = kProbedSteps[probed.step].name;
  const DType dtype = probed.is_double != 0 ? DType::f64 : DType::f32;
  std::array operands{load(dtype, probed.operands.data()), load(dtype, &probed.operands[1])};
  if (step == "narrow") return follow_conversion(frame, dtype, operands[0], DType::f32, Round::nearest_even);
  if (step == "truncate") return follow_conversion(frame, dtype, operands[0], DType::i64, Round::toward_zero);

  const Call call(kCallName, frame);
  if (step == "compare") return call.core.scalars->compared(call.site, dtype, operands[0], operands[1]);
  const double result = load(dtype, &probed.result);
  if (step == "abs") {
    // It may be an `and` with a mask, in either order, or with some other purpose.
    if (std::isnan(operands[0])) operands[0] = operands[1];
    if (std::abs(operands[0]) != result) return;
  }
  const flow::Recipe recipe = recipe_of(step, dtype);
  call.core.scalars->computed(call.site, recipe, dtype, std::span(operands).first(arity(recipe.op)), result);
}

}  // namespace
}  // namespace arithmetic

void follow_scalar_arithmetic() { tileprobe_probe = arithmetic::on_probe; }

void follow_conversion(const void* frame, DType from, double value, DType to, Round round) {
  if (!arithmetic::is_followed()) return;
  const Call call(arithmetic::kCallName, frame);
  std::uint64_t result = 0;
  store(to, &result, 0, value, {round});
  call.core.scalars->computed(call.site, {.kind = flow::Kind::cast, .dtype = to, .round = round}, from, {&value, 1},
                              load(to, &result));
}

TILEPROBE_API void tileprobe_narrowed(double value, int fraction_bits) {
  const DType to = std::ldexp(epsilon(DType::f16), fraction_bits) == 1 ? DType::f16 : DType::bf16;
  follow_conversion(__builtin_frame_address(0), DType::f64, value, to, Round::nearest_even);
  asm volatile("");  // A tail call would take down the frame.
}

}  // namespace tileprobe
