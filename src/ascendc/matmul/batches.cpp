#include "ascendc/matmul/batches.h"

#include <fmt/core.h>

#include "ascendc/matmul/factors.h"

namespace tileprobe::matmul {
namespace {

using abi::LayoutMode;

constexpr std::int64_t kMostMatrices = std::int64_t{1} << 24;

/// The matrices of one operand. Those of BSNGD and SBNGD lie side by side in each row, and the others one after
/// another.
struct Stack {
  LayoutMode mode;
  std::int64_t b, s, n, g, d;
  Grid dense;
  std::int64_t step;  ///< From one dense matrix to the next.

  [[nodiscard]] bool is_interleaved() const { return mode == LayoutMode::BSNGD || mode == LayoutMode::SBNGD; }
  [[nodiscard]] bool lacks_axes() const { return is_interleaved() && std::min({b, s, n, g, d}) <= 0; }

  [[nodiscard]] Grid at(std::int64_t index) const {
    const std::int64_t heads = n * g;
    if (mode == LayoutMode::BSNGD) return {(index / heads * s * heads + index % heads) * d, heads * d};
    if (mode == LayoutMode::SBNGD) return {index * d, b * heads * d};
    Grid grid = dense;
    grid.first = index * step;
    return grid;
  }
};

Stack with_factor(Stack stack, const Source& source, const abi::MatrixKind& kind, std::int64_t rows,
                  std::int64_t columns, std::int64_t stride) {
  if (source.is_transposed) std::swap(rows, columns);
  if (source.is_in_l1()) stack.mode = LayoutMode::NORMAL;
  stack.dense = grid_of(source, kind, rows, columns);
  stack.step = stride > 0 ? stride : stack.dense.size(rows, columns);
  return stack;
}

bool check_batches(Instruction& instruction, const abi::MatmulBatches& batches, bool lacks_axes, const Place& target) {
  const auto [fewer, more] = std::minmax(batches.of_a, batches.of_b);
  if (fewer <= 0 || more % fewer != 0 || more > kMostMatrices || more * batches.rounds > kMostMatrices) {
    report_misuse(instruction, fmt::format("is given {} matrices of A and {} of B", batches.of_a, batches.of_b),
                  "cannot pair them", "make one count a multiple of the other, and check them against the tiling's");
  } else if (lacks_axes) {
    report_misuse(instruction, "has a tiling without the axes of its layouts", "cannot find the matrices",
                  "call SetALayout, SetBLayout and SetCLayout before GetTiling");
  } else if (target.form == Form::none) {
    report_misuse(instruction, "has no workspace for its results", "has nowhere to write", "call SetWorkspace first");
  }
  return !instruction.is_spoiled();
}

}  // namespace

void multiply_batches(Core& core, Site site, Object& object, abi::MatmulBatches batches,
                      const abi::MatmulOutput& output) {
  const abi::MatmulKind& kind = *object.kind;
  const TCubeTiling& t = object.tiling;
  const auto [m, n, k] = object.single;
  const bool is_normal = kind.a.layout == LayoutMode::NORMAL;
  // Where only one factor has groups, each of the other's matrices serves a whole group.
  const std::int64_t groups = std::max({t.ALayoutInfoG, t.BLayoutInfoG, 1});
  if (batches.of_a == 0 && batches.of_b == 0) {
    batches.of_a = is_normal ? t.ALayoutInfoB : divide_up(std::int64_t{t.BatchNum} * t.ALayoutInfoG, groups);
    batches.of_b = is_normal ? t.BLayoutInfoB : divide_up(std::int64_t{t.BatchNum} * t.BLayoutInfoG, groups);
  }
  const Stack a =
      with_factor({kind.a.layout, t.ALayoutInfoB, t.ALayoutInfoS, t.ALayoutInfoN, t.ALayoutInfoG, t.ALayoutInfoD},
                  object.a, kind.a, m, k, batches.stride_a);
  const Stack b =
      with_factor({kind.b.layout, t.BLayoutInfoB, t.BLayoutInfoS, t.BLayoutInfoN, t.BLayoutInfoG, t.BLayoutInfoD},
                  object.b, kind.b, k, n, batches.stride_b);
  const Grid dense = result_grid(object, m, n);
  const Stack c{output.is_sequential ? LayoutMode::NORMAL : kind.c.layout,
                t.CLayoutInfoB,
                t.CLayoutInfoS1,
                t.CLayoutInfoN,
                t.CLayoutInfoG,
                t.CLayoutInfoS2,
                dense,
                dense.size(m, n)};

  Target target = target_of(core, output);
  const bool parks = target.form == Form::none;
  if (parks) static_cast<Place&>(target) = object.workspace;
  if (Instruction check(core, site, writing_pipe(target));
      !is_ready(check, object) ||
      !check_batches(check, batches, a.lacks_axes() || b.lacks_axes() || c.lacks_axes(), target)) {
    return skip(check, target);
  }

  const std::int64_t count = std::max(batches.of_a, batches.of_b);
  // A C without groups takes the sum over each group.
  const std::int64_t terms = !is_normal && t.CLayoutInfoG == 1 ? std::min(groups, count) : 1;
  const Block block = object.whole();
  object.parked.assign(parks ? batches.rounds : 0, {block});
  for (std::int64_t i = 0; i < count * batches.rounds; ++i) {
    Instruction instruction(core, site, writing_pipe(target));
    const std::int64_t result = i / terms;
    const Grids grids{a.at(i / (count / batches.of_a)), b.at(i / (count / batches.of_b)),
                      Grid{.first = kind.bias_has_batches ? result * n : 0}};
    multiply_block(instruction, object, block, grids, batches.adds_to_last || i % terms > 0);
    if ((i + 1) % terms > 0) continue;
    write(instruction, target, {c.at(result), block.rows, block.columns}, results_of(instruction, object));
    if (parks) object.parked[i / count].matrices.push_back(c.at(result));
  }
}

}  // namespace tileprobe::matmul
