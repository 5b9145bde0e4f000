#pragma once

// One pass over two tensors, in little memory however large their files are.

#include <algorithm>
#include <array>
#include <vector>

#include "base/parallel.h"
#include "tensor/tensor.h"

namespace tileprobe {

/// Says that the elements in [begin, end) have been read. Now and then, what lies behind them in a mapped file stops
/// counting as this process's memory.
void done_with(const Tensor& tensor, std::int64_t begin, std::int64_t end);

/// One element of a sample. Each touch of a mapped file can bring in 2 MiB, so now and then all of it is let go.
double peek(const Tensor& tensor, std::int64_t flat);

/// Calls `sum.take(actual, golden)` with each pair of elements, in row-major order, and joins the sums of stretches
/// with `add`. The tensors have equal counts. The result does not depend on the number of threads.
template <typename Sum>
Sum sum_over_pairs(const Tensor& actual, const Tensor& golden, Sum empty) {
  constexpr std::int64_t kStretch = 1 << 18;
  constexpr std::int64_t kAtOnce = 1024;
  const std::int64_t count = golden.count();
  std::vector<Sum> sums((count + kStretch - 1) / kStretch, empty);
  parallel_for(std::ssize(sums), [&](std::int64_t stretch) {
    const std::int64_t begin = stretch * kStretch, end = std::min(count, begin + kStretch);
    std::array<double, kAtOnce> actuals, goldens;
    Sum sum = empty;
    for (std::int64_t first = begin; first < end; first += kAtOnce) {
      const std::int64_t length = std::min(kAtOnce, end - first);
      actual.read(first, length, DType::f64, actuals.data());
      golden.read(first, length, DType::f64, goldens.data());
      for (std::int64_t i = 0; i < length; ++i) sum.take(actuals[i], goldens[i]);
    }
    sums[stretch] = sum;
    done_with(actual, begin, end);
    done_with(golden, begin, end);
  });
  for (const Sum& sum : sums) empty.add(sum);
  return empty;
}

}  // namespace tileprobe
