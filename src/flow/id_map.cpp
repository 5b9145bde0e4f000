#include "flow/id_map.h"

#include "base/address.h"
#include "tensor/layout.h"

namespace tileprobe::flow {
namespace {

/// Addresses are large, so this wraps on the way, and is right in the end.
Id plus_product(Id base, std::int64_t step, std::int64_t steps) {
  return static_cast<Id>(static_cast<std::uint64_t>(base) + static_cast<std::uint64_t>(step) * steps);
}

/// The elements of a tensor that has no gaps, whatever the order of its axes; 0 if it has gaps.
std::int64_t dense_count(const Tensor& tensor) {
  std::int64_t last = 0;
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    if (tensor.shape[axis] > 1 && tensor.strides[axis] <= 0) return 0;
    last += (tensor.shape[axis] - 1) * tensor.strides[axis];
  }
  return last + 1 == tensor.count() ? last + 1 : 0;
}

}  // namespace

void IdMap::assign_bits(std::int64_t first_bit, int width, Run run) {
  if (run.count == 1) run.step = 1;  // So that neighbours can join.
  const Line line{plus_product(run.first, -run.step, first_bit / width), run.step, width,
                  static_cast<int>(first_bit % width)};
  lines_.assign({first_bit, first_bit + run.count * width}, run.first == kUnknown ? Line{} : line);
}

void IdMap::read_bits(std::int64_t first_bit, int width, std::int64_t count, Ids& into) const {
  const std::int64_t start = into.size();
  lines_.visit({first_bit, first_bit + count * width}, [&](Range range, const Line& line) {
    if (line.width != width || line.phase != first_bit % width) return;
    const std::int64_t begin = (range.begin - first_bit + width - 1) / width, end = (range.end - first_bit) / width;
    if (begin >= end) return;
    into.append({kUnknown, 0, start + begin - into.size()});
    into.append({plus_product(line.base, line.step, first_bit / width + begin), line.step, end - begin});
  });
  into.append({kUnknown, 0, start + count - into.size()});
}

void IdMap::assign(std::int64_t address, DType dtype, const Ids& ids) { assign(address, bits(dtype), ids); }

void IdMap::assign(std::int64_t address, int width, const Ids& ids) {
  ids.visit({0, ids.size()},
            [&](Run run, std::int64_t position) { assign_bits(address * 8 + position * width, width, run); });
}

void IdMap::read(std::int64_t address, DType dtype, std::int64_t count, Ids& into) const {
  read_bits(address * 8, bits(dtype), count, into);
}

void IdMap::read(std::int64_t address, int width, std::int64_t count, Ids& into) const {
  read_bits(address * 8, width, count, into);
}

void IdMap::copy(std::int64_t address, const IdMap& from, Range addresses) {
  const std::int64_t shift = (address - addresses.begin) * 8;
  from.lines_.visit({addresses.begin * 8, addresses.end * 8}, [&](Range range, Line line) {
    if (line.width != 0) {
      const std::int64_t start = line.phase + shift;
      line.phase = static_cast<int>((start % line.width + line.width) % line.width);
      line.base = plus_product(line.base, -line.step, (start - line.phase) / line.width);
    }
    lines_.assign({range.begin + shift, range.end + shift}, line);
  });
}

void IdMap::assign(const Tensor& tensor, const Ids& ids) {
  const Rows rows({&tensor, 1});
  const int width = bits(tensor.dtype);
  if (const std::int64_t count = dense_count(tensor); count > 0 && rows.step(0) != 1) {
    // A transposed tensor makes long runs only in the order of its memory.
    std::vector<Id> listed(count), placed(count);
    ids.expand(listed.data());
    copy_into({DType::i64, tensor.shape, tensor.strides, reinterpret_cast<const std::byte*>(placed.data())},
              Tensor::over(DType::i64, tensor.shape, listed.data()));
    return assign(address_of(tensor.data), tensor.dtype, Ids(placed));
  }
  const std::int64_t piece = rows.step(0) == 1 ? rows.length() : 1;
  for (std::int64_t position = 0; position < ids.size(); position += piece) {
    const std::int64_t offset = rows.offsets(position / rows.length())[0] + position % rows.length() * rows.step(0);
    ids.visit({position, position + piece}, [&](Run run, std::int64_t at) {
      assign_bits(address_of(tensor.data) * 8 + (offset + at - position) * width, width, run);
    });
  }
}

Ids IdMap::read(const Tensor& tensor) const {
  const Rows rows({&tensor, 1});
  const int width = bits(tensor.dtype);
  const std::int64_t step = rows.step(0), length = rows.length();
  Ids ids;
  for (std::int64_t row = 0; row < rows.count(); ++row) {
    const std::int64_t first_bit = address_of(tensor.data) * 8 + rows.offsets(row)[0] * width;
    if (step == 1) {
      read_bits(first_bit, width, length, ids);
      continue;
    }
    // All that the row spans, of which every step-th is its own.
    const std::int64_t lowest = std::min<std::int64_t>(0, (length - 1) * step);
    Ids spanned;
    read_bits(first_bit + lowest * width, width, (length - 1) * std::abs(step) + 1, spanned);
    if (const Run run = spanned.runs().front(); spanned.runs().size() == 1) {
      ids.append({run.at(-lowest), run.step * step, length});
    } else {
      for (std::int64_t i = 0; i < length; ++i) ids.append(spanned.at(i * step - lowest));
    }
  }
  return ids;
}

}  // namespace tileprobe::flow
