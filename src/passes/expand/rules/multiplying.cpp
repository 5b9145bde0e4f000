// A matmul becomes chains over K, one for each L0 tile of its result.

#include "numeric/matmul.h"
#include "passes/expand/rules/cube_tile.h"
#include "passes/expand/rules/cut.h"
#include "passes/expand/rules/rules.h"

namespace tileprobe::passes::expand {
namespace multiplying {
namespace {

/// Some of the rows, the columns, or K.
struct Stretch {
  std::int64_t first = 0, length = 0;

  [[nodiscard]] std::int64_t end() const { return first + length; }
  [[nodiscard]] std::vector<Stretch> cut(std::int64_t step) const {
    std::vector<Stretch> pieces{{first, std::min(step, length)}};
    for (std::int64_t next = first + step; next < end(); next += step)
      pieces.push_back({next, std::min(step, end() - next)});
    return pieces;
  }
};

std::int64_t constant(const Expr& extent) { return extent.constant().value_or(0); }

/// One of the two matrices, and what L1 holds of it. Its lines are the rows of a, or the columns of b.
class Factor {
 public:
  Factor(Expansion& expansion, std::size_t operand, bool has_k_last)
      : expansion_(expansion), window_(expansion.operand(operand)), k_axis_(window_.rank() - (has_k_last ? 1 : 2)) {
    if (window_.fill) window_ = whole(expansion, window_);
  }

  [[nodiscard]] std::int64_t depth() const { return constant(window_.shape[k_axis_]); }
  [[nodiscard]] const Expr& valid_depth() const { return window_.valid[k_axis_]; }

  void fetch(const Part& block, Stretch lines, Stretch k) {
    in_l1_ = part(block, lines, k);
    l1_ = expansion_.load(window_, in_l1_);
    in_l0_ = {-1, -1};
  }

  /// A tile in L0, which keeps only the last one.
  Value take(const Part& block, Stretch lines, Stretch k) {
    if (std::exchange(in_l0_, {lines.first, k.first}) == std::pair(lines.first, k.first)) return l0_;
    const Part own = part(block, lines, k);
    Exprs offsets(own.offsets.size());
    for (std::size_t axis = 0; axis < offsets.size(); ++axis) offsets[axis] = own.offsets[axis] - in_l1_.offsets[axis];
    return l0_ = expansion_.emit(
               "view", {l1_},
               {{"shape", exprs_of(own.extents)}, {"offsets", offsets}, {"valid", expansion_.valid_of(window_, own)}});
  }

 private:
  [[nodiscard]] Part part(const Part& block, Stretch lines, Stretch k) const {
    Part own = block;
    for (std::size_t axis = 0; axis < own.offsets.size(); ++axis) {
      if (axis + 2 < own.offsets.size()) {
        if (window_.shape[axis] == Expr(1)) own.offsets[axis] = 0;
        continue;
      }
      own.offsets[axis] = (axis == k_axis_ ? k : lines).first;
      own.extents[axis] = (axis == k_axis_ ? k : lines).length;
    }
    return own;
  }

  Expansion& expansion_;
  Window window_;
  std::size_t k_axis_;
  Part in_l1_;
  std::pair<std::int64_t, std::int64_t> in_l0_;  // Its first line, and where it starts along K.
  Value l1_ = 0, l0_ = 0;
};

class Product {
 public:
  explicit Product(Expansion& expansion)
      : expansion_(expansion),
        attributes_(expansion.node().attributes),
        a_(expansion, 0, !attributes_.flag("a_trans")),
        b_(expansion, 1, attributes_.flag("b_trans")),
        result_(expansion.result()),
        tile_(cube_tile_for(expansion, constant(result_.shape.end()[-2]), a_.depth(), constant(result_.shape.back()))),
        accumulator_(accumulator_of(expansion.operand(0).dtype, expansion.operand(1).dtype, result_.dtype)
                         .value_or(result_.dtype)) {
    if (expansion.node().operands.size() < 3) return;
    const Window start = expansion.operand(2);
    start_ = {start.fill ? whole(expansion, start) : start, broadcasting(start, result_.shape)};
  }

  void expand() {
    const std::int64_t valid = expansion_.scalars.interval_of(a_.valid_depth()).high;
    const Stretch k{0, std::min(a_.depth(), round_up(std::clamp<std::int64_t>(valid, 1, a_.depth() + 1), tile_.k0))};
    const std::vector<Stretch> pieces =
        k.cut(attributes_.has("split_k") ? attributes_.integer("split_k") : k.length + 1);
    const bool leaves_as_result =
        accumulator_ == result_.dtype || (accumulator_ == DType::f32 && is_float(result_.dtype));
    if (pieces.size() == 1 && leaves_as_result) return multiply(result_, k);

    // The vector unit adds the pieces of a split K, and makes the conversions that the fixpipe cannot.
    std::optional<Window> total;
    for (const Stretch& piece : pieces) {
      const Window sums = expansion_.declare(attributes_.has("split_k") ? result_.dtype : accumulator_, result_);
      multiply(sums, piece);
      if (!total) {
        total = sums;
        continue;
      }
      const Window next = &piece == &pieces.back() ? result_ : expansion_.declare(result_.dtype, result_);
      combine(next, "add", {*total, sums});
      total = next;
    }
    if (pieces.size() == 1) combine(result_, "cast", {*total}, dtype_attribute(result_.dtype));
  }

 private:
  static Attributes dtype_attribute(DType dtype) { return {{"dtype", std::string(name(dtype))}}; }

  [[nodiscard]] Shape with_batch(std::int64_t rows, std::int64_t columns) const {
    Shape tile(result_.rank() - 2, 1);
    tile.insert(tile.end(), {rows, columns});
    return tile;
  }

  void combine(const Window& to, std::string_view operation, const std::vector<Window>& operands,
               const Attributes& attributes = {}) {
    Cut cut{expansion_, to.shape, {}, {{to, alike(to.rank())}}};
    for (const Window& operand : operands) cut.operands.push_back({operand, alike(to.rank())});
    cut.run({with_batch(tile_.m0, tile_.n0)},
            [&](const Part& part) { return std::vector{expansion_.emit(operation, cut.load_all(part), attributes)}; });
  }

  void multiply(const Window& to, Stretch k) {
    expansion_.note_tile(to, with_batch(tile_.m0, tile_.n0));
    const std::int64_t links = std::max<std::int64_t>(divide_up(k.length, tile_.k0), 1);
    expansion_.for_each_tile(to.shape, with_batch(tile_.m1, tile_.n1),
                             tile_.m1 / tile_.m0 * (tile_.n1 / tile_.n0) * links, [&](const Part& block) {
                               if (!is_empty(expansion_.valid_of(to, block))) multiply_block(to, block, k);
                             });
  }

  /// The chains of the tiles that share their L1 tiles advance together.
  void multiply_block(const Window& to, const Part& block, Stretch k) {
    const Stretch rows{constant(block.offsets.end()[-2]), block.extents.end()[-2]};
    const Stretch columns{constant(block.offsets.back()), block.extents.back()};
    struct Chain {
      Stretch rows, columns;
      Part part;
      std::optional<Value> sums;
    };
    std::vector<Chain> chains;
    for (const Stretch& m : rows.cut(tile_.m0)) {
      for (const Stretch& n : columns.cut(tile_.n0)) {
        Part part{block.offsets, with_batch(m.length, n.length)};
        part.offsets.end()[-2] = m.first;
        part.offsets.back() = n.first;
        if (!is_empty(expansion_.valid_of(to, part))) chains.push_back({m, n, std::move(part)});
      }
    }
    for (const Stretch& step : k.cut(tile_.k0)) {
      const std::int64_t done = step.first - k.first;
      expansion_.move_to(block.offsets);
      if (done % tile_.a_k1 == 0) a_.fetch(block, rows, {step.first, std::min(tile_.a_k1, k.length - done)});
      if (done % tile_.b_k1 == 0) b_.fetch(block, columns, {step.first, std::min(tile_.b_k1, k.length - done)});
      for (Chain& chain : chains) {
        expansion_.move_to(chain.part.offsets);
        std::vector operands{a_.take(block, chain.rows, step), b_.take(block, chain.columns, step)};
        if (step.first == 0 && start_) chain.sums = expansion_.load(start_->window, start_->part(chain.part));
        if (chain.sums) operands.push_back(*chain.sums);
        chain.sums = expansion_.emit_own(std::move(operands), dtype_attribute(accumulator_)).front();
      }
    }
    for (const Chain& chain : chains) {
      expansion_.move_to(chain.part.offsets);
      Attributes narrowing = dtype_attribute(to.dtype);
      narrowing.set("fixpipe", Expr(1));
      const Value sums = chain.sums.value_or(0);
      expansion_.store(to, chain.part.offsets,
                       to.dtype == accumulator_ ? sums : expansion_.emit("cast", {sums}, narrowing));
    }
  }

  Expansion& expansion_;
  const Attributes& attributes_;
  Factor a_, b_;
  Window result_;
  CubeTile tile_;
  DType accumulator_;
  std::optional<Side> start_;
};

constexpr Rule kRules[] = {{"matmul", [](Expansion& expansion) { Product(expansion).expand(); }}};

}  // namespace
}  // namespace multiplying

Rules product_rules() { return multiplying::kRules; }

}  // namespace tileprobe::passes::expand
