#pragma once

#include <deque>
#include <map>
#include <memory>

#include "ir/run/interpreter.h"
#include "ir/run/marks.h"
#include "ir/usage.h"

namespace tileprobe::ir {

/// What strands have sent each other.
struct Channel {
  std::deque<Held> tiles;
  std::int64_t count = 0;
};

/// The values of one run, and what it has recorded.
class State {
 public:
  struct Cell {
    Held held;
    Value owner = 0;
    const Argument* argument = nullptr;
    bool awaits_copy = false;  ///< Its data lies in an argument, and must leave before that is written.
  };

  struct Slot {
    std::shared_ptr<Cell> cell;
    /// Of an alias: its shape, and the cell's tensors in that shape. They are dropped before a write.
    std::unique_ptr<Held> seen_as;
  };

  State(const Graph& graph, const Usage& usage, const RunOptions& options);
  void bind(std::span<const Argument> arguments);

  const Graph& graph;
  const Usage& usage;
  const RunOptions& options;
  Trace trace;
  Marks marks{trace.origins};
  std::vector<std::int64_t> scalars;
  std::map<std::int64_t, Channel> channels;  ///< Of the task under way.
  std::vector<Site> waiting;                 ///< Where its strands stood when they last had to wait.
  std::int64_t numbered_tasks = 0;
  /// Set in a state whose tensors hold ids of the tape, in place of numbers.
  std::function<Combine(Op)> combining_ids;

  /// A division by zero is a fault at the site, and gives 0.
  std::int64_t evaluate(const Expr& expr, Site site);

  /// A value that has not been given contents is garbage.
  const Held& read(Value value);
  void set(Value value, Held held);
  void set_alias(Value alias, Value source, const Shape& shape);
  /// Another name for all of a value, as a function's argument is.
  void share(Value name, Value source);
  /// Changes the valid shape under this name, and no element.
  void set_valid(Value value, Shape valid);
  void release(Value value) { slots_[value] = {}; }
  /// Releases the values that nothing uses after this node.
  void release_after(const Node& node);

  /// What holds the value's memory, under whichever name. Null until the value has been set or read.
  [[nodiscard]] const std::shared_ptr<Cell>& cell_of(Value value) const { return slots_[value].cell; }

  /// A value for another state to read. `borrow` takes it as it is, even where it lies in an argument.
  Cell lend(Value value) { return {read(value), owner_of(value), argument_of(value)}; }
  void borrow(Value value, Cell cell) { slots_[value] = {std::make_shared<Cell>(std::move(cell))}; }

  /// Gives a value other contents until what this returns is restored.
  Slot exchange(Value value, Held held) {
    return std::exchange(slots_[value], {std::make_shared<Cell>(Cell{std::move(held), value})});
  }
  void restore(Value value, Slot slot) { slots_[value] = std::move(slot); }

  /// Whether a write into `target` would change `source`.
  [[nodiscard]] bool share_memory(Value source, Value target) const;

  /// All of a value's memory, row-major and shared with no copy of it.
  Tensor writable_data(Value value);
  Tensor writable_marks(Value value);

  /// The argument whose memory the value is, or null.
  [[nodiscard]] const Argument* argument_of(Value value) const;
  /// The value that an alias names; any other value itself.
  [[nodiscard]] Value owner_of(Value value) const { return slots_[value].cell ? slots_[value].cell->owner : value; }
  [[nodiscard]] bool is_ever_written(Value value) const { return usage.is_written[owner_of(value)]; }

  /// Tells the observers, and the trace if the value is an argument.
  void note(const Access& access);

  /// A tensor that holds nothing sound.
  Held garbage(DType dtype, const Shape& shape, const Origin& origin);
  /// The box of these extents at the origin. What `sound` does not cover is garbage from `origin`.
  Held extended(const Held& sound, const Shape& extents, const Origin& origin);

  /// Whether anything depends on the nodes being run whole, and in order.
  [[nodiscard]] bool is_watched() const { return options.tracks || !options.observers.empty(); }

  void run_out_of_time(Site site);
  Trace finish();

 private:
  void bind_argument(Value parameter, const Argument& argument);
  Cell& whole_cell(Value value);
  void copy_out_of(const Argument& argument);

  std::vector<Slot> slots_;
  std::vector<Value> aliases_;
  std::vector<Range> written_addresses_;
  std::vector<std::weak_ptr<Cell>> awaiting_copy_;
};

/// What a value holds inside a box at its origin.
Held cropped(const Held& held, const Shape& extents);

}  // namespace tileprobe::ir
