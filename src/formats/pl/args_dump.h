#pragma once

// The args dump of the `pl` dialect's runtime: args_dump.json lists the arguments of each task, and args.bin holds
// their elements, back to back.

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "base/file.h"
#include "tensor/tensor.h"

namespace tileprobe::formats {

inline constexpr std::string_view kArgsManifest = "args_dump.json";

/// One argument of one task, before or after it ran.
struct DumpedArg {
  enum class Role : std::uint8_t { input, output, inout };
  enum class Stage : std::uint8_t { before_dispatch, after_completion };

  std::uint64_t task_id = 0;           ///< The ring in the high half, and its counter in the low.
  std::vector<std::int64_t> func_ids;  ///< -1 is unknown.
  std::int64_t index = 0;              ///< Among the task's tensors, which its scalars follow.
  Role role = Role::input;
  Stage stage = Stage::before_dispatch;
  bool is_scalar = false;
  DType dtype = DType::u8;
  std::string foreign_type;  ///< "FP4E2M1" or "UNKNOWN". Its elements are then given as bytes.
  Shape shape;

  // The view on the device. The payload has been gathered, so these say only where it came from.
  Shape strides;
  std::int64_t start_offset = 0;
  bool is_contiguous = true;

  bool is_truncated = false;    ///< The payload is only the first elements.
  bool is_overwritten = false;  ///< The host fell behind.

  // Set by the reader.
  Bytes payload;            ///< Row-major, and not aligned. A scalar's is its one element.
  std::string absent;       ///< Why there is no payload, as a clause. Empty if there is one.
  bool is_damaged = false;  ///< The manifest promises a payload that args.bin does not hold.

  /// Its elements in its shape; on one axis, if it is truncated or of an unknown type. Refuses if they are absent.
  [[nodiscard]] Tensor values() const;
};

std::string_view name(DumpedArg::Role role);
std::string_view name(DumpedArg::Stage stage);
/// "0x0000000200000a00"
std::string task_name(std::uint64_t task_id);

struct ArgsDump {
  std::int64_t level = 0;            ///< 1: marked arguments. 2: all. 3: all, with payloads for the marked.
  std::int64_t dropped_records = 0;  ///< Arguments that the runtime lost, and that are not listed.
  std::vector<DumpedArg> args;       ///< In the manifest's order.
};

/// Maps args.bin. Refuses a damaged manifest, with its path and the entry. An entry whose payload is cut off or of
/// the wrong size is kept, and says so in `absent`.
ArgsDump read_args_dump(const std::filesystem::path& manifest);

/// Payloads go to the disk as they come. The folder keeps what it held until `finish`.
class ArgsDumpWriter {
 public:
  ArgsDumpWriter(std::filesystem::path folder, int level);
  ArgsDumpWriter(const ArgsDumpWriter&) = delete;
  ArgsDumpWriter& operator=(const ArgsDumpWriter&) = delete;
  ~ArgsDumpWriter();

  /// The type and the shape are those of `values`. Without `has_payload` only these are recorded.
  void add(const DumpedArg& arg, const Tensor& values, bool has_payload = true);
  /// Replaces an earlier dump. With no argument it leaves no files, as the runtime does.
  void finish();

 private:
  struct Pending;
  std::unique_ptr<Pending> pending_;
};

}  // namespace tileprobe::formats
