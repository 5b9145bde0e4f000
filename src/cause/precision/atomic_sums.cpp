#include "cause/precision/atomic_sums.h"

#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <set>

#include "flow/evaluation.h"
#include "flow/meaning.h"

namespace tileprobe::cause::precision {
namespace {
namespace atomics {

// Two terms on a zero give one sum in either order.
constexpr std::int64_t kFewestTerms = 4;

using PlaceKey = std::tuple<Site, std::int32_t, std::uint32_t, std::int64_t>;
PlaceKey key_of(const flow::Place& place) { return {place.site, place.launch, place.core, place.tile}; }

/// The additions to one element.
struct Chain {
  DType dtype = DType::f32;
  double start = 0;
  Numbers terms;
};

/// By the id of each one's total. An addition is atomic if the instruction that makes it also stores it.
std::map<flow::Id, Chain> chains_in(const Inquest& inquest, const flow::Event*& last) {
  std::set<PlaceKey> stores;
  for (const flow::Event& event : inquest.whole.tape.events()) {
    if (event.role == flow::Role::store) stores.insert(key_of(event.place));
  }
  const flow::Tape& tape = inquest.gauge.sample.stage.tape;
  std::map<flow::Id, Chain> chains;
  inquest.gauge.sample.visit_behind_wrong(Part::kernel, [&](const flow::Event& event, const Ranges& results) {
    const flow::Recipe& recipe = event.recipe;
    const bool adds = recipe.kind == flow::Kind::map && recipe.op == Op::add && is_float(recipe.dtype);
    if (!adds || !stores.contains(key_of(event.place))) return;
    for (const Range range : results) {
      for (std::int64_t i = range.begin; i < range.end; ++i) {
        flow::Id held = event.operands[0].at(i), term = event.operands[1].at(i);
        const auto chain_of = [&](flow::Id id) {
          return id == flow::kUnknown ? chains.end() : chains.find(tape.unmoved(id));
        };
        if (chain_of(held) == chains.end() && chain_of(term) != chains.end()) std::swap(held, term);
        Chain chain{recipe.dtype, tape.value(held), {}};
        if (const auto earlier = chain_of(held); earlier != chains.end()) {
          chain = std::move(chains.extract(earlier).mapped());
          last = &event;
        }
        chain.terms.push_back(tape.value(term));
        chains[event.first + i] = std::move(chain);
      }
    }
  });
  std::erase_if(chains, [](const auto& entry) { return entry.second.terms.size() < 2; });
  return chains;
}

/// Order 0 is the recorded one, and 1 its reverse.
double sum_of(const Chain& chain, std::size_t count, int order) {
  Numbers terms(chain.terms.begin(), chain.terms.begin() + static_cast<std::ptrdiff_t>(count));
  if (order == 1) std::ranges::reverse(terms);
  // Not std::shuffle, which differs between libraries.
  std::minstd_rand random(order);
  for (std::size_t left = count; order > 1 && left > 1; --left) std::swap(terms[left - 1], terms[random() % left]);
  double sum = chain.start;
  for (const double term : terms) flow::round_to(chain.dtype, std::span(&(sum += term), 1));
  return sum;
}

OrderSpread spread_of(const Chain& chain, std::size_t count) {
  double least = INFINITY, greatest = -INFINITY;
  for (int order = 0; order < kOrdersTried; ++order) {
    const double sum = sum_of(chain, count, order);
    least = std::min(least, sum);
    greatest = std::max(greatest, sum);
  }
  const auto terms = std::span(chain.terms).first(count);
  const double total = std::accumulate(terms.begin(), terms.end(), 0.0);
  const double wander = std::sqrt(std::inner_product(terms.begin(), terms.end(), terms.begin(), 0.0));
  const double largest_sum = std::abs(chain.start) + std::abs(total) + wander;
  return {static_cast<std::int64_t>(count), distance(least, greatest),
          kMultiple * std::sqrt(count) * std::max(unit_roundoff(chain.dtype) * largest_sum, smallest(chain.dtype))};
}

std::vector<OrderSpread> growth_of(const std::map<flow::Id, Chain>& chains) {
  std::int64_t most = 0;
  for (const auto& [id, chain] : chains) most = std::max(most, std::ssize(chain.terms));
  std::vector<OrderSpread> growth;
  for (std::int64_t count = kFewestTerms; growth.empty() || growth.back().terms < most; count *= 2) {
    OrderSpread worst{.explained = 1};
    for (const auto& [id, chain] : chains) {
      const OrderSpread own = spread_of(chain, std::min(count, std::ssize(chain.terms)));
      if (own.share() >= worst.share()) worst = own;
    }
    worst.terms = std::min(count, most);
    growth.push_back(worst);
  }
  return growth;
}

/// Through whatever the kernel and the test do with the totals afterwards.
double spread_of_results(const Stage& stage, const std::map<flow::Id, Chain>& chains) {
  Numbers least = stage.recorded.actual, greatest = least;
  for (int order = 1; order < kOrdersTried; ++order) {
    const auto reorder = [&](const flow::Event& event, const flow::Evaluation& /*so_far*/) {
      const auto first = chains.lower_bound(event.first), end = chains.lower_bound(event.ids().end);
      Numbers results = first == end ? Numbers() : stage.tape.values(flow::Ids({event.first, 1, event.count}));
      for (auto each = first; each != end; ++each)
        results[each->first - event.first] = sum_of(each->second, each->second.terms.size(), order);
      return results;
    };
    const auto unchanged = [](const flow::Event&, flow::Recipe&) {};
    const Numbers values = flow::Evaluation(stage.tape, unchanged, stage.actual, reorder).values(stage.actual);
    std::ranges::transform(least, values, least.begin(), std::ranges::min);
    std::ranges::transform(greatest, values, greatest.begin(), std::ranges::max);
  }
  std::ranges::transform(least, greatest, least.begin(), distance);
  return std::ranges::max(least);
}

}  // namespace atomics
}  // namespace

std::optional<AtomicSums> vary_atomic_order(const Inquest& inquest) {
  AtomicSums sums;
  const auto chains = atomics::chains_in(inquest, sums.last);
  if (chains.empty()) return std::nullopt;
  sums.spread = atomics::spread_of_results(inquest.gauge.sample.stage, chains);
  sums.growth = atomics::growth_of(chains);
  return sums;
}

}  // namespace tileprobe::cause::precision
