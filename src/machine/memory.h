#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/interval_map.h"
#include "flow/id_map.h"
#include "machine/guarded_memory.h"
#include "machine/order.h"
#include "numeric/dtype.h"
#include "trace/trace.h"

namespace tileprobe {

enum class Access : std::uint8_t { read, write, atomic };

/// "reads", "writes", "adds into"
std::string_view verb(Access access);

/// Who touched some bytes, and when.
struct Stamp {
  std::uint32_t epoch = 0;  ///< 0 for nobody.
  std::uint32_t core = 0;
  Site site = kNoSite;
  Pipe pipe = Pipe::s;
  Access access = Access::read;
  /// Keeps an instruction from racing with itself. Stamps are equal without it, so that scalar loops form one run.
  std::uint32_t instruction = 0;

  /// Whether hardware is bound to finish it before the next instruction of a pipe, on the core that has this order.
  [[nodiscard]] bool precedes(Pipe later, const Ordering& order) const {
    return epoch == 0 || order.precedes(core, pipe, epoch, later);
  }

  bool operator==(const Stamp& other) const {
    return epoch == other.epoch && core == other.core && site == other.site && pipe == other.pipe &&
           access == other.access;
  }
};

struct History {
  Stamp write;
  std::array<Stamp, 4> shared;  ///< Reads and atomic writes since then, from as many cores and pipes as fit.
  bool was_read = false;
  bool was_written = false;

  bool operator==(const History&) const = default;
};

/// Bytes, with what the checks know about each.
struct Memory {
  std::byte* data = nullptr;
  std::int64_t size = 0;
  IntervalMap<History> history;
  IntervalMap<Taint> taint;
  flow::IdMap ids;  ///< While the launch is recorded.

  [[nodiscard]] Range all() const { return {0, size}; }
};

/// A line of GM as the cores' scalar caches hold it. Masks have a bit for each byte.
struct CacheLine {
  struct Copy {
    std::uint32_t core = 0;
    std::uint64_t stale = 0;
    Site staled_by = kNoSite;
  };
  std::vector<Copy> copies;
  Stamp last_scalar_write;
  std::uint64_t dirty = 0;  ///< Bytes that it has not written back.
};

/// One tensor in GM.
struct Region : Memory {
  std::string name;
  std::shared_ptr<GuardedMemory> storage;
  bool writable = true;
  /// Whether poison in it means "never written". Other memory holds the poison word only by chance.
  bool may_be_unwritten = false;
  DType passed_as = DType::u8;
  std::optional<DType> viewed_as;
  std::vector<Store> stores;
  std::map<std::int64_t, CacheLine> cached;  ///< By the line's offset.

  [[nodiscard]] DType dtype() const { return viewed_as.value_or(passed_as); }
};

inline constexpr std::int64_t kWordBytes = sizeof(std::uint32_t);

/// The word that fresh memory holds: large in every float type, so that it shows in a result.
std::uint32_t poison_word(std::uint64_t seed);

/// Repeats a word over memory, in step with the address.
void fill_with_word(std::byte* data, std::size_t bytes, std::uint32_t word);

/// The parts of a range that hold nothing but the word.
Ranges find_word(const std::byte* data, Range range, std::uint32_t word);

/// Among millions of random words, one in a while is the poison.
inline bool is_poison_by_chance(Range found, std::int64_t tensor_bytes) {
  return found.size() <= kWordBytes && tensor_bytes > (std::int64_t{1} << 20);
}

}  // namespace tileprobe
