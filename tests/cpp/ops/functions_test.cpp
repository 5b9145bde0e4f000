// The error bounds of docs/numerics.md, against MPFR.

#include "ops/operands.h"

namespace tileprobe {
namespace {

using namespace oracle;

using Exact = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

template <int (*kFunction)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)>
int unary(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr /*absent*/, mpfr_rnd_t round) {
  return kFunction(result, x, round);
}

/// MPFR alone drops the sign of -0.
int ieee_rsqrt(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t round) {
  return mpfr_zero_p(x) ? mpfr_ui_div(result, 1, x, round) : mpfr_rec_sqrt(result, x, round);
}

struct Function {
  Op op;
  Exact exact;
  double reach;  ///< Most of what is special about it happens between -reach and reach.
  double fp64_bound;
  double fp32_bound = 0.501;
};

constexpr Function kFunctions[] = {
    {Op::exp, unary<mpfr_exp>, 750, 0.85, 0.9},
    {Op::log, unary<mpfr_log>, 70, 0.6},
    {Op::rsqrt, unary<ieee_rsqrt>, 70, 0.501},
    {Op::log2, unary<mpfr_log2>, 70, 0.501},
    {Op::log10, unary<mpfr_log10>, 70, 0.501},
    {Op::log1p, unary<mpfr_log1p>, 1, 1},
    {Op::exp2, unary<mpfr_exp2>, 1080, 2},
    {Op::expm1, unary<mpfr_expm1>, 715, 2},
    {Op::cbrt, unary<mpfr_cbrt>, 70, 2},
    {Op::pow, mpfr_pow, 150, 2},
    {Op::hypot, mpfr_hypot, 70, 2},
    {Op::sin, unary<mpfr_sin>, 1e4, 2},
    {Op::cos, unary<mpfr_cos>, 1e4, 2},
    {Op::tan, unary<mpfr_tan>, 1e4, 3},
    {Op::asin, unary<mpfr_asin>, 1, 3},
    {Op::acos, unary<mpfr_acos>, 1, 3},
    {Op::atan, unary<mpfr_atan>, 10, 2},
    {Op::atan2, mpfr_atan2, 10, 2},
    {Op::sinh, unary<mpfr_sinh>, 715, 3},
    {Op::cosh, unary<mpfr_cosh>, 715, 2},
    {Op::tanh, unary<mpfr_tanh>, 25, 3},
    {Op::asinh, unary<mpfr_asinh>, 70, 2},
    {Op::acosh, unary<mpfr_acosh>, 70, 2},
    {Op::atanh, unary<mpfr_atanh>, 1, 2},
    {Op::erf, unary<mpfr_erf>, 6, 3},
    {Op::erfc, unary<mpfr_erfc>, 28, 5},
};

/// In units of the last place, of a finite result; results that should not be finite must be exactly right.
double error_in_ulps(const Function& function, DType dtype, Number x, Number y, Number result) {
  Real exact(x, 80), second(y);
  function.exact(exact.get(), exact.get(), second.get(), MPFR_RNDN);
  const Number value = mpfr_get_ld(exact.get(), MPFR_RNDN);
  if (value == 0 || !std::isfinite(value)) return same(result, value) ? 0 : INFINITY;
  if (std::isinf(result))
    return result == limited_float(dtype, rounded(dtype, exact, Round::nearest_even), {}) ? 0 : INFINITY;
  return std::isnan(result) ? INFINITY : ldexpl(fabsl(result - value), -last_place(dtype, ilogbl(value)));
}

Columns samples_for(const Function& function, DType dtype) {
  const bool common = function.op == Op::exp || function.op == Op::log || function.op == Op::rsqrt;
  if (common && bits(dtype) == 16) return {every_code(dtype), every_code(dtype), {}};
  const std::vector<Code> special = codes_of(dtype, {0.0, -0.0, 0.5, -0.5, 1, -1, 2, -2, 3, -3, INFINITY, -INFINITY,
                                                     NAN, largest(dtype), smallest(dtype), 0x1.6ac5b262ca1ffp849});
  const std::size_t count = common ? 4000 : bits(dtype) == 16 ? 100 : 500;
  const double reach = function.reach, fp32_reach = std::min(reach, 105.0);
  Columns columns;
  for (std::size_t i = 0; i < special.size() * special.size(); ++i) {
    columns[0].push_back(special[i % special.size()]);
    columns[1].push_back(special[i / special.size()]);
  }
  for (unsigned column = 0; column < 2; ++column) {
    append(columns[column], awkward_codes(dtype, count, column));
    append(columns[column], uniform_codes(dtype, count, -reach, reach, column));
    append(columns[column], uniform_codes(dtype, count, -fp32_reach, fp32_reach, column + 2));
    append(columns[column], uniform_codes(dtype, 2 * count, -1, 4, column + 4));
    append(columns[column], uniform_codes(dtype, count / 4, 0.999, 1.001, column + 6));
  }
  return columns;
}

TEST(Functions, KeepTheirErrorBounds) {
  for (const Function& function : kFunctions) {
    for (const DType dtype : kMainFloats) {
      const Columns columns = samples_for(function, dtype);
      const Bytes results = applied(function.op, dtype, columns);
      const double bound = dtype == DType::f64   ? function.fp64_bound
                           : dtype == DType::f32 ? function.fp32_bound
                                                 : 0.501;
      for (std::size_t i = 0; i < columns[0].size(); ++i) {
        const Number x = value_of(dtype, columns[0][i]), y = value_of(dtype, columns[1][i]);
        const double error = error_in_ulps(function, dtype, x, y, load(dtype, results.data(), i));
        if (error <= bound) continue;
        ADD_FAILURE() << name(function.op) << " of " << name(dtype) << " is off by " << error << " ULP at " << x << ", "
                      << y;
        break;
      }
    }
  }
}

}  // namespace
}  // namespace tileprobe
