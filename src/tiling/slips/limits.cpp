#include <bit>

#include "tiling/slips/kinds.h"

namespace tileprobe::tiling {
namespace {

/// The `size` of `total / size`, or a factor of it; not of `total / size * size`, which only rounds.
bool is_divisor(const Spot& at) {
  const Expr* divisor = &at.expr();
  while (divisor->parent != nullptr && (divisor->parent->is(Form::group) || divisor->parent->is(Form::binary, "*")))
    divisor = divisor->parent;
  const Expr* quotient = divisor->parent;
  if (quotient == nullptr || !quotient->is(Form::binary, "/ //") || divisor != &quotient->parts[1]) return false;
  const Expr* outer = quotient->parent;
  while (outer != nullptr && outer->is(Form::group)) outer = outer->parent;
  return outer == nullptr || !outer->is(Form::binary, "*") || outer->parts[1].text != divisor->text;
}

}  // namespace

void make_smaller(const Spot& at, Offers& offers) {
  const bool is_number = at.expr().is(Form::number);
  constexpr Text kTooFew = "leaves room for fewer bytes than the kernel's buffers take";
  constexpr Text kTooMuch = "gives more than the kernel has room for";
  if (is_divisor(at) || (is_number && at.is_definition())) {
    double cost = (is_divisor(at) ? 1 : 1.2) + (is_number ? 0 : 0.1);
    if (is_number) offers.add_value(at, Slip::Kind::limit, cost, at.value() + 1, std::string(kTooFew));
    for (const std::int64_t factor : {2, 3, 4, 6, 8}) {
      cost += 0.01;
      is_number ? offers.add_value(at, Slip::Kind::limit, cost, at.value() * factor, std::string(kTooFew))
                : offers.add_with(at, Slip::Kind::limit, cost, "*", factor, std::string(kTooFew));
    }
  }
  if (!at.is_root() || at.value() <= 1) return;
  double cost = (is_number ? 1.2 : is_variable(at.expr()) ? 2.1 : 1.9) - at.lateness();
  auto most = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(at.value() - 1)));
  for (int halvings = 0; halvings < 6 && most > 1; ++halvings, most /= 2, cost += 0.01) {
    const std::string number = std::to_string(most);
    offers.add(at, Slip::Kind::limit, cost, Step::min, {at.dial}, {.constant = most},
               is_number ? number : at.smaller(at.expr().text, number), std::string(kTooMuch));
  }
}

}  // namespace tileprobe::tiling
