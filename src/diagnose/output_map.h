#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "device/record.h"
#include "tensor/tensor.h"

namespace tileprobe {

/// One tensor of one launch.
struct Output {
  const LaunchRecord* record = nullptr;
  std::size_t region = 0;

  [[nodiscard]] const LaunchTensor& tensor() const { return record->tensors[region]; }
  [[nodiscard]] const RegionTrace& trace() const { return record->trace.regions[region]; }
  [[nodiscard]] DType dtype() const { return record->dtype_of(region); }
  [[nodiscard]] Subject subject() const { return {Subject::Kind::region, static_cast<std::uint32_t>(region)}; }
};

/// The tensors that the latest launches did not merely read, newest first.
std::vector<Output> recent_outputs();

/// Where the elements of a compared array lie in the launches' tensors: by address if it is one of them or a view of
/// one, and by content if it is a copy, a converted copy or a file. Elements are row-major indices.
class OutputMap {
 public:
  /// A tensor, and the elements that this launch was the last to write.
  struct Part : Output {
    Ranges elements;
  };

  static std::optional<OutputMap> find(const Tensor& array);

  /// The guess that the array was computed from an output of the last launch, element by element. It is made only if
  /// the wrong elements are just where that output is unwritten or tainted.
  static std::optional<OutputMap> by_position(const Tensor& array, const Ranges& wrong);

  /// False for a map by position.
  [[nodiscard]] bool holds_values() const { return holds_values_; }

  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }

  /// The newest tensor that holds the array, and the elements in it that no launch wrote.
  [[nodiscard]] const Part& unwritten() const { return unwritten_; }

  /// The elements that hold any of these bytes of the part's tensor, among the part's own.
  [[nodiscard]] Ranges elements_at(const Part& part, const Ranges& bytes) const;
  [[nodiscard]] std::int64_t offset_of(const Output& output, std::int64_t element) const;
  [[nodiscard]] DType dtype() const { return dtype_; }

  /// The array as it would be if the part's tensor held other bytes.
  [[nodiscard]] Tensor with_bytes(const Tensor& array, const Part& part, const std::byte* bytes) const;

 private:
  /// Elements that lie one after another from a host address on.
  struct Segment {
    Range elements;
    std::int64_t address = 0;
  };

  static std::optional<OutputMap> at(const Tensor& array, DType dtype, const Shape& strides, std::int64_t address,
                                     const std::vector<Output>& outputs);
  [[nodiscard]] Ranges elements_in(const Output& output, const Ranges& bytes) const;
  [[nodiscard]] bool agrees(const Tensor& array, const Part& part) const;

  template <typename Visit>
  void for_each_chunk(const Part& part, Visit&& visit) const;

  DType dtype_ = DType::u8;
  bool holds_values_ = true;
  std::vector<Segment> segments_;
  std::vector<Part> parts_;
  Part unwritten_;
};

/// Whether many of these elements are wrong, and nearly all wrong ones are among those in doubt.
bool coincide(const Ranges& wrong, const Ranges& elements, const Ranges& all_doubtful);

}  // namespace tileprobe
