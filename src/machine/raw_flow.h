#pragma once

#include <optional>

#include "base/interval_map.h"
#include "machine/instruction.h"

namespace tileprobe {

/// Follows numbers through raw pointers. A write is announced before it happens, and without its type.
class RawFlow {
 public:
  explicit RawFlow(Core& core) : core_(core) {}

  /// The kernel takes a pointer of this type into UB.
  void point_at(const Local& place);

  void read(Instruction& instruction, const Values& bytes);
  /// `region` is null for UB.
  void announce_write(Instruction& instruction, Region* region, Range bytes);

  /// Records the write that was announced last, which has happened by now.
  void settle();
  /// The same before a read, which may belong to the same copy, and then comes first.
  void settle_before_read(const std::byte* address);

 private:
  struct Write {
    Site site;
    std::unique_ptr<Recorder> recorder;
    Region* region;
    Range bytes;
    const std::byte* address;
    std::vector<std::byte> before;
  };

  [[nodiscard]] std::optional<DType> dtype_of(const Write& write) const;

  Core& core_;
  IntervalMap<std::optional<DType>> pointer_types_;
  std::optional<Write> write_;
  Values last_block_;  // The last read of more than an element.
};

}  // namespace tileprobe
