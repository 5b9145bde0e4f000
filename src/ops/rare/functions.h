#pragma once

// The functions that kernels seldom spend their time in. Each has one body, in double precision, which all types and
// SIMD levels share. They use only operations whose result IEEE 754 defines, and treat special values as C does.

namespace tileprobe {

/// The slow definitions compute on integers in this type, and wrap or saturate afterwards.
__extension__ using Wide = __int128;

namespace rare {

double exp2(double x);
double expm1(double x);
double log2(double x);
double log10(double x);
double log1p(double x);
double cbrt(double x);
double pow(double x, double y);
double hypot(double x, double y);

double sin(double x);
double cos(double x);
double tan(double x);
double asin(double x);
double acos(double x);
double atan(double x);
double atan2(double y, double x);

double sinh(double x);
double cosh(double x);
double tanh(double x);
double asinh(double x);
double acosh(double x);
double atanh(double x);

double erf(double x);
double erfc(double x);

double fmod(double a, double b);       ///< Has the sign of `a`.
double remainder(double a, double b);  ///< Has the sign of `b`, as Python's `%` has.
double floor_div(double a, double b);
double ceil_div(double a, double b);

// On integers. Division by zero gives 0.
Wide whole_fmod(Wide a, Wide b);
Wide whole_remainder(Wide a, Wide b);
Wide whole_floor_div(Wide a, Wide b);
Wide whole_ceil_div(Wide a, Wide b);
Wide whole_pow(Wide base, Wide exponent);  ///< A negative exponent gives the power rounded toward zero.
Wide gcd(Wide a, Wide b);

}  // namespace rare
}  // namespace tileprobe
