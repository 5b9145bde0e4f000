// Sorting, from the largest score down. A sorted list holds pairs of 8 bytes: a score, and an index in the high half.
#include <ranges>

#include "ascendc/library/invocation.h"

namespace tileprobe::library {
namespace {

constexpr std::int64_t kPairBytes = 8;
constexpr std::int64_t kIndexBytes = 4;
constexpr std::int64_t kPairsPerRepeat = 32;
constexpr std::size_t kLists = 4;

Array paired(const Array& scores, const Array& indices) {
  const std::int64_t width = byte_size(scores.dtype());
  const Array score_bytes = scores.bits_as(DType::u8);
  const auto source_of = [&](std::int64_t byte) {
    const std::int64_t pair = byte / kPairBytes;
    const std::int64_t place = byte % kPairBytes;
    if (place >= kIndexBytes) return score_bytes.count() + pair * kIndexBytes + place - kIndexBytes;
    return place < width ? pair * width + place : Array::kZero;
  };
  return joined(std::array{score_bytes, indices.bits_as(DType::u8)})
      .picked(scores.count() * kPairBytes, source_of)
      .bits_as(scores.dtype());
}

std::int64_t per_pair(const Invocation& call) { return element_count(call.dtype(), kPairBytes); }

void sort(Invocation& call) {
  call.name_numbers({"repeatTime", "isFullSort"});
  const std::int64_t count =
      call.checked(fit(call.instruction, "number of repeats", call.number(0), kMaxRepeats) * kPairsPerRepeat);
  const std::int64_t length = call.flag(1) ? count : kPairsPerRepeat;
  const Array::Ranking ranking = call.read(1, count).ranked(length, length);
  const Array indices = call.read(2, count).gathered(ranking.places, [&](std::int64_t i) { return i - i % length; });
  call.write(0, paired(ranking.values, indices));
  // The lists are merged back and forth between the destination and the scratch space.
  if (length > kPairsPerRepeat) call.exact_scratch = count * kPairBytes;
}

Array scores_of(const Array& pairs) { return pairs.with_columns(1, element_count(pairs.dtype(), kPairBytes)); }
Array indices_of(const Array& pairs) {
  const Array words = pairs.bits_as(DType::u32);
  return words.picked(words.count() / 2, [](std::int64_t i) { return 2 * i + 1; });
}

void extract(Invocation& call) {
  call.name_numbers({"repeatTime"});
  const Array pairs = call.read(2, call.size(0) * kPairsPerRepeat * per_pair(call));
  call.write(0, scores_of(pairs));
  call.write(1, indices_of(pairs));
}

/// Takes the best of the lists' first scores, again and again, so a list that is not sorted stays so. Each of `rests`
/// is left with the places that were not taken.
std::vector<std::int64_t> merging_order(const Array& scores, std::array<Range, kLists>& rests, bool stops_early) {
  std::vector<std::int64_t> order;
  while (true) {
    Range* best = nullptr;
    for (Range& rest : rests) {
      if (rest.empty()) continue;
      if (best == nullptr || ranks_before(scores.at(rest.begin), scores.at(best->begin))) best = &rest;
    }
    if (best == nullptr) break;
    order.push_back(best->begin++);
    if (stops_early && best->empty()) break;
  }
  return order;
}

/// A merge of sorted lists is a ranking, which the tape can compute again for other scores.
Array merged(const Array& pairs, std::array<Range, kLists>& rests, bool stops_early) {
  const Array scores = scores_of(pairs);
  const std::vector<std::int64_t> order = merging_order(scores, rests, stops_early);
  const Array ranks = scores.ranked(scores.count(), std::ssize(order)).places;
  const bool is_ranking = std::ranges::equal(order, std::views::iota(std::int64_t{0}, ranks.count()), {}, {},
                                             [&](std::int64_t i) { return static_cast<std::int64_t>(ranks.at(i)); });
  const Array places =
      is_ranking ? ranks : ranks.table(ranks.count(), [&](std::int64_t i) { return static_cast<double>(order[i]); });
  const auto in_order = [&](const Array& part) { return part.gathered(places, [](std::int64_t) { return 0; }); };
  const Array best = in_order(scores);
  return paired(best, in_order(indices_of(pairs)));
}

void merge(Invocation& call) {
  enum : std::uint8_t { kValidLists = kLists, kRepeats, kStopsEarly };
  const std::int64_t width = per_pair(call);
  std::array<Range, kLists> lists;
  std::int64_t total = 0;
  for (std::size_t i = 0; i < kLists; ++i) {
    const std::int64_t length = (call.number(kValidLists) >> i & 1) != 0 ? call.number(i) : 0;
    lists[i] = {total, total + length};
    total += length;
  }
  call.checked(total);
  const bool can_repeat =
      !call.flag(kStopsEarly) && std::ranges::all_of(lists, [&](Range list) { return list.size() == lists[0].size(); });
  const std::int64_t repeats =
      call.checked(fit(call.instruction, "number of repeats", call.number(kRepeats), kMaxRepeats));
  std::vector<Array> results;
  for (std::int64_t repeat = 0; repeat < (can_repeat ? repeats : 1); ++repeat) {
    std::vector<Array> parts;
    for (std::size_t i = 0; i < kLists; ++i) {
      const Grid list{.columns = lists[i].size() * width, .first = repeat * total * width};
      if (list.columns > 0) parts.push_back(call.read(1 + i, list, kPairBytes));
    }
    std::array rests = lists;
    results.push_back(merged(joined(parts), rests, call.flag(kStopsEarly)));
    for (std::size_t i = 0; i < kLists; ++i)
      call.instruction.core.registers.merged.at(i) = static_cast<std::uint16_t>(rests[i].begin - lists[i].begin);
  }
  call.write(0, joined(results));
}

/// The padding of a row takes part, as the reference says.
void top_k(Invocation& call) {
  call.name_numbers({"outter", "inner", "n", "k", "isLargest"});
  enum : std::uint8_t { kBest, kBestIndices, kScores, kIndices, kFinished };
  const std::int64_t rows = call.size(0);
  const std::int64_t length = call.size(1);
  const std::int64_t k = call.size(3);
  const bool is_largest = call.flag(4);
  const bool is_small = call.flag(5);
  call.require(length % kPairsPerRepeat == 0 && k <= length, "rows of a multiple of 32 elements, and of at least k");
  const Array x = call.read(kScores, {rows, length});
  const Array::Ranking ranking = (is_largest ? x : -x).ranked(length, k);
  Array indices = ranking.places;
  if (call.has(kIndices)) {
    indices = call.read(kIndices, is_small ? x.count() : length).gathered(indices, [&](std::int64_t i) {
      return is_small ? i / k * length : 0;
    });
  }
  if (call.has(kFinished)) {
    const Array finished = call.read(kFinished, rows).bits_as(DType::u8).stretched(k);
    const Array invalid = indices.constant(static_cast<double>(call.number(2)));
    indices = where(finished, Relation::ne, finished.constant(0), invalid, indices);
  }
  const auto grid = [&](std::size_t argument) {
    return Grid{rows, k, is_small ? k : round_up(k, call.per_block(argument))};
  };
  call.write(kBest, is_largest ? ranking.values : -ranking.values, grid(kBest));
  call.write(kBestIndices, indices, grid(kBestIndices));
}

constexpr Function kSortingFunctions[] = {
    {"Sort32", sort, kFloats, Overlap::allowed, Scratch::none, 1, false},
    {"MrgSort", merge, kFloats, Overlap::forbidden, Scratch::none, 1, false},
    {"Sort", sort, kFloats, Overlap::allowed, Scratch::none},
    {"Extract", extract, kFloats, Overlap::allowed, Scratch::none, 2},
    {"TopK", top_k, kFloats, Overlap::forbidden, Scratch::block, 2},
};

}  // namespace

std::span<const Function> sorting_functions() { return kSortingFunctions; }

}  // namespace tileprobe::library

namespace tileprobe {

void abi::tileprobe_merged(std::uint16_t* taken) {
  const Call call("GetMrgSortResult");
  // Scalar code reads the register only once the merge is done.
  call.core.order.order(Pipe::v, Pipe::s);
  std::ranges::copy(call.core.registers.merged, taken);
}

}  // namespace tileprobe
