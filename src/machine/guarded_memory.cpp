#include "machine/guarded_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <new>

#include "base/address.h"

namespace tileprobe {
namespace {

// Wide enough for a 32-bit index that wrapped, times an 8-byte element.
constexpr std::size_t kGuardAfter = std::size_t{36} << 30;
constexpr std::size_t kSmallestGuard = std::size_t{1} << 20;

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

bool make_accessible(const void* address, std::size_t bytes) {
  const std::size_t skew = reinterpret_cast<std::uintptr_t>(address) % page_size();
  auto* page = const_cast<std::byte*>(static_cast<const std::byte*>(address)) - skew;
  return mprotect(page, bytes + skew, PROT_READ | PROT_WRITE) == 0;
}

}  // namespace

GuardedMemory::GuardedMemory(std::size_t bytes, std::size_t skew, Guards guards) : size_(bytes) {
  if (bytes > SIZE_MAX / 2) throw std::bad_alloc();
  // Where address space is short (ulimit -v, thousands of buffers), narrower guards still catch near misses.
  for (std::size_t after = guards == Guards::wide ? kGuardAfter : kSmallestGuard; after >= kSmallestGuard;
       after /= 32) {
    const std::size_t before = after / 4 / page_size() * page_size();
    reserved_size_ = before + kHugePageBytes + skew + bytes + after;
    void* mapping = mmap(nullptr, reserved_size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) continue;
    reserved_ = static_cast<std::byte*>(mapping);
    std::byte* start = reserved_ + before + (kHugePageBytes - address_of(reserved_ + before) % kHugePageBytes);
    data_ = start + skew;
    if (make_accessible(data_, bytes)) {
      madvise(start, skew + bytes, MADV_HUGEPAGE);
      return;
    }
    munmap(reserved_, reserved_size_);
    break;
  }
  throw std::bad_alloc();
}

GuardedMemory::~GuardedMemory() { munmap(reserved_, reserved_size_); }

void GuardedMemory::unshare(std::size_t offset, std::size_t bytes) {
  if (size_ < 2 * kHugePageBytes || bytes == 0) return;
  static std::vector<std::byte> spare(kHugePageBytes);
  const std::size_t skew = address_of(data_) % kHugePageBytes;
  unshared_.resize((skew + size_) / kHugePageBytes);
  const std::size_t last = std::min((skew + offset + bytes - 1) / kHugePageBytes + 1, unshared_.size());
  for (std::size_t page = std::max<std::size_t>((skew + offset) / kHugePageBytes, 1); page < last; ++page) {
    if (unshared_[page]) continue;
    unshared_[page] = true;
    std::byte* start = data_ - skew + page * kHugePageBytes;
    std::memcpy(spare.data(), start, kHugePageBytes);
    madvise(start, kHugePageBytes, MADV_HUGEPAGE);
    madvise(start, kHugePageBytes, MADV_DONTNEED);
    std::memcpy(start, spare.data(), kHugePageBytes);
  }
}

void GuardedMemory::open(const void* address, std::size_t bytes) const {
  if (claims(address) && claims(static_cast<const std::byte*>(address) + bytes)) make_accessible(address, bytes);
}

}  // namespace tileprobe
