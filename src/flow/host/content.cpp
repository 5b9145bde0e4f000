#include "flow/host/content.h"

#include <ranges>

#include "flow/host/values.h"

namespace tileprobe::flow::host {
namespace {

constexpr std::int64_t kFewestFloats = 2;
constexpr std::int64_t kFewestIntegers = 8;
constexpr std::size_t kMostCandidates = 512;

bool is_telling(const Tensor& array) {
  const std::int64_t count = array.count();
  if (count < (is_float(array.dtype) ? kFewestFloats : kFewestIntegers) || bits(array.dtype) < 8) return false;
  const double first = array.at(0);
  for (std::int64_t i = 1; i < count; ++i) {
    if (!is_same_number(array.at(i), first)) return true;
  }
  return false;
}

/// NumPy has no bfloat16, so tests round to it, or cut to it, in the bits of an fp32.
std::vector<Recipe> casts_to(DType dtype) {
  std::vector<Recipe> casts{{Kind::cast, dtype}};
  if (dtype != DType::f32) return casts;
  for (const Round round : {Round::nearest_even, Round::toward_zero})
    casts.push_back({.kind = Kind::cast, .dtype = DType::bf16, .round = round});
  return casts;
}

}  // namespace

std::optional<Ids> Lookalikes::find(Tape& tape, const Tensor& array, Site site) {
  for (; indexed_ < tape.events().size(); ++indexed_) {
    // What a kernel works out on the way never reaches the test, so a golden that equals it is not made from it.
    const Event& event = tape.events()[indexed_];
    if (event.count >= kFewestFloats && (!event.is_in_kernel() || event.role == Role::result))
      events_by_count_[event.count].push_back(indexed_);
  }
  const auto found = events_by_count_.find(array.count());
  if (found == events_by_count_.end() || !is_telling(array)) return {};
  const auto latest_that = [&](auto&& fits) -> std::optional<Ids> {
    for (const std::size_t index : found->second | std::views::reverse | std::views::take(kMostCandidates)) {
      const Event& event = tape.events()[index];
      if (Ids ids({event.first, 1, event.count}); fits(event.recipe.dtype, ids)) return ids;
    }
    return {};
  };
  const auto is_equal = [&](DType dtype, const Ids& ids) { return dtype == array.dtype && holds(tape, ids, array); };
  if (std::optional<Ids> same = latest_that(is_equal)) return same;
  for (const Recipe& cast : casts_to(array.dtype)) {
    const Recipe* const rounding = is_float(cast.dtype) ? &cast : nullptr;
    std::optional<Ids> from = latest_that([&](DType, const Ids& ids) { return holds(tape, ids, array, rounding); });
    if (!from) continue;
    if (cast.dtype != array.dtype) from = tape.add({.recipe = cast, .place = {site}, .operands = {*from}}, array);
    return tape.add({.recipe = {Kind::cast, array.dtype}, .place = {site}, .operands = {*from}}, array);
  }
  return {};
}

}  // namespace tileprobe::flow::host
