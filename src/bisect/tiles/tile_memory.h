#pragma once

// The on-chip memories of a graph that says, by `occupy` and `inspect`, where its tiles lie. A tile is held row by row.
// Nothing is copied until one is read whose bytes another has written since.

#include <map>
#include <set>

#include "ir/run/state.h"

namespace tileprobe::bisect {

inline constexpr Check kTileOverlap{"tile-overlap", Cause::clobbered_source};
inline constexpr Check kTileMisplaced{"tile-misplaced", Cause::wrong_offset};
inline constexpr Check kFreedSlot{"freed-slot", Cause::queue_misuse};

inline bool is_about_a_tile(const Fault& fault) {
  return fault.check == &kTileOverlap || fault.check == &kTileMisplaced || fault.check == &kFreedSlot;
}

class TileMemory : public ir::Observer {
 public:
  /// `numbers_of` gives a tensor that can be read, for the data of a value.
  explicit TileMemory(std::function<Tensor(const Tensor&)> numbers_of) : numbers_of_(std::move(numbers_of)) {}

  void executed(ir::Step& step) override;
  void finished(const ir::Node& /*task*/) override { memories_.clear(); }

 private:
  struct Write {
    const ir::Node* node = nullptr;
    Range bytes;
    std::shared_ptr<ir::State::Cell> cell;  ///< Null where what was written is not known.
    bool is_whole = true;                   ///< Otherwise only its valid box was written.
  };
  struct Memory {
    std::vector<Write> writes;  ///< Oldest first, less those that later ones hide.
    std::vector<Write> pipes;
    std::set<std::pair<std::int64_t, Site>> filled;  ///< Each address at which the value of some site has lain.
  };

  static void occupy(ir::Step& step, Memory& memory);
  void inspect(ir::Step& step, const Memory& memory) const;
  void compare(ir::Step& step, const Memory& memory, Range bytes) const;

  std::function<Tensor(const Tensor&)> numbers_of_;
  std::map<std::pair<std::int64_t, std::string>, Memory> memories_;
};

}  // namespace tileprobe::bisect
