#pragma once

// What a device's dumps hold, whatever their kind. Opening reads headers only: elements are mapped when asked for.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ranges.h"
#include "tensor/tensor.h"

namespace tileprobe::dumps {

enum class Role : std::uint8_t { input, output, parameter, buffer, workspace, probe };

std::string_view name(Role role);

/// Of a tensor's elements. A dump that records them may leave any out.
struct Statistics {
  std::optional<double> max;
  std::optional<double> min;
  std::optional<double> mean;
  std::optional<double> norm;  ///< L2.
  std::string checksum;        ///< Of the bytes.
};

/// What a framework's dump says of a call, beside its tensors.
struct Call {
  enum class Phase : std::uint8_t { forward, backward, gradients };

  Phase phase = Phase::forward;
  std::string forward;    ///< The `run` of the forward call that it belongs to.
  std::string module;     ///< A module's path, with a last dot: "Module.layers.0.". Empty for a function.
  std::string enclosing;  ///< The `run` of the module that made it.
  std::string arguments;  ///< Those that are numbers, flags and words: "12, scale=0.125".
  std::string site;       ///< The innermost line outside installed packages: "/home/me/net.py:40".
};

/// One tensor of a dump. Its texts are the dump's own bytes: pass them through `formats::printable` to show them.
struct Entry {
  std::string_view
      kind;          ///< The `Kind::name` of its reader, which the catalog fills in, as it does `file` and `order`.
  std::string file;  ///< The dump or manifest that lists it.
  std::string data_file;  ///< Where its elements are, if that is another file.

  /// One execution of an operator or a task: its entries share this, and no other in the file's folder does.
  std::string run;
  std::string op;
  std::string op_type;
  std::int64_t time = 0;   ///< In the dump's own unit. 0 keeps the order of reading.
  std::int64_t order = 0;  ///< Of its run among the catalog's, from 0.

  Role role = Role::output;
  std::int64_t index = 0;  ///< Among the run's entries of this role.
  std::string name;        ///< Stands for the index where a number cannot tell: "0.1", "weight".

  std::optional<DType> dtype;  ///< Absent for a type that we lack.
  std::string type_name;       ///< Of a type that we lack: "complex64".
  Shape shape;                 ///< As it is stored.
  std::string layout;          ///< "ND", "FRACTAL_NZ"; empty if the dump does not say.
  Shape original_shape;        ///< Without a private layout; empty if it is not recorded.
  std::string original_layout;
  std::int64_t groups = 0;  ///< Of the convolution whose filter it is.

  std::string core;                  ///< "AIV-2", or a number.
  std::optional<std::int64_t> desc;  ///< Of a DumpTensor call, whose `index` counts that desc's calls on the core.
  std::string position;              ///< "UB"
  std::optional<std::uint64_t> address;
  std::optional<std::int64_t> raw_magic;  ///< The raw tensor that it is a box of, at `offsets` in `raw_shape`.
  Shape offsets;
  Shape raw_shape;

  /// Set if only so many leading elements were dumped. `load` then gives just those, along one axis.
  std::optional<std::int64_t> dumped;
  double text_error = 0;  ///< How far printing may have moved a value.
  std::optional<Statistics> recorded;
  std::shared_ptr<const Call> call;

  /// Empty where the dump has no elements, or we lack their type. May be called on any thread, and refuses with a
  /// whole sentence. The file stays mapped only while the tensor lives.
  std::function<Tensor()> load;
  /// The bytes of `file` that are its packed elements, if there are such. A type that we lack has them too.
  std::optional<Range> place;

  /// "input.0"
  [[nodiscard]] std::string slot() const;
  /// The run and the slot: "Add.add_1.7.2.1776242496294291.input.0".
  [[nodiscard]] std::string label() const;
};

/// What a kernel printed with `printf` or a failed `assert`, or a line of the host's among it.
struct Print {
  std::string file;
  std::string core;
  std::string text;
};

struct Skipped {
  std::string file;
  std::string reason;  ///< A clause: "it is empty".

  /// From a refusal, which may name the file already.
  static Skipped from(const std::string& file, std::string_view refusal);

  /// "cannot read FILE: it is empty", printable.
  [[nodiscard]] std::string sentence() const;
};

struct Catalog {
  std::vector<Entry> entries;  ///< By `order`, and within a run as they were read.
  std::vector<Print> prints;
  std::vector<Skipped> skipped;  ///< Files, and parts of files, that could not be read. No verdict is then `pass`.
};

/// A dump file, or all those under a folder. Refuses a path that does not exist, and a single file that cannot be read.
Catalog open_catalog(const std::string& path);

/// The name of the kind of dump that a file is, or of the first found under a folder; empty if there is none.
std::string_view kind_of(const std::string& path);

}  // namespace tileprobe::dumps
