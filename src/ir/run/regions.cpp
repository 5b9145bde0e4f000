#include "ir/run/regions.h"

#include <numeric>

namespace tileprobe::ir {
namespace {

constexpr std::size_t kMaxRecordedStores = 1 << 20;
// Ranges are merged whenever their number has doubled, so that a tensor that is written again and again needs few.
constexpr std::size_t kRangesWorthMerging = 1 << 16;

void add_range(Ranges& ranges, Range range) {
  if (!ranges.empty() && ranges.back().contains(range)) return;
  if (ranges.size() == ranges.capacity() && ranges.size() >= kRangesWorthMerging) {
    ranges = as_set(std::move(ranges));
    ranges.reserve(2 * ranges.size());
  }
  append(ranges, range);
}

void add_store(std::vector<Store>& stores, Range row, bool is_same_access, Site site) {
  if (is_same_access && !stores.empty()) {
    Store& last = stores.back();
    if (last.rows == 1) last.row_stride = row.begin - last.begin;
    if (row.begin == last.begin + last.rows * last.row_stride) return void(++last.rows);
  }
  stores.push_back({.begin = row.begin, .row_bytes = row.size(), .site = site});
}

}  // namespace

Tensor initial_marks(const Argument& argument, Marks& marks) {
  if (argument.taints.empty()) return {};
  const Tensor& tensor = argument.tensor;
  const std::int64_t width = bits(tensor.dtype), count = tensor.count();
  Tensor result = allocate(kMarkType, tensor.shape);
  Mark* const all = mutable_data<Mark>(result);
  std::fill_n(all, count, 0);
  for (const auto& [bytes, origin] : argument.taints) {
    const Range elements = Range{bytes.begin * 8 / width, (bytes.end * 8 + width - 1) / width} & Range{0, count};
    if (!elements.empty()) std::fill(all + elements.begin, all + elements.end, marks.add(origin));
  }
  return result;
}

void record_access(RegionTrace& region, const Argument& argument, const Access& access) {
  const DType dtype = argument.tensor.dtype;
  const Tensor part = crop(Tensor::over(dtype, access.shape, nullptr), access.box.extents);
  const Rows rows({&part, 1});
  if (rows.count() == 0) return;
  const std::int64_t first =
      std::inner_product(part.strides.begin(), part.strides.end(), access.box.offsets.begin(), std::int64_t{0});
  const auto bytes = [&](std::int64_t begin, std::int64_t end) {
    return Range{argument.region_offset + (first + begin) * bits(dtype) / 8,
                 argument.region_offset + static_cast<std::int64_t>(bytes_of(dtype, first + end))};
  };
  if (!access.is_write || access.is_update) add_range(region.read, bytes(0, part.offset_of(part.count() - 1) + 1));
  if (!access.is_write) return;

  // A column is as many runs as it has elements.
  const std::int64_t run = rows.step(0) == 1 ? rows.length() : 1;
  const bool keeps_stores = region.stores.size() < kMaxRecordedStores;
  for (std::int64_t row = 0; row < rows.count(); ++row) {
    for (std::int64_t i = 0; i < rows.length(); i += run) {
      const std::int64_t begin = rows.offsets(row)[0] + i * rows.step(0);
      add_range(region.written, bytes(begin, begin + run));
      if (keeps_stores) add_store(region.stores, bytes(begin, begin + run), row + i > 0, access.node.site);
    }
  }
}

void record_taint(RegionTrace& region, const Argument& argument, const Tensor& final_marks, Marks& marks) {
  const std::int64_t shift = argument.region_offset, width = bits(argument.tensor.dtype);
  for (const auto& [bytes, origin] : argument.taints) {
    if (origin.earlier_launch < 0) continue;
    for (const Range kept : subtract({{bytes.begin + shift, bytes.end + shift}}, region.written))
      region.tainted.push_back({kept, marks.taint(marks.add(origin))});
  }
  const Range own{shift, shift + static_cast<std::int64_t>(bytes_of(argument.tensor.dtype, argument.tensor.count()))};
  const Mark* const all = data_as<Mark>(final_marks);
  for (const Range written : all == nullptr ? Ranges{} : intersect(region.written, {own})) {
    const Mark* const end = all + std::min((written.end - shift) * 8 / width, argument.tensor.count());
    for (const Mark* first = all + (written.begin - shift) * 8 / width; first < end;) {
      const Mark* const last = std::find_if(first, end, [&](Mark mark) { return mark != *first; });
      const Range bytes{shift + (first - all) * width / 8, shift + ((last - all) * width + 7) / 8};
      if (*first != 0) region.tainted.push_back({bytes, marks.taint(*first)});
      first = last;
    }
  }
  std::ranges::sort(region.tainted, {}, [](const TaintedRange& run) { return run.range.begin; });
}

}  // namespace tileprobe::ir
