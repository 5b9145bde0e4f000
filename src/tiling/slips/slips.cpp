#include "tiling/slips/kinds.h"

namespace tileprobe::tiling {
namespace {

void vary(const Spot& at, Variables& variables, Offers& offers) {
  const Expr& expr = at.expr();
  if (at.side == Side::host) vary_key(at, offers);
  if (!at.symptoms.is_of_place) return;
  if (is_arithmetic(expr)) vary_arithmetic(at, offers);
  if (expr.is(Form::binary, "< <= > >=")) return vary_comparison(at, offers);
  if (expr.is(Form::call) && expr.arguments().size() == 2) vary_call(at, offers);
  if (is_variable(expr)) vary_variable(at, variables, offers);
  if (expr.is(Form::number)) vary_number(at, offers);
  if (at.is_root()) vary_result(at, variables, offers);
  if (at.side == Side::host && at.symptoms.breaks_limit) make_smaller(at, offers);
  vary_order(at, offers);
}

}  // namespace

std::vector<Slip> slips_of(Side side, const Panel& panel, const Run& survey, const Symptoms& symptoms) {
  Variables variables;
  Offers offers;
  for (int dial = 0; dial < panel.size(); ++dial) {
    const Spot at{side, panel, survey, symptoms, dial};
    if (at.is_ours(dial)) vary(at, variables, offers);
  }
  return std::move(offers).ranked();
}

Slip with_value(const Panel& panel, int dial, std::int64_t value) {
  return {.dial = dial,
          .value = value,
          .changes = {repair::replace(panel[dial], std::to_string(value))},
          .rules = panel.is_constant(dial) ? panel.rules_for_constant(dial, value)
                                           : Rules{{dial, Step::first, {.constant = value}}}};
}

std::vector<const Expr*> key_tests(const Program& program) {
  std::vector<const Expr*> tests;
  for (const Expr* call : program.calls_of("TILING_KEY_IS")) {
    if (call->arguments().size() == 1) tests.push_back(&call->parts.back());
  }
  return tests;
}

}  // namespace tileprobe::tiling
