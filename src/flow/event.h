#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "flow/ids.h"
#include "ops/elementwise.h"
#include "ops/reduction.h"
#include "tensor/tensor.h"
#include "trace/site.h"

namespace tileprobe::flow {

/// An event works in lines: each takes `length` elements of every operand, and gives `kept` results. Both are 1 unless
/// said otherwise here.
enum class Kind : std::uint8_t {
  source,    ///< Data from outside the tape.
  constant,  ///< One number of the program's text. `Recipe::constant` is what it was before it was rounded.
  move,      ///< Operand 0, unchanged. An operand 1 holds the computed index that chose each element.
  map,       ///< `op`.
  relate,    ///< `relation`, as 1 or 0.
  select,    ///< Operand 1 where operand 0 is not zero, and otherwise operand 2.
  cast,      ///< To `dtype`, by `round` and `overflow`.
  whole,     ///< To a whole number of the same type, by `round`.
  formula,   ///< `formula` of the operands: scalar code, as far as it could be worked out.
  reduce,    ///< `reduction` of each line.
  scan,      ///< The same, of each of its beginnings: `kept` is `length`.
  rank,      ///< The first `kept` of each line once it is sorted, stably; or their places in the line.
  dot,       ///< Batches of `rows` lines of operand 0 times `columns` lines of operand 1, in row-major order.
  opaque,    ///< Depends on its line, nobody knows how. It keeps its values whatever changes.
};

/// What a source or a move is to the kernel.
enum class Role : std::uint8_t {
  none,
  argument,   ///< A move: all of a tensor, as a launch finds it.
  load,       ///< A move out of a tensor: a copy in, a view, a gather.
  store,      ///< A move into one.
  result,     ///< A move: all of a tensor, as a launch leaves it. It rounds to its type.
  garbage,    ///< A source: padding, or memory that nothing wrote.
  scalar,     ///< A source: a number from scalar code that changes, and follows from no element that was read.
  lost,       ///< A source that was computed, by something that was not recorded.
  parameter,  ///< A constant that nothing uses: a number that a launch was given.
};

struct Formula {
  std::function<double(std::span<const double>)> compute;
  std::string text;  ///< "1 / sqrt(a / 64 + 1e-05)"
};

/// How an event's results follow from its operands: all that an experiment may change.
struct Recipe {
  Kind kind = Kind::source;
  DType dtype = DType::f32;  ///< Results are rounded to it, once.
  Op op = Op::copy;
  Relation relation = Relation::lt;
  Reduction reduction = Reduction::sum;
  Order order = Order::tree;
  /// If set, a reduce first folds so many elements at a time as a tree, and then those results in `order`.
  std::int64_t chunk = 0;
  /// What a reduce, a scan or a dot rounds to at each step, if that is not `dtype`.
  std::optional<DType> accumulator;
  Round round = Round::nearest_even;
  Overflow overflow = Overflow::standard;
  bool is_approximate = false;  ///< A hardware approximation of `op`.
  bool is_descending = false;
  bool gives_places = false;
  double constant = 0;
  std::shared_ptr<const Formula> formula;

  // For experiments alone.
  bool is_frozen = false;       ///< It keeps its recorded values.
  bool swaps_operands = false;  ///< The last two.
  /// Applied to each result and then its operands' first elements, before the rounding.
  std::shared_ptr<const Formula> then;

  bool operator==(const Recipe&) const = default;
};

inline constexpr std::int32_t kHost = -1;

/// Who did something, and where.
struct Place {
  Site site = kNoSite;          ///< In `Tape::sites`.
  std::int32_t launch = kHost;  ///< The test's own code is the host.
  std::uint32_t core = 0;
  std::int64_t tile = 0;  ///< How often this core has been at this site before, in this launch.
};

/// The tensor that an event with a role is about.
struct Label {
  std::string name;
  Shape shape;
};

/// One execution of one op.
struct Event {
  Recipe recipe;
  Place place;
  Role role = Role::none;
  std::int64_t count = 0;  ///< Of results.
  std::vector<Ids> operands;
  std::int64_t length = 1;
  std::int64_t kept = 1;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::shared_ptr<const Label> label;
  Range written{};  ///< The bytes of its core's buffer that its results went to, if they have such a place.

  // The tape sets these.
  Id first = kUnknown;
  std::shared_ptr<const void> values;  ///< Contiguous, of `recipe.dtype`. A move or a simple op may have none.
  std::uint32_t index = 0;             ///< Among its events.
  std::uint8_t moves_behind = 0;       ///< How far it lies from values, in moves.

  [[nodiscard]] Range ids() const { return {first, first + count}; }
  [[nodiscard]] bool is_in_kernel() const { return place.launch != kHost; }

  /// The positions in an operand that a result is made from.
  [[nodiscard]] Range line_of(std::size_t operand, std::int64_t result) const {
    std::int64_t line = result / kept;
    if (recipe.kind == Kind::dot)
      line = operand == 0 ? result / columns : result / (rows * columns) * columns + result % columns;
    return {line * length, line * length + (recipe.kind == Kind::scan ? result % kept + 1 : length)};
  }
};

}  // namespace tileprobe::flow
