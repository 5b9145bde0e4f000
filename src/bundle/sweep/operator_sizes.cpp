#include "bundle/sweep/operator_sizes.h"

#include <algorithm>
#include <set>

#include "bundle/sweep/sizes.h"

namespace tileprobe::bundle {
namespace {

constexpr double kManyTiles = 1 << 21;  // Elements: more than the buffers of all cores hold.

std::set<std::int64_t, std::greater<>> lengths_above_one(const Shapes& tensors) {
  std::set<std::int64_t, std::greater<>> lengths;
  for (const auto& shape : tensors) lengths.insert(shape.begin(), shape.end());
  std::erase_if(lengths, [](std::int64_t length) { return length <= 1; });
  return lengths;
}

double most_elements(const Shapes& tensors, std::int64_t length, std::int64_t replacement) {
  double most = 0;
  for (const auto& shape : tensors) {
    double elements = 1;
    for (const std::int64_t axis : shape) elements *= static_cast<double>(axis == length ? replacement : axis);
    most = std::max(most, elements);
  }
  return most;
}

}  // namespace

std::vector<std::int64_t> free_lengths(const Shapes& inputs, const Shapes& outputs,
                                       const std::vector<double>& attributes) {
  const auto lengths = lengths_above_one(inputs);
  if (!std::ranges::includes(lengths, lengths_above_one(outputs), std::greater())) return {};
  std::set shapes(inputs.begin(), inputs.end());
  shapes.insert(outputs.begin(), outputs.end());
  std::vector<std::int64_t> free;
  for (const std::int64_t length : lengths) {
    const bool may_be_reshaped = shapes.size() > 1 && std::ranges::any_of(lengths, [&](std::int64_t other) {
                                   return other != length && (length % other == 0 || other % length == 0);
                                 });
    if (!may_be_reshaped && std::ranges::count(attributes, static_cast<double>(length)) == 0) free.push_back(length);
  }
  return free;
}

std::map<std::int64_t, std::string> operator_sizes_around(std::int64_t length, const Shapes& tensors) {
  std::map<std::int64_t, std::string> sizes = sizes_around(length);
  for (std::int64_t power = 1; power <= static_cast<std::int64_t>(kManyTiles); power *= 2) {
    if (most_elements(tensors, length, power + 1) <= kManyTiles) continue;
    sizes.emplace(power + 1, "many tiles for each core");
    break;
  }
  for (const std::int64_t size : {7, 8, 9, 15, 17, 31, 33}) sizes.emplace(size, "around 32 bytes");
  sizes.erase(length);
  return sizes;
}

}  // namespace tileprobe::bundle
