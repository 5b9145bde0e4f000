#include "machine/values.h"

#include <cstring>

namespace tileprobe {

Values::Values(DType dtype, std::int64_t count)
    : dtype_(dtype), width_(bits(dtype)), count_(count), owned_(new std::byte[byte_size(dtype, count) + 1]) {
  data_ = owned_.get();
  // An odd number of int4 leaves half of the last byte unset.
  if (width_ < 8 && count > 0) owned_[byte_size(dtype, count) - 1] = {};
}

Values Values::over(DType dtype, std::int64_t count, const std::byte* data) {
  Values values;
  values.dtype_ = dtype;
  values.width_ = bits(dtype);
  values.count_ = count;
  values.data_ = data;
  return values;
}

Values Values::scalar(DType dtype, std::uint64_t pattern, Taint taint) {
  Values values(dtype, 1);
  std::memcpy(values.mutable_data(), &pattern, byte_size(dtype));
  values.is_scalar_ = true;
  values.set_taint(0, taint);
  return values;
}

void Values::set_taint(Range indices, Taint taint) {
  if (taint == kClean && is_clean()) return;
  taint_.resize(count_);
  indices = indices & Range{0, count_};
  if (!indices.empty()) std::fill(taint_.begin() + indices.begin, taint_.begin() + indices.end, taint);
}

std::int64_t Values::end_of_taint(std::int64_t index, std::int64_t end) const {
  if (is_clean() || is_scalar_) return end;
  const Taint* const first = &taint_[index];
  return std::find_if(first, taint_.data() + end, [own = *first](Taint other) { return other != own; }) - taint_.data();
}

const flow::IdMap& Values::ids() const {
  static const flow::IdMap kNone;
  return has_ids() ? *ids_ : kNone;
}

flow::IdMap& Values::ids() {
  if (!has_ids()) ids_ = std::make_unique<flow::IdMap>();
  return *ids_;
}

void Values::assign_ids(std::int64_t index, const Values& from, std::int64_t first, std::int64_t count) {
  if (!from.is_scalar()) return ids().copy(offset(index), from.ids(), {from.offset(first), from.offset(first + count)});
  flow::Ids one;
  from.ids().read(0, dtype_, 1, one);
  ids().assign(offset(index), dtype_, flow::Ids({one.at(0), 0, count}));
}

void Values::assign(std::int64_t index, const Values& from, std::int64_t first, std::int64_t count) {
  if (from.is_scalar()) {
    for (std::int64_t i = 0; i < count; ++i) std::memcpy(mutable_data(index + i), from.data(), width_ / 8);
  } else {
    std::memcpy(mutable_data(index), from.data(first), count * width_ / 8);
  }
  if (from.has_ids()) assign_ids(index, from, first, count);
  if (is_clean() && from.is_clean()) return;
  for (std::int64_t i = 0, end = 0; i < count; i = end) {
    end = from.end_of_taint(first + i, first + count) - first;
    set_taint({index + i, index + end}, from.taint(first + i));
  }
}

Values gather(const Memory& memory, const Ranges& footprint, DType dtype, std::uint32_t garbage) {
  const std::int64_t count = elements_in(dtype, {0, total_size(footprint)}).end;
  if (footprint.size() == 1 && memory.all().contains(footprint.front())) {
    return Values::over(dtype, count, memory.data + footprint.front().begin);
  }
  Values values(dtype, count);
  walk(footprint, [&](Range range, std::int64_t offset) {
    std::byte* out = values.mutable_data() + offset;
    const Range inside = range & memory.all();
    if (inside != range) fill_with_word(out, range.size(), garbage);
    if (!inside.empty()) std::memcpy(out + (inside.begin - range.begin), memory.data + inside.begin, inside.size());
  });
  return values;
}

void scatter(Memory& memory, const Ranges& footprint, const Values& values, Taint taint) {
  const std::int64_t width = bits(values.dtype());
  walk(footprint, [&](Range range, std::int64_t offset) {
    const Range inside = range & memory.all();
    if (inside.empty()) return;
    const std::int64_t shift = range.begin - offset;
    std::memmove(memory.data + inside.begin, values.data() + (inside.begin - shift), inside.size());
    if (values.is_clean() || taint != kClean) return memory.taint.assign(inside, taint);
    const Range elements = elements_in(values.dtype(), {inside.begin - shift, inside.end - shift});
    for (std::int64_t first = elements.begin, last = first; first < elements.end; first = last) {
      last = values.end_of_taint(first, elements.end);
      memory.taint.assign(Range{first * width / 8 + shift, (last * width + 7) / 8 + shift} & inside,
                          values.taint(first));
    }
  });
}

}  // namespace tileprobe
