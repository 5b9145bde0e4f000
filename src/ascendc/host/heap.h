#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "trace/call_stack.h"

namespace tileprobe {

/// Memory that a program allocated.
struct Block {
  const std::byte* data = nullptr;
  std::size_t bytes = 0;
  CallStack allocated_at{};
  /// Its size may be `sizeof` a tiling class. The vendor's classes hold their bookkeeping too, and ours only the data.
  bool holds_tiling = false;
};

/// A block's last contents.
struct HostArray {
  std::string name;  ///< "the block allocated at main.cpp:31"
  std::vector<std::byte> contents;
};

/// The blocks that a program holds on the host. Their sizes bound its copies, and a program that compares by hand
/// keeps its golden in one of them.
class Heap {
 public:
  void add(const Block& block);
  void remove(const void* data);
  void note_tiling(const void* data);
  [[nodiscard]] std::optional<Block> block_at(const void* address);

  /// From now on, blocks of this size leave their contents behind when they are removed.
  void keep_blocks_of(std::size_t bytes);

  /// Removes every block, and gives the contents that were kept: the latest 256, and at most 512 MiB.
  [[nodiscard]] std::vector<HostArray> take_arrays();

 private:
  struct Kept {
    CallStack allocated_at;
    std::vector<std::byte> contents;
  };

  void keep(const Block& block);

  std::mutex mutex_;
  std::map<const void*, Block> blocks_;
  std::set<std::size_t> wanted_sizes_;
  std::deque<Kept> kept_;
  std::size_t kept_bytes_ = 0;
};

}  // namespace tileprobe
