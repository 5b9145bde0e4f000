#include "compare/wrong_set.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <span>

#include "base/parallel.h"
#include "compare/sampling.h"
#include "compare/stream.h"

namespace tileprobe {
namespace {

constexpr std::int64_t kPageWords = WrongSet::kPageBits / kWordBits;

std::uint64_t low_bits(std::int64_t count) {
  return count >= kWordBits ? ~std::uint64_t{0} : (std::uint64_t{1} << std::max<std::int64_t>(count, 0)) - 1;
}

std::int64_t count_runs(std::span<const std::uint64_t> words) {
  std::int64_t runs = 0;
  std::uint64_t carry = 0;
  for (const std::uint64_t word : words) {
    if (const std::uint64_t starts = word & ~(word << 1 | carry)) runs += std::popcount(starts);
    carry = word >> (kWordBits - 1);
  }
  return runs;
}

}  // namespace

WrongSet::WrongSet(const TensorPair& pair, std::int64_t budget)
    : pair_(pair), size_(pair.golden.count()), pages_((size_ + kPageBits - 1) / kPageBits) {
  std::vector<Tally> tallies(pages_.size());
  std::atomic<std::int64_t> runs = 0;
  std::atomic<std::int64_t> pages_left = budget / std::int64_t{sizeof(Words)};
  parallel_for(std::ssize(pages_), [&](std::int64_t page) {
    Words words;
    tallies[page] = read_page(page, words);
    pages_[page].wrong = tallies[page].wrong;
    if (pages_[page].wrong > 0) runs += count_runs(words);
    if (is_mixed(page) && pages_left-- > 0) pages_[page].words = std::make_unique<Words>(words);
  });
  for (const Tally& tally : tallies) total_.add(tally);  // In order, so that threads do not change the rounding.
  runs_ = runs;
  for (std::int64_t edge = kPageBits; edge < size_; edge += kPageBits) runs_ -= contains(edge - 1) && contains(edge);
}

std::int64_t WrongSet::page_size(std::int64_t page) const { return std::min(kPageBits, size_ - page * kPageBits); }

bool WrongSet::is_mixed(std::int64_t page) const {
  return pages_[page].wrong > 0 && pages_[page].wrong < page_size(page);
}

Tally WrongSet::read_page(std::int64_t page, Words& words) const {
  words.fill(0);
  const std::int64_t begin = page * kPageBits, end = begin + page_size(page);
  const Tally total = tally(pair_, begin, end, words.data());
  done_with(pair_.actual, begin, end);
  done_with(pair_.golden, begin, end);
  return total;
}

std::uint64_t WrongSet::word(std::int64_t index) const {
  const std::int64_t page = index / kPageWords;
  if (pages_[page].words) return (*pages_[page].words)[index % kPageWords];
  if (!is_mixed(page)) return pages_[page].wrong == 0 ? 0 : low_bits(size_ - index * kWordBits);
  if (reread_page_ != page) read_page(reread_page_ = page, reread_words_);
  return reread_words_[index % kPageWords];
}

bool WrongSet::contains(std::int64_t flat) const {
  const std::int64_t page = flat / kPageBits;
  if (pages_[page].words || !is_mixed(page)) return (word(flat / kWordBits) >> (flat % kWordBits) & 1) != 0;
  std::uint64_t bit = 0;
  return tally(pair_, flat, flat + 1, &bit).wrong > 0;
}

std::uint64_t WrongSet::bits(std::int64_t begin, std::int64_t end) const {
  const std::int64_t offset = begin % kWordBits;
  std::uint64_t bits = word(begin / kWordBits) >> offset;
  if (offset > 0 && end - begin > kWordBits - offset) bits |= word(begin / kWordBits + 1) << (kWordBits - offset);
  return bits & low_bits(end - begin);
}

std::int64_t WrongSet::count_in(std::int64_t begin, std::int64_t end) const {
  std::int64_t count = 0;
  while (begin < end) {
    const std::int64_t page = begin / kPageBits;
    const std::int64_t stop = std::min(end, (page + 1) * kPageBits);
    if (stop - begin == page_size(page)) {
      count += pages_[page].wrong;
    } else if (!is_mixed(page)) {
      count += pages_[page].wrong == 0 ? 0 : stop - begin;
    } else {
      for (; begin < stop; begin += kWordBits) count += std::popcount(bits(begin, stop));
    }
    begin = stop;
  }
  return count;
}

std::int64_t WrongSet::next(std::int64_t from, bool wrong) const {
  while (from < size_) {
    const std::int64_t page = from / kPageBits;
    if (pages_[page].wrong == (wrong ? 0 : page_size(page))) {
      from = (page + 1) * kPageBits;
      continue;
    }
    const std::uint64_t bits = word(from / kWordBits);
    const std::uint64_t wanted = (wrong ? bits : ~bits) >> (from % kWordBits);
    if (wanted != 0) return std::min(from + std::countr_zero(wanted), size_);
    from += kWordBits - from % kWordBits;
  }
  return size_;
}

std::int64_t WrongSet::previous(std::int64_t end) const {
  while (end > 0) {
    const std::int64_t step = pages_[(end - 1) / kPageBits].wrong == 0 ? kPageBits : kWordBits;
    const std::int64_t begin = (end - 1) / step * step;
    if (const std::uint64_t found = bits(begin, end)) return begin + kWordBits - 1 - std::countl_zero(found);
    end = begin;
  }
  return -1;
}

std::vector<std::int64_t> WrongSet::sample(std::int64_t begin, std::int64_t end, std::int64_t most, bool wrong) const {
  const auto wanted_in = [&](std::int64_t from, std::int64_t to) {
    return wrong ? count_in(from, to) : to - from - count_in(from, to);
  };
  const std::vector<std::int64_t> ranks = spread_over(0, wanted_in(begin, end), most);
  std::vector<std::int64_t> found;
  std::int64_t passed = 0;  // The wanted elements before `begin`, which moves on by pages and within them by words.
  const auto next_rank_below = [&](std::int64_t limit) {
    return found.size() < ranks.size() && ranks[found.size()] < limit;
  };
  while (found.size() < ranks.size()) {
    const std::int64_t stop = std::min(end, (begin / kPageBits + 1) * kPageBits);
    const std::int64_t by_stop = passed + wanted_in(begin, stop);
    for (; next_rank_below(by_stop); begin += kWordBits) {
      std::uint64_t wanted = wrong ? bits(begin, stop) : ~bits(begin, stop) & low_bits(stop - begin);
      const std::int64_t by_word_end = passed + std::popcount(wanted);
      for (; next_rank_below(by_word_end); ++passed, wanted &= wanted - 1) {
        if (passed == ranks[found.size()]) found.push_back(begin + std::countr_zero(wanted));
      }
      passed = by_word_end;
    }
    begin = stop;
    passed = by_stop;
  }
  return found;
}

}  // namespace tileprobe
