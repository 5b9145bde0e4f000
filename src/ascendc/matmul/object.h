#pragma once

// A Matmul object is one operation, which reads its factors where the kernel has them and writes where it wants the
// results. It runs on the core that calls it, and takes none of the cube core's memories.

#include <deque>
#include <optional>

#include "ascendc/matmul/grid.h"
#include "tileprobe/matmul/abi.h"

namespace tileprobe::matmul {

using Form = abi::MatrixPlace::Form;

/// A tensor that the kernel has named, to be read or written.
struct Place {
  Form form = Form::none;
  Global global;
  Local local;
};

/// What a call such as SetTensorA has given. It is read at that call's site, since that is where its offset stands.
struct Source : Place {
  Site site = kNoSite;
  bool is_transposed = false;
  std::uint64_t scalar = 0;
  /// A tensor in UB as it was when it was given, or the tiles that the kernel's own function has copied.
  std::optional<Values> kept;
  bool is_staged = false;

  [[nodiscard]] bool is_in_l1() const { return form == Form::local && !kept; }
};

/// Rows of A times columns of B, over a part of K.
struct Block {
  Range rows;
  Range columns;
  Range depth;
};

struct Extents {
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
};

/// Where the matrices of one product lie.
struct Grids {
  Grid a;
  Grid b;
  std::optional<Grid> bias;  ///< Empty to add none.
};

/// What an asynchronous call has left in the workspace.
struct Parked {
  Block block;
  std::vector<Grid> matrices;  ///< Empty if there was no workspace.
};

struct Object {
  const abi::MatmulKind* kind = nullptr;
  Site opened_at = kNoSite;
  TCubeTiling tiling;
  Extents original;  ///< With the K of A.
  std::int64_t original_kb = 0;
  std::int64_t original_n_of_c = 0;
  Extents single;
  Site single_site = kNoSite;
  Source a, b, bias, scales, sparse_index, workspace;
  std::optional<Round> hf32;

  std::int64_t cursor = 0;  ///< Counts blocks.
  std::optional<Values> sums;
  Block last_block;
  bool is_asynchronous = false;
  std::deque<Parked> parked;
  Taint failure = kClean;  ///< Of an Iterate that could not run.
  Values staging;

  [[nodiscard]] Block whole() const { return {{0, single.m}, {0, single.n}, {0, single.k}}; }
};

/// Whether this core computes the object's products. On the other kind of core its calls do nothing.
bool is_at_work(const Core& core, const Object& object);

/// The block after a cursor, in the order of the tiling.
std::optional<Block> next_block(const Object& object, std::int64_t& cursor);

/// Reports what keeps the object from computing.
bool is_ready(Instruction& instruction, const Object& object);

void report_misuse(Instruction& instruction, std::string_view what, std::string label, std::string fix);

}  // namespace tileprobe::matmul
