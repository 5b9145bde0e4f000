#include "tiling/slips/spot.h"

#include <algorithm>
#include <ranges>

namespace tileprobe::tiling {
namespace {

// The host's integers that are evaluated more often than this for each launch are data, and no tiling.
constexpr std::int64_t kMostEvaluations = 256;

}  // namespace

Text Spot::receiver() const {
  if (expr().parent == nullptr) return statement().defined();
  return expr().parent->is(Form::keyword) || expr().parent->arguments().size() == 1 ? expr().parent->word : Text();
}

bool Spot::is_ours(int other) const {
  const Reading& own = reading(other);
  if (own.count == 0 || own.in_kernel != (side == Side::kernel)) return false;
  const std::int64_t launches = std::max<std::int64_t>(std::ssize(survey.launches), 1);
  return own.in_kernel || (own.launches_before < launches && own.count <= kMostEvaluations * launches);
}

std::optional<std::int64_t> Spot::result_of(const Rule& rule, std::int64_t turn) const {
  std::array<std::int64_t, 2> values{rule.a.constant, rule.b.constant};
  for (const std::size_t i : {0U, 1U}) {
    const int used = (i == 0 ? rule.a : rule.b).dial;
    if (used < 0) continue;
    if (!reading(used).is_steady() && reading(used).count != reading(rule.dial).count) return std::nullopt;
    values[i] = reading(used).samples[reading(used).is_steady() ? 0 : turn];
  }
  return compute(rule.step, values[0], values[1]);
}

bool Spot::follows(const Rule& rule) const {
  const Reading& own = reading(rule.dial);
  return std::ranges::all_of(std::views::iota(std::int64_t{0}, std::min(own.count, Reading::kSamples)),
                             [&](std::int64_t turn) { return result_of(rule, turn) == own.samples[turn]; });
}

const Expr* Spot::unraised(const Expr& sum, int size) const {
  const Expr* total = &sum.bare();
  while (total->is(Form::binary, "+ -")) {
    const int whole = panel.dial_of(sum.bare()), part = panel.dial_of(total->parts[0]);
    if (!is_read(whole) || !is_read(part)) return nullptr;
    total = &total->parts.front();
    const auto first = [&](int other) { return reading(other).samples.front(); };
    if (compute(Step::subtract, first(whole), first(part)) == compute(Step::subtract, first(size), 1)) return total;
  }
  return nullptr;
}

bool Spot::is_part_of_rounding() const {
  const Expr* outer = &expr();
  while (outer->parent != nullptr && (outer->parent->is(Form::group) || outer->parent->is(Form::binary, "+ -")))
    outer = outer->parent;
  if (outer->parent == nullptr || !outer->parent->is(Form::binary, "/ //")) return false;
  const int size = panel.dial_of(outer->parent->parts[1]);
  return is_read(size) && unraised(*outer, size) != nullptr;
}

}  // namespace tileprobe::tiling
