#include "bisect/search/likeness.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "bisect/difference.h"
#include "bisect/search/naming.h"

namespace tileprobe::bisect {
namespace {

std::uint64_t key_of_write(const History& history, const Event& write) {
  auto key = static_cast<std::uint64_t>(history.position_of(write.written->memory));
  const auto mix = [&](std::uint64_t part) { key = (key ^ part) * 0x9E37'79B9'7F4A'7C15 + 1; };
  for (const std::int64_t offset : write.written->box.offsets) mix(static_cast<std::uint64_t>(offset));
  for (const Input& input : write.inputs) mix(input.content ? input.content->digest : 0);
  for (const Contents& result : write.results) mix(result->digest);
  return key;
}

/// Both are row-major, of one type and one rank.
bool holds_box(const Tensor& whole, const Tensor& part) {
  if (!std::ranges::equal(part.shape, whole.shape, std::less_equal())) return false;
  const std::size_t width = bits(part.dtype) / 8, row = width * part.shape.back();
  const std::int64_t length = part.shape.back();
  for (std::int64_t first = 0, last = whole.count() - part.count(); first <= last; ++first) {
    if (std::memcmp(whole.data + first * width, part.data, row) != 0) continue;
    const Box box{coordinates_of(whole.shape, first), part.shape};
    bool matches = true;
    for (std::size_t axis = 0; axis < part.shape.size(); ++axis)
      matches &= box.offsets[axis] + part.shape[axis] <= whole.shape[axis];
    const Tensor there = matches ? slice(whole, box) : Tensor{};
    for (std::int64_t at = length; matches && at < part.count(); at += length)
      matches = std::memcmp(there.data + there.offset_of(at) * width, part.data + at * width, row) == 0;
    if (matches) return true;
  }
  return false;
}

}  // namespace

Distance::Distance(const Content& before, const Content& after) {
  if (before.digest == after.digest) return;
  relative = std::numeric_limits<double>::infinity();
  if (!before.data || !after.data || before.valid != after.valid) return;
  double largest_gap = 0, scale = std::numeric_limits<double>::min();
  const Tensor sides[] = {*before.data, *after.data};
  for_each_sound(sides, before.garbage, [&](std::int64_t index, std::span<const double> values) {
    if (std::isfinite(values[0])) scale = std::max(scale, std::abs(values[0]));
    if (const double size = gap(values[0], values[1]); size > largest_gap) {
      largest_gap = size;
      worst = index;
    }
  });
  relative = largest_gap / scale;
}

bool correspond(const ir::Graph& first, const ir::Node& a, const ir::Graph& second, const ir::Node& b) {
  if (magic_of(a) && magic_of(a) == magic_of(b)) return true;
  const std::vector<Location>& lines = first.sites.lines(a.site);
  // The stages of a dump each have a file of their own.
  if (first.sites.lines(first.site) != second.sites.lines(second.site)) return a.operation == b.operation;
  return lines == second.sites.lines(b.site) && (!lines.empty() || a.operation == b.operation);
}

bool same_iteration(const Moment& a, const Moment& b) {
  const auto index = [](const auto& loop) { return loop.second; };
  return std::ranges::equal(a.loops, b.loops, {}, index, index);
}

Stock::Stock(const History& history, const Placement& inputs) {
  for (const ir::Argument& argument : inputs.arguments) tensors_.push_back(argument.tensor);
  const auto add = [&](const Contents& content) {
    if (content && digests_.insert(content->digest).second && content->data) tensors_.push_back(*content->data);
  };
  for (const auto& event : history.events) {
    for (const Input& input : event->inputs) add(input.content);
    std::ranges::for_each(event->results, add);
    if (event->written) writes_.insert(key_of_write(history, *event));
  }
}

bool Stock::has(const Content& content) const {
  if (has_whole(content) || count_of(content.valid) == 0) return true;
  if (!content.data || content.valid.empty() || bits(content.dtype) < 8) return false;
  return std::ranges::any_of(
      tensors_, [&](const Tensor& whole) { return whole.dtype == content.dtype && holds_box(whole, *content.data); });
}

bool Stock::has_write(const History& other, const Event& write) const {
  return writes_.contains(key_of_write(other, write));
}

}  // namespace tileprobe::bisect
