#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "compare/tally.h"

namespace tileprobe {

/// Which elements are wrong, one bit each, from one parallel pass over both tensors. A page that is all right or all
/// wrong takes no memory, and pages beyond `budget` bytes are worked out again when asked for.
class WrongSet {
 public:
  static constexpr std::int64_t kPageBits = 1 << 16;
  static constexpr std::int64_t kDefaultBudget = 24 << 20;

  explicit WrongSet(const TensorPair& pair, std::int64_t budget = kDefaultBudget);

  [[nodiscard]] const TensorPair& pair() const { return pair_; }
  [[nodiscard]] const Tally& total() const { return total_; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::int64_t count() const { return total_.wrong; }
  [[nodiscard]] std::int64_t runs() const { return runs_; }

  [[nodiscard]] bool contains(std::int64_t flat) const;

  /// The bits from `begin` on, lowest first; those from `end` on are clear.
  [[nodiscard]] std::uint64_t bits(std::int64_t begin, std::int64_t end) const;

  [[nodiscard]] std::int64_t count_in(std::int64_t begin, std::int64_t end) const;

  /// The first wrong element (or the first right one) at or after `from`; `size()` if there is none.
  [[nodiscard]] std::int64_t next(std::int64_t from, bool wrong = true) const;

  /// The last wrong element before `end`; -1 if there is none.
  [[nodiscard]] std::int64_t previous(std::int64_t end) const;

  /// Up to `most` of the wrong elements (or of the right ones) in [begin, end), spread evenly among them.
  [[nodiscard]] std::vector<std::int64_t> sample(std::int64_t begin, std::int64_t end, std::int64_t most,
                                                 bool wrong = true) const;

 private:
  using Words = std::array<std::uint64_t, kPageBits / kWordBits>;

  struct Page {
    std::int64_t wrong = 0;
    std::unique_ptr<Words> words;
  };

  [[nodiscard]] std::int64_t page_size(std::int64_t page) const;
  [[nodiscard]] bool is_mixed(std::int64_t page) const;
  [[nodiscard]] std::uint64_t word(std::int64_t index) const;
  Tally read_page(std::int64_t page, Words& words) const;

  TensorPair pair_;
  std::int64_t size_;
  std::vector<Page> pages_;
  Tally total_;
  std::int64_t runs_ = 0;
  mutable std::int64_t reread_page_ = -1;
  mutable Words reread_words_;
};

}  // namespace tileprobe
