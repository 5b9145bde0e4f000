#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace tileprobe {

/// Memory with gigabytes of unmapped addresses on both sides, so that a stray pointer still tells which tensor it
/// came from, and harms no other.
class GuardedMemory {
 public:
  static constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;

  enum class Guards : std::uint8_t { wide, narrow };

  /// Zeroed. `data()` lies `skew` bytes after the start of a huge page. Throws std::bad_alloc.
  explicit GuardedMemory(std::size_t bytes, std::size_t skew = 0, Guards guards = Guards::wide);
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory();

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Whether the address lies in the memory or in its guards.
  [[nodiscard]] bool claims(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(reserved_) < reserved_size_;
  }

  /// Maps the pages of a range in the guards, so that a kernel can go on after a stray access.
  void open(const void* address, std::size_t bytes) const;

  /// For a forked process that is about to write here. Takes its own copy of each huge page in one step, where the
  /// kernel would split it and fault 512 times.
  void unshare(std::size_t offset, std::size_t bytes);

 private:
  std::byte* reserved_ = nullptr;
  std::size_t reserved_size_ = 0;
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
  std::vector<bool> unshared_;
};

}  // namespace tileprobe
