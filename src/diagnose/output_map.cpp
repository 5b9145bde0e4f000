#include "diagnose/output_map.h"

#include <cmath>
#include <cstring>

#include "device/device.h"
#include "machine/operand.h"
#include "numeric/cast.h"
#include "numeric/same.h"

namespace tileprobe {
namespace {

constexpr std::int64_t kMaxSegments = std::int64_t{1} << 22;
constexpr std::int64_t kChunk = 2048;
constexpr std::size_t kMaxOutputsByContent = 32;

/// The length of the runs in which a strided array is contiguous.
std::int64_t run_length(const Shape& shape, const Shape& strides) {
  std::int64_t length = 1;
  for (std::size_t axis = shape.size(); axis > 0 && (shape[axis - 1] == 1 || strides[axis - 1] == length); --axis)
    length *= shape[axis - 1];
  return length;
}

bool same_values(DType dtype, const std::byte* left, const std::byte* right, std::int64_t count) {
  if (std::memcmp(left, right, byte_size(dtype, count)) == 0) return true;
  for (std::int64_t i = 0; i < count; ++i) {
    const double a = load(dtype, left, i);
    const double b = load(dtype, right, i);
    if (!is_same_number(a, b)) return false;
  }
  return true;
}

/// How a copy may have been cut from a tensor: its start, or its corner.
std::vector<Shape> likely_strides(const Tensor& array, const LaunchTensor& tensor) {
  std::vector<Shape> strides{Tensor::over(array.dtype, array.shape, nullptr).strides};
  if (tensor.shape != array.shape && std::ranges::equal(tensor.shape, array.shape, std::greater_equal{})) {
    strides.push_back(Tensor::over(array.dtype, tensor.shape, nullptr).strides);
  }
  return strides;
}

}  // namespace

std::vector<Output> recent_outputs() {
  std::vector<Output> outputs;
  const auto& history = Device::instance().history();
  for (auto record = history.rbegin(); record != history.rend() && (*record)->has_tensors; ++record) {
    for (std::size_t region = 0; region < (*record)->tensors.size(); ++region) {
      if ((*record)->tensors[region].after) outputs.push_back({record->get(), region});
    }
  }
  return outputs;
}

template <typename Visit>
void OutputMap::for_each_chunk(const Part& part, Visit&& visit) const {
  for (const Range run : part.elements) {
    for (std::int64_t first = run.begin; first < run.end;) {
      const Segment& segment = segments_[first / segments_.front().elements.size()];
      const std::int64_t count = std::min({kChunk, run.end - first, segment.elements.end - first});
      if (!visit(first, count, offset_of(part, first))) return;
      first += count;
    }
  }
}

std::int64_t OutputMap::offset_of(const Output& output, std::int64_t element) const {
  const Segment& segment = segments_[element / segments_.front().elements.size()];
  return segment.address + byte_size(dtype_, element - segment.elements.begin) - output.tensor().addresses().begin;
}

Ranges OutputMap::elements_in(const Output& output, const Ranges& bytes) const {
  const std::int64_t size = byte_size(dtype_);
  Ranges elements;
  for (const Segment& segment : segments_) {
    const std::int64_t start = segment.address - output.tensor().addresses().begin;
    const Range span{start, start + segment.elements.size() * size};
    for (auto run = std::ranges::upper_bound(bytes, start, {}, &Range::end);
         run != bytes.end() && run->begin < span.end; ++run) {
      const Range common = *run & span;
      elements.push_back({segment.elements.begin + (common.begin - start) / size,
                          segment.elements.begin + divide_up(common.end - start, size)});
    }
  }
  return as_set(std::move(elements));
}

Ranges OutputMap::elements_at(const Part& part, const Ranges& bytes) const {
  return intersect(elements_in(part, bytes), part.elements);
}

bool OutputMap::agrees(const Tensor& array, const Part& part) const {
  std::vector<std::byte> seen(kChunk * sizeof(double));
  std::vector<std::byte> left(seen.size());
  bool same = true;
  for_each_chunk(part, [&](std::int64_t first, std::int64_t count, std::int64_t offset) {
    same = offset >= 0 && offset + byte_size(dtype_, count) <= part.tensor().addresses().size();
    if (!same) return false;
    array.read(first, count, array.dtype, seen.data());
    cast(array.dtype, left.data(), dtype_, part.tensor().after.get() + offset, count);
    return same = same_values(array.dtype, seen.data(), left.data(), count);
  });
  return same;
}

Tensor OutputMap::with_bytes(const Tensor& array, const Part& part, const std::byte* bytes) const {
  Tensor copy = array.clone();
  for_each_chunk(part, [&](std::int64_t first, std::int64_t count, std::int64_t offset) {
    cast(array.dtype, const_cast<std::byte*>(copy.data) + byte_size(array.dtype, first), dtype_, bytes + offset, count);
    return true;
  });
  return copy;
}

std::optional<OutputMap> OutputMap::at(const Tensor& array, DType dtype, const Shape& strides, std::int64_t address,
                                       const std::vector<Output>& outputs) {
  const std::int64_t length = run_length(array.shape, strides);
  if (bits(dtype) < 8 || array.count() / length > kMaxSegments) return std::nullopt;
  OutputMap map;
  map.dtype_ = dtype;
  const Tensor layout{.dtype = dtype, .shape = array.shape, .strides = strides};
  Range span{INT64_MAX, INT64_MIN};
  for (std::int64_t first = 0; first < array.count(); first += length) {
    const std::int64_t start = address + layout.offset_of(first) * byte_size(dtype);
    map.segments_.push_back({{first, first + length}, start});
    span = {std::min(span.begin, start), std::max(span.end, start + byte_size(dtype, length))};
  }
  Ranges unclaimed{{0, array.count()}};
  for (const Output& output : outputs) {
    if (unclaimed.empty() || !output.tensor().addresses().overlaps(span)) continue;
    Part part{output, intersect(unclaimed, map.elements_in(output, output.trace().written))};
    // Memory that was freed and handed out again has the address, but not the content.
    if (!map.agrees(array, part)) continue;
    if (map.unwritten_.record == nullptr) map.unwritten_ = {output, {}};
    unclaimed = subtract(unclaimed, part.elements);
    if (!part.elements.empty()) map.parts_.push_back(std::move(part));
  }
  if (map.unwritten_.record == nullptr) return std::nullopt;
  Part& rest = map.unwritten_;
  rest.elements = intersect(unclaimed, map.elements_in(rest, {{0, rest.tensor().addresses().size()}}));
  if (!map.agrees(array, rest)) rest.elements.clear();
  if (map.parts_.empty() && rest.elements.empty()) return std::nullopt;
  return map;
}

std::optional<OutputMap> OutputMap::by_position(const Tensor& array, const Ranges& wrong) {
  const std::vector<Output> outputs = recent_outputs();
  for (const Output& output : outputs) {
    const Range all{0, array.count()};
    if (output.record != outputs.front().record) break;
    if (bits(output.dtype()) < 8 || byte_size(output.dtype(), all.size()) != output.tensor().addresses().size())
      continue;
    OutputMap map;
    map.dtype_ = output.dtype();
    map.holds_values_ = false;
    map.segments_ = {{all, output.tensor().addresses().begin}};
    map.parts_ = {{output, map.elements_in(output, output.trace().written)}};
    map.unwritten_ = {output, subtract({all}, map.parts_.front().elements)};
    Ranges tainted;
    for (const TaintedRange& run : output.trace().tainted) append(tainted, run.range);
    const Ranges doubtful = unite(map.unwritten_.elements, map.elements_in(output, tainted));
    if (doubtful != Ranges{all} && coincide(wrong, doubtful, doubtful)) return map;
  }
  return std::nullopt;
}

bool coincide(const Ranges& wrong, const Ranges& elements, const Ranges& all_doubtful) {
  // Some garbage is right by chance, as after a ReLU.
  return !wrong.empty() && 4 * total_size(intersect(elements, wrong)) >= total_size(elements) &&
         10 * total_size(subtract(wrong, all_doubtful)) <= total_size(wrong);
}

std::optional<OutputMap> OutputMap::find(const Tensor& array) {
  if (array.count() == 0 || bits(array.dtype) < 8) return std::nullopt;
  std::vector<Output> outputs = recent_outputs();
  if (auto map = at(array, array.dtype, array.strides, address_of(array.data), outputs)) return map;

  // Any array of zeros equals an untouched one, so those that were written come first.
  std::vector<Output> candidates(
      outputs.begin(), outputs.begin() + static_cast<std::ptrdiff_t>(std::min(outputs.size(), kMaxOutputsByContent)));
  std::ranges::stable_partition(candidates, [](const Output& output) { return !output.trace().written.empty(); });
  for (const Output& output : candidates) {
    const Range tensor = output.tensor().addresses();
    for (const DType dtype : {array.dtype, output.dtype()}) {
      const std::int64_t bytes = byte_size(dtype, array.count());
      // A few values, or values that nothing wrote, match by chance.
      const bool is_telling =
          bytes == tensor.size() ||
          (bytes < tensor.size() && 2 * bytes >= total_size(output.trace().written) && !output.trace().written.empty());
      if (!is_telling) continue;
      for (const Shape& strides : likely_strides(array, output.tensor())) {
        const auto map = at(array, dtype, strides, tensor.begin, {output});
        const auto covered = [&] {
          return total_size(map->unwritten_.elements) +
                 (map->parts_.empty() ? 0 : total_size(map->parts_.front().elements));
        };
        if (map && covered() == array.count()) return at(array, dtype, strides, tensor.begin, outputs);
      }
    }
  }
  return std::nullopt;
}

}  // namespace tileprobe
