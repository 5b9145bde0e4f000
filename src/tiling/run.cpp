#include "tiling/run.h"

#include <algorithm>
#include <cstdlib>

namespace tileprobe::tiling {

std::int64_t compute(Step step, std::int64_t a, std::int64_t b) {
  const auto left = static_cast<std::uint64_t>(a), right = static_cast<std::uint64_t>(b);
  if (step >= Step::divide && step <= Step::align_up && b <= 0) return a;
  switch (step) {
    case Step::first:
      return a;
    case Step::add:
      return static_cast<std::int64_t>(left + right);
    case Step::subtract:
      return static_cast<std::int64_t>(left - right);
    case Step::multiply:
      return static_cast<std::int64_t>(left * right);
    case Step::divide:
      return a / b;
    case Step::divide_down:
      return a / b - (a % b < 0 ? 1 : 0);
    case Step::divide_up:
      return a / b + (a % b > 0 ? 1 : 0);
    case Step::remainder:
      return a % b;
    case Step::align_down:
      return compute(Step::multiply, compute(Step::divide_down, a, b), b);
    case Step::align_up:
      return compute(Step::multiply, compute(Step::divide_up, a, b), b);
    case Step::min:
      return std::min(a, b);
    case Step::max:
      return std::max(a, b);
    case Step::less:
      return a < b ? 1 : 0;
    case Step::less_or_equal:
      return a <= b ? 1 : 0;
  }
  return a;
}

Step step_of(std::string_view sign) {
  if (sign == "+" || sign == "-") return sign == "+" ? Step::add : Step::subtract;
  if (sign == "/" || sign == "//") return sign == "/" ? Step::divide : Step::divide_down;
  return sign == "*" ? Step::multiply : Step::remainder;
}

bool Run::is_faulty() const { return std::ranges::any_of(launches, &LaunchPrint::is_faulty); }

std::int64_t Run::wrong_samples() const {
  std::int64_t count = 0;
  for (const LaunchPrint& launch : launches) count += launch.wrong_samples;
  return count;
}

std::int64_t Run::yield() const {
  std::int64_t bytes = 0;
  for (const LaunchPrint& launch : launches) {
    for (const TensorPrint& tensor : launch.tensors) bytes += tensor.written - tensor.garbage;
  }
  return bytes;
}

std::int64_t held_in(int bits, std::int64_t value) {
  if (bits == 0) return value;
  const int spare = 64 - std::abs(bits);
  const std::uint64_t raised = static_cast<std::uint64_t>(value) << spare;
  return bits < 0 ? static_cast<std::int64_t>(raised) >> spare : static_cast<std::int64_t>(raised >> spare);
}

}  // namespace tileprobe::tiling
