#include "casts/steps.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "numeric/dtype_table.h"

namespace tileprobe::casts {
namespace {

/// From each end. An 8-bit float may overflow in the middle of a binade, which has 8 of its steps at most.
constexpr int kStepsFromEachEnd = 10;

/// The codes of one sign from one power of two to just before the next. They run on without a gap.
struct Binade {
  std::uint64_t first = 0, last = 0;
};

/// Those nearest to 1 first, where a counterexample is the easiest to read.
std::vector<Binade> binades_of(DType dtype) {
  const TypeFacts& type = facts(dtype);
  const std::uint64_t sign = std::uint64_t{1} << (type.bits - 1), all = sign | (sign - 1);
  std::vector<Binade> binades;
  for (std::uint64_t first = 1, last = 0; last < type.largest_code; first = last + 1) {
    last = first - 1 + (is_float(type) ? std::min(first, std::uint64_t{1} << type.fraction_bits) : first);
    binades.push_back({first, last});
  }
  std::ranges::stable_sort(binades, {},
                           [&](Binade binade) { return std::abs(std::ilogb(to_double(decode(dtype, binade.first)))); });
  for (std::size_t i = 0, count = is_signed(dtype) ? binades.size() : 0; i < count; ++i) {
    const auto [first, last] = binades[i];
    binades.push_back(is_float(type) ? Binade{first | sign, last | sign} : Binade{-last & all, -first & all});
  }
  // The zeros, the least integer, and what is not finite.
  for (const std::uint64_t code :
       {std::uint64_t{0}, sign, type.overflow_code, type.overflow_code | sign, type.nan_code})
    binades.push_back({code, code});
  return binades;
}

class Staircases {
 public:
  Staircases(const Chain& chain, const Hop& direct) : chain_(chain), direct_(direct) {}

  /// The last code on the way from one to another at which neither side has changed.
  [[nodiscard]] std::uint64_t end_of_step(std::uint64_t from, std::uint64_t to) const {
    const Level level = level_at(from);
    if (level_at(to) == level) return to;
    while (std::max(from, to) - std::min(from, to) > 1) {
      const std::uint64_t middle = std::min(from, to) + (std::max(from, to) - std::min(from, to)) / 2;
      (level_at(middle) == level ? from : to) = middle;
    }
    return from;
  }

 private:
  using Level = std::array<std::uint64_t, 4>;

  /// Low bits come round again, so beside them stands the size of the number that they were cut from.
  static std::uint64_t size_before_wrap(const Hop& hop, Exact value) {
    return hop.wraps() ? encode(DType::f64, round_to_multiple(value, 0, hop.mode.round)) : 0;
  }

  [[nodiscard]] Level level_at(std::uint64_t code) const {
    const Exact value = decode(chain_.from, code), chained = chain_.before_last(value);
    const Hop& last = chain_.hops.back();
    return {encode(last.to, chained, last.mode), size_before_wrap(last, chained),
            encode(direct_.to, value, direct_.mode), size_before_wrap(direct_, value)};
  }

  const Chain& chain_;
  const Hop& direct_;
};

}  // namespace

void visit_steps(const Chain& chain, const Hop& direct, const std::function<bool(std::uint64_t)>& visit) {
  const Staircases staircases(chain, direct);
  for (const auto [first, last] : binades_of(chain.from)) {
    for (auto [from, to] : {std::pair(first, last), std::pair(last, first)}) {
      for (int step = 0; step < kStepsFromEachEnd; ++step) {
        const std::uint64_t end = staircases.end_of_step(from, to);
        if (!visit(from) || !visit(end)) return;
        if (end == to) break;
        from = end < to ? end + 1 : end - 1;
      }
    }
  }
}

}  // namespace tileprobe::casts
