#include <fmt/core.h>

#include <algorithm>

#include "tiling/slips/kinds.h"

namespace tileprobe::tiling {
namespace {

constexpr std::int64_t kMostBlocksTried = 64;
constexpr std::int64_t kMostAxes = 8;

/// The number in `x.size(1)`, `shape.GetDim(1)` or `x.shape[1]`.
bool is_axis(const Spot& at) {
  const Expr* asked = at.expr().parent;
  if (asked == nullptr || at.value() >= kMostAxes || !at.is_read(at.panel.dial_of(*asked))) return false;
  return asked->arguments().size() == 1 && (asked->is(Form::index) || asked->object() != nullptr);
}

}  // namespace

void vary_variable(const Spot& at, Variables& variables, Offers& offers) {
  double farther = 0;
  for (const Named& other : variables.near(at)) {
    double cost = at.receiver().ends_with(other.text) ? 0.8 : at.is_root() ? 1.7 : 1.9;
    // A constant's own number is the likelier slip.
    if (at.side == Side::host && at.panel.constant_value(at.expr())) cost += 0.6;
    // Long host functions have leftovers, which say little about a line far away.
    if (other.is_unused) cost = std::min(cost, 0.3 + (at.side == Side::host ? 12 * farther : 0));
    offers.add(at, Slip::Kind::term, cost + (farther += 0.01), Step::first, other.term, {}, other.text,
               fmt::format("has `{}` in place of `{}`", at.expr().text, other.text));
  }
  const bool is_factor = at.expr().parent != nullptr && at.expr().parent->is(Form::binary, "* / //");
  if (is_factor)
    offers.add_with(at, Slip::Kind::number, 2.8, "-", 1,
                    fmt::format("has `{}` where one less is wanted", at.expr().text));
}

void vary_number(const Spot& at, Offers& offers) {
  if (!at.is_root() && at.is_part_of_rounding()) return;
  if (at.side == Side::host && is_axis(at)) {
    for (const std::int64_t axis : {at.value() + 1, at.value() - 1})
      offers.add_value(at, Slip::Kind::term, 1.3, axis, "asks for the size of another axis");
  }
  for (const std::int64_t other :
       {at.value() * 2, at.value() / 2, at.value() + 1, at.value() - 1, at.value() * 4, at.value() / 4})
    offers.add_value(at, Slip::Kind::number, 3, other, "has a wrong number");
  if (at.side == Side::kernel || !at.is_root()) return;
  for (const LaunchPrint& launch : at.survey.launches) {
    if (launch.blocks != at.value()) continue;
    std::set<std::int64_t> counts{at.value() * 2, at.value() / 2, at.value() + 1, at.value() - 1};
    for (const TensorPrint& tensor : launch.tensors) {
      if (tensor.written > 0) counts.insert(compute(Step::divide_up, tensor.bytes * launch.blocks, tensor.written));
    }
    for (const Reading& each : at.survey.readings) {
      if (each.in_kernel && each.is_steady() && each.least <= kMostBlocksTried) counts.insert(each.least);
    }
    for (const std::int64_t count : counts) {
      if (count > 1) offers.add_value(at, Slip::Kind::number, 2.2, count, "has a wrong number");
    }
  }
}

void vary_key(const Spot& at, Offers& offers) {
  const auto is_key = [&](const LaunchPrint& launch) { return static_cast<std::int64_t>(launch.key) == at.value(); };
  if (!std::ranges::any_of(at.survey.launches, is_key) || at.expr().is(Form::cast) || !at.reading().is_steady()) return;
  for (const Expr* test : key_tests(at.panel.program())) {
    const auto key = at.panel.constant_value(*test);
    if (key)
      offers.add_value(at, Slip::Kind::key, is_variable(at.expr()) ? 0.9 : 0.8, *key,
                       "chooses another branch of the kernel");
  }
}

}  // namespace tileprobe::tiling
