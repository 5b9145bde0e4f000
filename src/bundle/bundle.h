#pragma once

// One launch as a value, with all that it takes to run it elsewhere. Files are named relative to the bundle.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/ranges.h"
#include "compare/compare.h"
#include "ir/graph.h"

namespace tileprobe::bundle {

/// One region of GM, as the launch found it. Arguments that overlap share one.
struct Memory {
  std::string name;
  Bytes contents;
  std::int64_t skew = 0;  ///< Its address modulo 4, with which poison is in step.
  Ranges unwritten;
  std::string hash;  ///< Of its bytes after the launch; empty if the launch did not write it.
};

/// Elements in a memory.
struct View {
  std::size_t memory = 0;
  std::int64_t offset = 0;     ///< In bytes.
  std::optional<DType> dtype;  ///< Absent for a native program's raw memory.
  Shape shape;
};

struct TensorArgument : View {
  std::int64_t bytes = 0;
  std::int64_t pointer = 0;  ///< Where the kernel's parameter points, in bytes from `offset`.
  bool contiguous = true;
  bool writable = true;
};

struct Argument {
  std::string name;
  std::optional<TensorArgument> tensor;
  std::string value;  ///< The bytes of any other.
};

/// A comparison of the test whose array is a view of one of the launch's memories.
struct Golden : View {
  Shape strides;
  Tensor expected;
  Tolerance tolerance;
  std::optional<Location> location;

  /// The compared array, given where its memory begins.
  [[nodiscard]] Tensor actual_in(const std::byte* start) const {
    return {actual_dtype(), shape, strides, start + offset};
  }
  [[nodiscard]] DType actual_dtype() const { return dtype.value_or(expected.dtype); }
};

struct NativeProgram {
  std::vector<std::string> sources;
  std::vector<std::string> include_dirs;
  std::vector<std::string> defines;
  std::string entry_symbol;  ///< With `call_symbol`, it singles out an instance of a template.
  std::string call_symbol;
  std::uint64_t tiling_key = 0;
  std::vector<double> exact_floats;  ///< The float arguments before they were rounded.
};

struct Bundle {
  std::string kernel;
  std::string soc;
  std::uint64_t seed = 0;
  std::uint32_t blocks = 1;
  bool auto_sync = true;
  bool failed = false;   ///< The test did not pass.
  bool finished = true;  ///< The clock did not stop the launch, so the hashes can be repeated.
  std::optional<Location> location;
  std::shared_ptr<const ir::Graph> graph;
  NativeProgram native;                      ///< If there is no graph.
  std::map<std::string, std::string> files;  ///< C++ files whole; of a Python file, the lines that are named.
  std::vector<Memory> memories;
  std::vector<Argument> arguments;
  std::vector<Golden> goldens;
};

Bytes owning(std::string text);

std::string hash_of(const std::byte* data, std::size_t bytes);

/// The bundle with each file's name changed, in its lines, its graph and its program.
Bundle with_files_renamed(Bundle bundle, const std::function<std::string(const std::string&)>& rename);

/// Every line that it names.
std::vector<Location> lines_of(const Bundle& bundle);

/// Python names code that has no file "<string>".
inline bool is_no_file(std::string_view name) { return name.empty() || name.starts_with('<'); }

}  // namespace tileprobe::bundle
