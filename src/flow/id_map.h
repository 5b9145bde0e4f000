#pragma once

#include "base/interval_map.h"
#include "flow/ids.h"
#include "tensor/tensor.h"

namespace tileprobe::flow {

/// Which element lies at each address of a memory. It may be out of date: `Tape::identify` checks it by the values.
class IdMap {
 public:
  /// Contiguous elements from a byte address on.
  void assign(std::int64_t address, DType dtype, const Ids& ids);
  /// Unknown where nothing of this width starts.
  void read(std::int64_t address, DType dtype, std::int64_t count, Ids& into) const;

  /// The same by a width in bits, which may be that of no type.
  void assign(std::int64_t address, int width, const Ids& ids);
  void read(std::int64_t address, int width, std::int64_t count, Ids& into) const;

  /// Takes over what lies in some bytes of another map, whatever the widths, and even parts of elements.
  void copy(std::int64_t address, const IdMap& from, Range addresses);

  /// The same for a strided tensor of this process, in row-major order.
  void assign(const Tensor& tensor, const Ids& ids);
  [[nodiscard]] Ids read(const Tensor& tensor) const;

 private:
  /// The element at bit `address` is `base + step * (address / width)`.
  struct Line {
    Id base = 0;
    std::int64_t step = 0;
    int width = 0;
    int phase = 0;  // address % width

    bool operator==(const Line&) const = default;
  };

  void assign_bits(std::int64_t first_bit, int width, Run run);
  void read_bits(std::int64_t first_bit, int width, std::int64_t count, Ids& into) const;

  IntervalMap<Line> lines_;  // By bit, since an element may be half a byte.
};

}  // namespace tileprobe::flow
