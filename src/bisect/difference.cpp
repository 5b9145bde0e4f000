#include "bisect/difference.h"

#include "numeric/same.h"

#include <cmath>
#include <cstring>
#include <limits>

namespace tileprobe::bisect {
namespace {

constexpr std::int64_t kChunk = 4096;

/// Integers above 2^53 may differ, and still be one double.
bool differ_as_integers(const Tensor& a, const Tensor& b, std::int64_t index) {
  return !is_float(a.dtype) && bits(a.dtype) == 64 &&
         data_as<std::int64_t>(a)[index] != data_as<std::int64_t>(b)[index];
}

}  // namespace

Garbage garbage_of(const Trace& trace, std::span<const ir::Argument> arguments) {
  Garbage garbage(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto& [tensor, region, offset, taints] = arguments[i];
    if (region >= trace.regions.size()) continue;
    const std::int64_t width = bits(tensor.dtype);
    for (const auto& [bytes, taint] : trace.regions[region].tainted) {
      if (trace.origins[taint].kind < Origin::Kind::pad_garbage) continue;
      const Range elements = Range{(bytes.begin - offset) * 8 / width, ((bytes.end - offset) * 8 + width - 1) / width} &
                             Range{0, tensor.count()};
      if (!elements.empty()) garbage[i].push_back(elements);
    }
    garbage[i] = as_set(std::move(garbage[i]));
  }
  return garbage;
}

bool same_bytes(const Tensor& a, const Tensor& b) {
  if (a.dtype != b.dtype || a.shape != b.shape) return false;
  return a.data == b.data || a.count() == 0 || std::memcmp(a.data, b.data, bytes_of(a.dtype, a.count())) == 0;
}

double gap(double a, double b) {
  if (is_same_number(a, b)) return 0;
  return std::isfinite(a) && std::isfinite(b) ? std::abs(a - b) : std::numeric_limits<double>::infinity();
}

void for_each_sound(std::span<const Tensor> tensors, const Ranges& garbage,
                    const std::function<void(std::int64_t, std::span<const double>)>& visit) {
  std::vector<double> chunks(tensors.size() * kChunk), values(tensors.size());
  for (const Range sound : subtract({{0, tensors.front().count()}}, garbage)) {
    for (std::int64_t first = sound.begin; first < sound.end; first += kChunk) {
      const std::int64_t length = std::min(kChunk, sound.end - first);
      for (std::size_t n = 0; n < tensors.size(); ++n) tensors[n].read(first, length, DType::f64, &chunks[n * kChunk]);
      for (std::int64_t i = 0; i < length; ++i) {
        for (std::size_t n = 0; n < tensors.size(); ++n) values[n] = chunks[n * kChunk + i];
        visit(first + i, values);
      }
    }
  }
}

std::vector<Difference> differences(std::span<const Tensor> before, std::span<const Tensor> after,
                                    const Garbage& garbage) {
  std::vector<Difference> found;
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (same_bytes(before[i], after[i])) continue;
    Difference difference{.argument = i};
    const Tensor sides[] = {before[i], after[i]};
    for_each_sound(sides, garbage[i], [&](std::int64_t index, std::span<const double> values) {
      const double size = gap(values[0], values[1]);
      if (size == 0 && !differ_as_integers(before[i], after[i], index)) return;
      if (difference.count++ == 0 || size > gap(difference.before, difference.after))
        difference = {i, difference.count, index, values[0], values[1]};
    });
    if (difference.count > 0) found.push_back(difference);
  }
  return found;
}

}  // namespace tileprobe::bisect
