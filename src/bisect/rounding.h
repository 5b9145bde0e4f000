#pragma once

// Whether two results differ only as rounding may. Each test holds them against a run in fp64.

#include "bisect/difference.h"

namespace tileprobe::bisect {

/// Whether the order of its tasks may change a graph's last bits.
bool has_float_atomics(const ir::Graph& graph);

/// Grows with the number and the narrowness of the results that are held in less than fp32.
double coarseness(const ir::Graph& graph);

/// Its `sin` and `cos` nodes.
int count_of_sines(const ir::Graph& graph);

/// Whether fewer casts between two types have some round mode than before, and more have another.
bool changes_round_mode(const ir::Graph& before, const ir::Graph& after);

/// Whether two fp64 runs agree as closely as results of this type could show, and fp32 approximations allow; or if
/// `is_strict`, as closely as constants that are folded in fp32 do.
bool compute_alike(const Tensor& wide_before, const Tensor& wide_after, DType dtype, const Ranges& garbage,
                   bool is_strict);

/// How a result and the one before it miss the fp64 run of the one before.
struct Accuracy {
  Accuracy(const Tensor& before, const Tensor& after, const Tensor& wide, const Ranges& garbage);

  /// Root mean squares where the two differ. That of `before` is at least the rounding of its type.
  double error_before = 0;
  double error_after = 0;
  /// Elements that are further from `before` than any order of a sum would take them.
  std::int64_t outliers = 0;
  std::int64_t new_nonfinite = 0;
  std::int64_t count = 0;
};

}  // namespace tileprobe::bisect
