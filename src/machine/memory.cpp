#include "machine/memory.h"

#include <cstring>
#include <random>

#include "base/address.h"

namespace tileprobe {
namespace {

std::int64_t phase(const std::byte* address) { return address_of(address) % kWordBytes; }

std::byte byte_for(const std::byte* address, std::uint32_t word) {
  return static_cast<std::byte>(word >> (8 * phase(address)));
}

}  // namespace

std::string_view verb(Access access) {
  return access == Access::read ? "reads" : access == Access::write ? "writes" : "accumulates into";
}

std::uint32_t poison_word(std::uint64_t seed) {
  // Each half is 0x5nnn: 32 to 512 as fp16, and 1e10 or more as bf16 or fp32.
  return (static_cast<std::uint32_t>(std::mt19937_64(seed)()) & 0x0FFF0FFFU) | 0x50115011U;
}

void fill_with_word(std::byte* data, std::size_t bytes, std::uint32_t word) {
  constexpr std::size_t kStretch = 4096;
  const std::size_t head = std::min<std::size_t>(bytes, kWordBytes);
  for (std::size_t i = 0; i < head; ++i) data[i] = byte_for(data + i, word);
  for (std::size_t done = head; done < bytes;) {
    const std::size_t step = std::min({done, kStretch, bytes - done});
    std::memcpy(data + done, data, step);
    done += step;
  }
}

Ranges find_word(const std::byte* data, Range range, std::uint32_t word) {
  Ranges found;
  // Whole words only: a part of one turns up in real data.
  std::int64_t offset = range.begin + (kWordBytes - phase(data + range.begin)) % kWordBytes;
  const auto is_word = [&] { return std::memcmp(data + offset, &word, kWordBytes) == 0; };
  while (offset + kWordBytes <= range.end) {
    while (offset + kWordBytes <= range.end && !is_word()) offset += kWordBytes;
    const std::int64_t begin = offset;
    while (offset + kWordBytes <= range.end && is_word()) offset += kWordBytes;
    append(found, {begin, offset});
  }
  // A run that reaches the last whole word at either end takes the odd bytes there too.
  const auto matches = [&](std::int64_t at) { return data[at] == byte_for(data + at, word); };
  if (found.empty()) return found;
  for (std::int64_t& at = found.front().begin; at > range.begin && at - range.begin < kWordBytes && matches(at - 1);)
    --at;
  for (std::int64_t& at = found.back().end; at < range.end && range.end - at < kWordBytes && matches(at);) ++at;
  return found;
}

}  // namespace tileprobe
