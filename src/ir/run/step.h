#pragma once

#include <functional>

#include "ir/operation.h"
#include "ir/run/held.h"
#include "ops/elementwise.h"
#include "trace/trace.h"

namespace tileprobe::ir {

class State;

/// Joins contiguous elements to those that are there.
using Combine = std::function<void(std::byte* into, const void* from, std::size_t count)>;

/// One execution of one node: all that an operation's `run` can see and do.
class Step {
 public:
  Step(State& state, const Node& node) : state_(state), node_(node) {}

  [[nodiscard]] const Node& node() const { return node_; }
  [[nodiscard]] const Attributes& attributes() const { return node_.attributes; }
  [[nodiscard]] std::size_t operand_count() const { return node_.operands.size(); }
  [[nodiscard]] const Type& result_type(std::size_t result = 0) const;
  /// How a message names an operand: "`x`", or "its operand".
  [[nodiscard]] std::string describe(std::size_t operand) const;

  /// An attribute's value in this execution.
  [[nodiscard]] std::int64_t integer(std::string_view key) const;
  [[nodiscard]] Shape integers(std::string_view key) const;
  /// The attribute "valid", clamped to a shape; all of the shape if there is none.
  [[nodiscard]] Shape valid_within(const Shape& whole) const;
  [[nodiscard]] std::size_t axis() const { return static_cast<std::size_t>(integer("axis")); }

  [[nodiscard]] const Shape& shape(std::size_t operand) const { return held(operand).shape; }
  [[nodiscard]] const Shape& valid(std::size_t operand) const { return held(operand).valid; }

  /// An operand's valid box. It has any strides, and may be empty.
  Tensor input(std::size_t operand) { return input(operand, valid(operand)); }
  /// The box of these extents at its origin. What lies outside the valid box is garbage, and tainted as padding.
  Tensor input(std::size_t operand, const Shape& extents);

  /// A result with this valid shape, for `run` to fill: row-major, and not initialised.
  Tensor output(const Shape& valid_shape, std::size_t result = 0);
  /// A result whose valid box is this tensor, which may share the memory of an input.
  void set_output(Tensor box, std::size_t result = 0);

  /// For `writes_operand`: all of operand 0, row-major, to be changed where it lies. Take it before any input, and
  /// tell `wrote` of each part that changed. An update keeps a share of the old value, as an addition does.
  Tensor target();
  void wrote(const Box& box, bool is_update = false);

  /// Whether this is the second run of a `Spread::with_data` operation. Every tensor but the indices is then of
  /// `kMarkType`, a constant that fills elements must be 0, and two elements are combined by their maximum.
  [[nodiscard]] bool moves_marks() const { return moves_marks_; }

  /// How an update joins an element of this type to another, also where the run is on marks or on ids.
  [[nodiscard]] Combine combining(Op op, DType dtype) const;

  /// Reports a fault of the kernel about an operand. `run` then goes on as best it can.
  void fault(const Check& check, std::size_t operand, const std::function<Wording()>& describe);

  // For `Spread::by_itself`.
  [[nodiscard]] const Held& held(std::size_t operand) const;
  void set(Held value, std::size_t result = 0);
  void set_scalar(std::int64_t value);
  void note_read(std::size_t operand, const Box& box) const;
  [[nodiscard]] State& state() const { return state_; }

  /// Runs the node, and spreads taint if the run tracks it.
  void execute();

  /// An operand as `run` took it: its data and marks are the box that it asked for.
  [[nodiscard]] Held taken(std::size_t operand) const;
  /// Whether any operand that `run` took had taint.
  [[nodiscard]] bool took_taint() const { return took_taint_; }
  [[nodiscard]] Held& result(std::size_t result = 0) const;

 private:
  [[nodiscard]] Held box_of(std::size_t operand, const Shape& extents) const;
  void move_marks();

  State& state_;
  const Node& node_;
  std::vector<std::optional<Shape>> taken_;
  bool took_taint_ = false;
  bool moves_marks_ = false;
};

}  // namespace tileprobe::ir
