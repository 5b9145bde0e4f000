#pragma once

#include <cstdint>
#include <unordered_set>
#include <vector>

namespace tileprobe::runtime {

/// The transitive order among the calls of one body, which are known by their places in it.
class Precedence {
 public:
  using Calls = std::vector<std::uint32_t>;

  /// Adds the next call, which waits for these earlier ones.
  void add(Calls after);
  /// Sorted.
  [[nodiscard]] const Calls& after(std::uint32_t call) const { return after_[call]; }

  /// Those of `others` that may not have ended when the call starts. Both are sorted.
  Calls unordered(Calls others, std::uint32_t call);

 private:
  void search(Calls& wanted, std::uint32_t call);
  static std::uint64_t pair(std::uint32_t earlier, std::uint32_t later) { return std::uint64_t{earlier} << 32 | later; }

  std::vector<Calls> after_;
  /// What searches have shown. It spares the next iteration its search, and the next link of a chain most of it.
  std::unordered_set<std::uint64_t> proven_;
  std::vector<std::uint64_t> visited_in_;
  std::uint64_t searches_ = 0;
};

}  // namespace tileprobe::runtime
