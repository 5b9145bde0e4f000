#pragma once

// A .tdump file holds one operand of one task: a header, and then a box of a tensor, densely packed. There are four
// headers. We read them all, and write the newest, which is version 1 and has 816 bytes.

#include <string>
#include <vector>

#include "base/file.h"
#include "tensor/tensor.h"

namespace tileprobe::formats {

struct TaskDump {
  static constexpr std::size_t kMaxRank = 6;
  static constexpr std::size_t kMaxLoops = 8;

  struct Loop {
    std::string name;  ///< Cut to 63 bytes.
    std::int32_t index = 0;

    bool operator==(const Loop&) const = default;
  };

  std::uint32_t op_id = 0;
  std::uint32_t function_id = 0;
  std::uint32_t task_id = 0;
  std::uint32_t call_magic = 0;
  std::int32_t core = 0;
  std::int32_t raw_magic = 0;
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::uint64_t root_hash = 0;
  std::uint64_t function_hash = 0;
  std::uint64_t timestamp = 0;
  std::uint64_t address = 0;
  std::vector<Loop> loops;  ///< Those past `kMaxLoops` are left out.
  Tensor box;
  Shape offsets;  ///< Of the box in its tensor.
  Shape raw_shape;

  /// Whether the vendor's writer would write it: it leaves out what has too many axes, or passes 2 MiB.
  [[nodiscard]] bool fits() const;

  /// "loop_idx_0=2@loop_idx_1=0"
  [[nodiscard]] std::string loop_info() const;
};

/// What a file and its name say. The task's box has a type and a shape, and no elements yet.
struct StoredTaskDump {
  TaskDump task;
  int version = 0;
  std::size_t header_size = 0;
  std::string_view type_name;  ///< "FP16"
  bool is_known_type = true;   ///< The box of a type that we lack holds a byte for each element.

  // From the name. A file that has been renamed counts as output 0.
  std::int64_t sequence = 0;
  bool is_input = false;
  std::int64_t index = 0;
};

/// Takes one that fits.
std::string write_tdump(const TaskDump& dump);

bool begins_as_tdump(std::string_view content);

/// Refuses a file whose size is not what its header describes.
StoredTaskDump parse_tdump(std::string_view content, std::string_view name);
TaskDump read_tdump(const Bytes& file, std::string_view name = "");

/// The sequence number and the operand's role, such as "input0", are recorded nowhere but here.
std::string tdump_name(const TaskDump& dump, std::int64_t sequence, std::string_view role);

}  // namespace tileprobe::formats
