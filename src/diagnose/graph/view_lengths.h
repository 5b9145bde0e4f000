#pragma once

#include <tuple>
#include <vector>

#include "device/record.h"
#include "ir/graph.h"

namespace tileprobe {

/// A guess at how many elements along one axis of a view hold data.
struct LengthGuess {
  /// How the guess was made. Views that share a recipe probably share a length.
  struct Recipe {
    enum class Position : std::uint8_t { advance, tiles, offset, none };

    Position position = Position::none;  ///< How the part of the length that lies before the view is reckoned.
    Site loop = kNoSite;
    Site source = kNoSite;  ///< Where the whole length is read or used.
    std::size_t variant = 0;
    std::size_t axis = 0;  ///< Only where no position ties it to an axis.

    auto operator<=>(const Recipe&) const = default;
  };

  Recipe recipe;
  std::size_t axis = 0;
  ir::Expr remaining;  ///< May be negative, or more than the view takes.
  std::string holder;  ///< The tensor that the length is an element of, if it is.
};

struct GuessedView {
  ir::Value view = 0;
  std::vector<LengthGuess> guesses;
};

/// A graph that computes the same, in which every view states its valid shape, and with the scalars that the guesses
/// need.
struct GuessedLengths {
  ir::Graph graph;
  std::vector<GuessedView> views;
};

/// Guesses from the bounds of the loops around each view, and from the scalars and integer tensors at hand there.
GuessedLengths guess_lengths(const LaunchRecord& record);

}  // namespace tileprobe
