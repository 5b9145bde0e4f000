#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "machine/memory.h"
#include "machine/operand.h"
#include "ops/elementwise.h"

namespace tileprobe {

/// Contiguous elements on their way from a load to a store, each with its taint.
class Values {
 public:
  Values() = default;

  /// Elements of their own, not yet set.
  Values(DType dtype, std::int64_t count);

  /// Borrows the elements.
  static Values over(DType dtype, std::int64_t count, const std::byte* data);

  /// One element that stands for any number of them.
  static Values scalar(DType dtype, std::uint64_t pattern, Taint taint = kClean);

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] bool is_scalar() const { return is_scalar_; }
  [[nodiscard]] const std::byte* data(std::int64_t index = 0) const { return data_ + offset(index); }
  [[nodiscard]] std::byte* mutable_data(std::int64_t index = 0) { return owned_.get() + offset(index); }
  [[nodiscard]] Input input() const { return {data_, is_scalar_}; }
  [[nodiscard]] double at(std::int64_t index) const { return load(dtype_, data_, is_scalar_ ? 0 : index); }

  [[nodiscard]] bool is_clean() const { return taint_.empty(); }
  [[nodiscard]] Taint taint(std::int64_t index) const { return is_clean() ? kClean : taint_[is_scalar_ ? 0 : index]; }
  /// The end of the run of equal taint that begins at the index, or `end` if that comes first.
  [[nodiscard]] std::int64_t end_of_taint(std::int64_t index, std::int64_t end) const;
  void set_taint(Range indices, Taint taint);
  void set_taint(std::int64_t index, Taint taint) { set_taint({index, index + 1}, taint); }

  /// Which elements of the tape its bytes hold. It has none unless the launch is being recorded.
  [[nodiscard]] bool has_ids() const { return ids_ != nullptr; }
  [[nodiscard]] const flow::IdMap& ids() const;
  flow::IdMap& ids();
  void set_ids(const flow::Ids& of_all) { ids().assign(0, dtype_, of_all); }

  /// Copies whole-byte elements of the same width, with their taint and their ids.
  void assign(std::int64_t index, const Values& from, std::int64_t first, std::int64_t count = 1);

 private:
  void assign_ids(std::int64_t index, const Values& from, std::int64_t first, std::int64_t count);
  [[nodiscard]] std::int64_t offset(std::int64_t index) const { return is_scalar_ ? 0 : index * width_ / 8; }

  DType dtype_ = DType::u8;
  int width_ = 8;
  std::int64_t count_ = 0;
  bool is_scalar_ = false;
  const std::byte* data_ = nullptr;
  std::unique_ptr<std::byte[]> owned_;
  std::vector<Taint> taint_;  // Empty while all are clean.
  std::unique_ptr<flow::IdMap> ids_;
};

/// The bytes of a footprint, without their taint; borrowed where they lie in one piece. What lies outside the memory
/// reads as the garbage word.
Values gather(const Memory& memory, const Ranges& footprint, DType dtype, std::uint32_t garbage);

/// Writes values and their taint over a footprint, leaving out what lies outside the memory. `taint`, if not clean,
/// goes on all of them.
void scatter(Memory& memory, const Ranges& footprint, const Values& values, Taint taint);

/// Calls `visit(range, offset)` for each range of a footprint, with the number of bytes that come before it.
template <typename Visit>
void walk(const Ranges& footprint, Visit&& visit) {
  std::int64_t offset = 0;
  for (const Range range : footprint) {
    visit(range, offset);
    offset += range.size();
  }
}

/// The elements that hold any of these bytes.
inline Range elements_in(DType dtype, Range bytes) {
  const std::int64_t width = bits(dtype);
  return {bytes.begin * 8 / width, (bytes.end * 8 + width - 1) / width};
}

}  // namespace tileprobe
