#include "dumps/parse/shards.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <set>

#include "base/error.h"
#include "formats/elements.h"
#include "formats/limits.h"
#include "numeric/cast.h"
#include "tensor/layout.h"

namespace tileprobe::dumps {
namespace {

constexpr std::size_t kLargestRawGiB = 8;
constexpr std::int64_t kWordBits = 64;

/// Zeros that take memory only where they are written. Huge pages fill several times as fast, but are taken whole.
Tensor lazy_zeros(DType dtype, const Shape& shape, bool will_be_filled) {
  const std::size_t size = bytes_of(dtype, count_of(shape)) + 1;
  void* start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) refuse("there is not enough memory");
  if (will_be_filled) ::madvise(start, size, MADV_HUGEPAGE);
  return Tensor::over(dtype, shape, start, {start, [size](void* mapped) { ::munmap(mapped, size); }});
}

/// The part of a shard that lies inside its raw tensor. It starts at the shard's origin.
Box placed(const formats::TaskDump& task) {
  Box box{task.offsets, task.box.shape};
  for (std::size_t axis = 0; axis < box.offsets.size(); ++axis) {
    std::int64_t& offset = box.offsets[axis];
    if (offset < 0 || offset > task.raw_shape[axis]) offset = task.raw_shape[axis];
    box.extents[axis] = std::min(box.extents[axis], task.raw_shape[axis] - offset);
  }
  return box;
}

bool holds_index(const formats::TaskDump& task, const Shape& index) {
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    const std::int64_t offset = task.offsets[axis];
    if (offset < 0 || index[axis] < offset || index[axis] - offset >= task.box.shape[axis]) return false;
  }
  return true;
}

/// raw_7_FP32_o0.data. Tensors that would share a name get their loop values, and then a number.
void name_merges(std::vector<Merge>& merges) {
  std::map<std::pair<std::size_t, std::string>, std::vector<Merge*>> namesakes;
  for (Merge& merge : merges) {
    const TaskOperand& first = *merge.shards[0];
    const auto lies_elsewhere = [&](auto* shard) { return shard->stored.task.offsets != first.stored.task.offsets; };
    if (std::ranges::none_of(merge.shards, lies_elsewhere)) continue;
    const std::string stem =
        fmt::format("raw_{}_{}_{}", first.stored.task.raw_magic, first.stored.type_name, first.flag());
    namesakes[{first.folder, stem}].push_back(&merge);
  }
  for (const auto& [key, all] : namesakes) {
    std::map<std::string, int> taken;
    for (Merge* merge : all) {
      std::string stem = key.second;
      for (const auto& loop : merge->shards[0]->stored.task.loops)
        stem += all.size() > 1 ? fmt::format("_{}", loop.index) : "";
      const int earlier = taken[stem]++;
      merge->name = earlier == 0 ? stem + ".data" : fmt::format("{}~{}.data", stem, earlier);
    }
  }
}

}  // namespace

std::vector<Merge> group_shards(const std::vector<TaskOperand>& operands) {
  std::map<std::tuple<std::size_t, std::int32_t, std::uint64_t, std::string_view, Shape>, std::size_t> numbers;
  std::vector<Merge> merges;
  for (const TaskOperand& operand : operands) {
    if (operand.stored.is_input) continue;
    const formats::TaskDump& task = operand.stored.task;
    const auto [found, is_new] = numbers.try_emplace(
        {operand.folder, task.raw_magic, task.address, operand.stored.type_name, task.raw_shape}, merges.size());
    if (is_new) merges.emplace_back();
    merges[found->second].shards.push_back(&operand);
  }
  std::erase_if(merges, [](const Merge& merge) { return merge.shards.size() < 2; });
  name_merges(merges);
  return merges;
}

Reads::Reads(const std::vector<TaskOperand>& operands) {
  for (const TaskOperand& operand : operands) {
    if (operand.stored.is_input) by_address_[{operand.folder, operand.stored.task.address}].push_back(&operand);
  }
}

bool Reads::between(const TaskOperand& earlier, const TaskOperand& later) const {
  const auto found = by_address_.find({later.folder, later.stored.task.address});
  if (found == by_address_.end()) return false;
  const auto read = std::ranges::upper_bound(found->second, &earlier);  // Operands lie in order of time.
  return read != found->second.end() && *read < &later;
}

MergedTensor::MergedTensor(Merge& merge, const Reads& reads) {
  const formats::TaskDump& first = merge.shards[0]->stored.task;
  const DType dtype = first.box.dtype == DType::i4 ? DType::i8 : first.box.dtype;
  const std::int64_t count = formats::checked_count(first.raw_shape);
  if (bytes_of(dtype, count) > kLargestRawGiB << 30)
    refuse("its raw shape {} is past the limit of {} GiB", to_string(first.raw_shape), kLargestRawGiB);
  std::int64_t dumped = 0;
  for (const TaskOperand* shard : merge.shards) dumped += count_of(shard->stored.task.box.shape);
  width_ = bits(dtype) / 8;
  whole_ = lazy_zeros(dtype, first.raw_shape, dumped >= count / 2);
  covered_ = lazy_zeros(DType::u64, {count / kWordBits + 1}, false);
  merge.holes = count;
  for (std::size_t shard = 0; shard < merge.shards.size(); ++shard) paste(merge, shard, reads);
  if (merge.holes > 0) merge.first_hole = coordinates_of(whole_.shape, next(false, 0, count));
}

void MergedTensor::paste(Merge& merge, std::size_t shard, const Reads& reads) {
  const TaskOperand& operand = *merge.shards[shard];
  const Box box = placed(operand.stored.task);
  if (count_of(box.extents) == 0) return;
  Tensor source = operand.load();
  if (source.dtype != whole_.dtype) {
    const Tensor widened = allocate(whole_.dtype, source.shape);
    source.read(0, source.count(), whole_.dtype, mutable_data(widened));
    source = widened;
  }
  const Tensor target = slice(whole_, box);
  const Rows rows(std::array{target, crop(source, box.extents)});
  const std::int64_t origin = (target.data - whole_.data) / width_;
  std::int64_t changed = 0, first_changed = 0;
  const auto paste_run = [&](Range run, const std::byte* from) {
    const auto same = [&](std::int64_t at) {
      return std::memcmp(whole_.data + at * width_, from + (at - run.begin) * width_, width_) == 0;
    };
    merge.holes -= run.size();
    for (std::int64_t at = run.begin; (at = next(true, at, run.end)) < run.end; ++at) {
      ++merge.holes;
      if (!same(at) && changed++ == 0) first_changed = at;
    }
    std::memcpy(mutable_data(whole_) + run.begin * width_, from, run.size() * width_);
    cover(run);
  };
  const std::int64_t run = rows.step(0) == 1 && rows.step(1) == 1 ? rows.length() : 1;
  for (std::int64_t row = 0; row < rows.count(); ++row) {
    const Rows::Offsets starts = rows.offsets(row);
    for (std::int64_t i = 0; i < rows.length(); i += run) {
      const std::int64_t at = origin + starts[0] + i * rows.step(0);
      paste_run({at, at + run}, source.data + (starts[1] + i * rows.step(1)) * width_);
    }
  }
  if (changed == 0) return;
  const Shape index = coordinates_of(whole_.shape, first_changed);
  do --shard;
  while (!holds_index(merge.shards[shard]->stored.task, index));
  if (reads.between(*merge.shards[shard], operand)) return;
  merge.conflicting += changed;
  if (!merge.first_conflict) merge.first_conflict = {merge.shards[shard], &operand, index};
}

std::int64_t MergedTensor::next(bool covered, std::int64_t first, std::int64_t end) const {
  for (std::int64_t at = first; at < end; at += kWordBits - at % kWordBits) {
    const std::uint64_t word = data_as<std::uint64_t>(covered_)[at / kWordBits];
    if (const std::uint64_t wanted = (covered ? word : ~word) >> (at % kWordBits); wanted != 0)
      return std::min(end, at + std::countr_zero(wanted));
  }
  return end;
}

void MergedTensor::cover(Range elements) {
  for (std::int64_t at = elements.begin, length = 0; at < elements.end; at += length) {
    length = std::min(elements.end - at, kWordBits - at % kWordBits);
    mutable_data<std::uint64_t>(covered_)[at / kWordBits] |= ~std::uint64_t{0} >> (kWordBits - length)
                                                                                      << (at % kWordBits);
  }
}

void MergedTensor::write(NewFile& file) const {
  constexpr std::int64_t kStretch = 1 << 18;
  const std::int64_t count = whole_.count();
  for (std::int64_t at = 0, end = 0; at < count; at = end) {
    const std::int64_t start = next(true, at, count);
    end = start - at >= kStretch ? start : std::min(count, at + kStretch);
    if (end == start) {
      file.skip((end - at) * width_);
    } else {
      file.write({data_as<char>(whole_) + at * width_, static_cast<std::size_t>((end - at) * width_)});
    }
  }
}

Tensor MergedTensor::with_holes_filled(const Tensor& filler) && {
  const std::int64_t count = whole_.count();
  for (std::int64_t at = 0, end = 0; (at = next(false, end, count)) < count;) {
    end = next(true, at, count);
    filler.read(at, end - at, whole_.dtype, mutable_data(whole_) + at * width_);
  }
  return std::move(whole_);
}

}  // namespace tileprobe::dumps
