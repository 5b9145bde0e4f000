#include "ops/reduction_loops.h"
#include "numeric/lane_types.h"
#include "ops/op_table.h"
#include "ops/reduction_table.h"

namespace tileprobe {
namespace {

using namespace simd;

template <Reduction kReduction, typename T>
class Fold {
 public:
  [[gnu::flatten]] static void run(Order order, void* dst, const std::byte* src, std::size_t count,
                                   std::size_t* winner) {
    const Fold fold(src, count);
    const V result = kFacts.selects ? fold.selection() : order == Order::tree ? fold.tree() : fold.chain();
    const typename T::Stored stored = pack<T>(result)[0];
    write(dst, stored);
    if (kFacts.selects && winner) *winner = fold.index_of(result[0]);
  }

 private:
  using V = Values<T>;
  static constexpr ReductionFacts kFacts = facts(kReduction);
  static constexpr std::size_t kWidth = kLanes<V>;
  static constexpr std::size_t kSize = sizeof(typename T::Stored);

  /// Combining with it carries a value up unchanged. For a sum that takes -0, since -0 + 0 is 0.
  static constexpr Lane<V> kPadding = kFacts.identity == 0 ? -0.0 : kFacts.identity;

  Fold(const std::byte* src, std::size_t count) : src_(src), count_(count) {}

  static V combine(V left, V right) {
    const V exact = Definition<kFacts.combine>::template of<kNarrowFloat<T>>([&](int n) { return n ? right : left; });
    return kNarrowFloat<T> && !kFacts.selects ? unpack<T>(pack<T>(exact)) : exact;
  }

  /// From the nodes of one level, in order, to those of the next. A selection may pair them in any way.
  static V pair_up(V left, V right) {
    return combine(pick<kWidth, 0, 2>(left, right), pick<kWidth, 1, 2>(left, right));
  }
  static V merge(V left, V right) { return kFacts.selects ? combine(left, right) : pair_up(left, right); }

  [[nodiscard]] V whole_vector(std::size_t first) const { return load<T>(src_ + first * kSize); }

  [[nodiscard]] V padded_vector(std::size_t first) const {
    if (first + kWidth <= count_) return whole_vector(first);
    Packed<T> padded = pack<T>(splat<V>(kPadding));
    __builtin_memcpy(&padded, src_ + first * kSize, (count_ - first) * kSize);
    return unpack<T>(padded);
  }

  /// The level of the tree over `span` elements that has one node for each lane.
  [[nodiscard, gnu::noinline, gnu::flatten]] V nodes(std::size_t first, std::size_t span) const {
    if (first >= count_) return splat<V>(kPadding);
    if (span == kWidth) return padded_vector(first);
    if (span == 4 * kWidth && first + span <= count_) {
      return merge(merge(whole_vector(first), whole_vector(first + kWidth)),
                   merge(whole_vector(first + 2 * kWidth), whole_vector(first + 3 * kWidth)));
    }
    const V left = nodes(first, span / 2);
    return merge(left, nodes(first + span / 2, span / 2));
  }

  [[nodiscard]] V tree() const {
    std::size_t span = kWidth;
    while (span < count_) span *= 2;
    V level = nodes(0, span);
    for (std::size_t width = kWidth; width > 1; width /= 2) level = pair_up(level, level);
    return level;
  }

  /// A bare comparison is several times faster than `combine`, and is wrong only about NaNs and the signs of zeros.
  [[nodiscard]] V selection() const {
    const auto better = [](V a, V b) { return kFacts.combine == Op::max ? greater(a, b) : lesser(a, b); };
    V best = splat<V>(kPadding), total{};  // A NaN lasts to the end of a sum.
    std::size_t first = 0;
    for (; first + 4 * kWidth <= count_; first += 4 * kWidth) {
      const V a = whole_vector(first), b = whole_vector(first + kWidth);
      const V c = whole_vector(first + 2 * kWidth), d = whole_vector(first + 3 * kWidth);
      best = better(best, better(better(a, b), better(c, d)));
      total += (a + b) + (c + d);
    }
    for (; first < count_; first += kWidth) {
      const V rest = padded_vector(first);
      best = better(best, rest);
      total += rest;
    }
    for (std::size_t width = kWidth; width > 1; width /= 2) {
      best = better(pick<kWidth, 0, 2>(best, best), pick<kWidth, 1, 2>(best, best));
    }
    return best[0] == 0 || any(is_nan(total)) ? tree() : best;
  }

  [[nodiscard]] V chain() const {
    V result = splat<V>(kPadding);
    for (std::size_t first = 0; first < count_; first += kWidth) {
      const V elements = padded_vector(first);
      for (std::size_t i = 0; i < kWidth; ++i) result = combine(result, splat<V>(elements[i]));
    }
    return result;
  }

  [[nodiscard]] std::size_t index_of(Lane<V> winner) const {
    const auto wanted = bits_of(with_one_nan(winner));
    for (std::size_t first = 0;; first += kWidth) {
      const auto found = bits_of(with_one_nan(padded_vector(first))) == wanted;
      if (!any(found)) continue;
      std::size_t lane = 0;
      while (found[lane] == 0) ++lane;
      return first + lane;
    }
  }

  const std::byte* src_;
  std::size_t count_;
};

template <std::size_t... kRow>
constexpr auto loops_of_rows(std::index_sequence<kRow...>) {
  return for_every_type([]<typename T>(T) -> std::array<ReductionLoop, sizeof...(kRow)> {
    if constexpr (T::kFloat && T::kFacts.bits >= 16) return {Fold<static_cast<Reduction>(kRow), T>::run...};
    return {};
  });
}

constexpr auto kLoops = loops_of_rows(std::make_index_sequence<std::size(kReductions)>{});

}  // namespace

template <SimdLevel>
ReductionLoop reduction_loop(Reduction reduction, DType dtype) {
  return kLoops[static_cast<int>(dtype)][static_cast<int>(reduction)];
}

template ReductionLoop reduction_loop<simd::kLevel>(Reduction, DType);

}  // namespace tileprobe
