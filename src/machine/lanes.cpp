#include "machine/lanes.h"

#include <algorithm>

#include "machine/chip.h"

namespace tileprobe {

std::array<std::uint64_t, 2> Mask::first(std::int64_t lanes) {
  const auto word = [](std::int64_t count) { return count >= 64 ? ~0ULL : count <= 0 ? 0 : (1ULL << count) - 1; };
  return {word(lanes), word(lanes - 64)};
}

Lanes Lanes::contiguous(std::int64_t count, std::int64_t per_repeat) {
  Lanes lanes;
  lanes.per_repeat_ = per_repeat;
  lanes.repeats_ = divide_up(count, per_repeat);
  lanes.contiguous_ = true;
  append(lanes.numbers_, {0, count});
  return lanes;
}

Lanes Lanes::masked(const Mask& mask, std::int64_t repeats, std::int64_t per_repeat) {
  Lanes lanes = contiguous(mask.counts ? static_cast<std::int64_t>(mask.bits[0]) : 0, per_repeat);
  lanes.contiguous_ = false;
  if (mask.counts) return lanes;
  Ranges in_repeat;
  for (std::int64_t lane = 0; lane < per_repeat; ++lane) {
    if ((mask.bits[lane / 64 % 2] >> (lane % 64) & 1) != 0) append(in_repeat, {lane, lane + 1});
  }
  lanes.repeats_ = repeats;
  for (std::int64_t base = 0; base < repeats * per_repeat; base += per_repeat) {
    for (const Range run : in_repeat) append(lanes.numbers_, {base + run.begin, base + run.end});
  }
  return lanes;
}

Lanes Lanes::rows(std::int64_t repeats, std::int64_t per_repeat) {
  Lanes lanes = contiguous(repeats * per_repeat, std::max<std::int64_t>(per_repeat, 1));
  lanes.contiguous_ = false;
  return lanes;
}

Lanes Lanes::only_repeat(std::int64_t repeat) const {
  Lanes lanes;
  lanes.per_repeat_ = per_repeat_;
  lanes.repeats_ = 1;
  lanes.contiguous_ = contiguous_;
  const Range wanted{repeat * per_repeat_, (repeat + 1) * per_repeat_};
  auto run = std::ranges::upper_bound(numbers_, wanted.begin, {}, &Range::end);
  for (; run != numbers_.end() && run->begin < wanted.end; ++run) append(lanes.numbers_, *run & wanted);
  return lanes;
}

Ranges Lanes::footprint(const Strided& operand) const {
  const DType dtype = operand.place.dtype;
  const std::int64_t width = bits(dtype);
  const std::int64_t per_block = element_count(dtype, kBlockBytes);
  const bool dense = contiguous_ || (operand.block_stride == 1 && operand.repeat_stride * per_block == per_repeat_);
  Ranges bytes;
  const auto add = [&](std::int64_t base, std::int64_t first, std::int64_t count) {
    append(bytes, {operand.place.address + base + first * width / 8,
                   operand.place.address + base + divide_up((first + count) * width, 8)});
  };
  for (const Range run : numbers_) {
    if (dense) {
      add(0, run.begin, run.size());
      continue;
    }
    for (std::int64_t number = run.begin; number < run.end;) {
      const std::int64_t lane = number % per_repeat_;
      const std::int64_t count = std::min({per_block - lane % per_block, per_repeat_ - lane, run.end - number});
      const std::int64_t block = number / per_repeat_ * operand.repeat_stride + lane / per_block * operand.block_stride;
      add(block * kBlockBytes, lane % per_block, count);
      number += count;
    }
  }
  return bytes;
}

}  // namespace tileprobe
