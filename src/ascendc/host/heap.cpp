#include "ascendc/host/heap.h"

#include <fmt/core.h>

namespace tileprobe {
namespace {

constexpr std::size_t kMostArrays = 256;
constexpr std::size_t kMostBytes = std::size_t{512} << 20;

// A library may have freed the block without our knowledge.
bool is_still_mapped(const Block& block) {
  constexpr std::size_t kSmallestPage = 4096;
  for (std::size_t offset = 0; offset < block.bytes; offset += kSmallestPage) {
    if (!is_readable(block.data + offset)) return false;
  }
  return is_readable(block.data + block.bytes - 1);
}

std::string name_after(const std::vector<Location>& lines) {
  if (lines.empty()) return "a block of the host's heap";
  const std::string& file = lines.front().file;
  return fmt::format("the block allocated at {}:{}", file.substr(file.rfind('/') + 1), lines.front().line);
}

}  // namespace

void Heap::add(const Block& block) {
  const std::lock_guard lock(mutex_);
  blocks_.erase(blocks_.lower_bound(block.data), blocks_.lower_bound(block.data + block.bytes));
  blocks_[block.data] = block;
}

void Heap::remove(const void* data) {
  const std::lock_guard lock(mutex_);
  if (const auto removed = blocks_.extract(data)) keep(removed.mapped());
}

void Heap::note_tiling(const void* data) {
  const std::lock_guard lock(mutex_);
  if (const auto found = blocks_.find(data); found != blocks_.end()) found->second.holds_tiling = true;
}

std::optional<Block> Heap::block_at(const void* address) {
  const std::lock_guard lock(mutex_);
  const auto after = blocks_.upper_bound(address);
  if (after == blocks_.begin()) return std::nullopt;
  const Block& block = std::prev(after)->second;
  return address < block.data + block.bytes ? std::optional(block) : std::nullopt;
}

void Heap::keep_blocks_of(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  wanted_sizes_.insert(bytes);
}

void Heap::keep(const Block& block) {
  if (!wanted_sizes_.contains(block.bytes) || block.bytes > kMostBytes || !is_still_mapped(block)) return;
  while (kept_.size() == kMostArrays || kept_bytes_ + block.bytes > kMostBytes) {
    kept_bytes_ -= kept_.front().contents.size();
    kept_.pop_front();
  }
  kept_.push_back({block.allocated_at, {block.data, block.data + block.bytes}});
  kept_bytes_ += block.bytes;
}

std::vector<HostArray> Heap::take_arrays() {
  // The program may have been stopped while it held the lock.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return {};
  for (const auto& [data, block] : blocks_) keep(block);
  blocks_.clear();
  std::vector<CallStack> stacks;
  for (const Kept& kept : kept_) stacks.push_back(kept.allocated_at);
  std::vector<HostArray> arrays;
  for (const std::vector<Location>& lines : resolve(stacks)) {
    arrays.push_back({name_after(lines), std::move(kept_.front().contents)});
    kept_.pop_front();
  }
  kept_bytes_ = 0;
  return arrays;
}

}  // namespace tileprobe
