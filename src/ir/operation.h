#pragma once

// The operations of the IR. Each is a row in a file of operations/, which states its shape rule and its meaning once.

#include <span>
#include <string_view>
#include <vector>

#include "ir/graph.h"

namespace tileprobe::ir {

class Step;

/// What a shape rule is given.
struct Signature {
  const Operation& operation;
  std::vector<Type> operands;
  const Attributes& attributes;

  /// The attribute "axis", which must be an axis of operand 0.
  [[nodiscard]] std::size_t axis() const;
  /// Refuses operands from `first` on that differ in type.
  [[nodiscard]] DType common_dtype(std::size_t first = 0) const;
  /// NumPy's rule over all operands.
  [[nodiscard]] Shape broadcast_shape() const;
  /// The attribute "shape", which is dynamic where it is symbolic. Refuses an attribute "valid" of another length.
  [[nodiscard]] Shape shape_attribute() const;
  void require_one_for_each_axis(std::string_view key, std::size_t rank) const;
};

using Types = std::vector<Type>;

/// How taint gets from the operands to the results.
enum class Spread : std::uint8_t {
  by_itself,    ///< `run` works on whole `Held` values, or has nothing to spread.
  with_data,    ///< `run` only moves elements, and is run once more on their marks: see `Step::moves_marks`.
  elementwise,  ///< From the elements at the same place, broadcast.
  along_axis,   ///< From all of operand 0's elements along the attribute "axis".
  product,      ///< From the row of operand 0 and the column of operand 1; "a_trans" and "b_trans" are honoured.
  everywhere,   ///< From every element of every operand.
};

struct Operation {
  static constexpr int kAny = 1 << 20;

  std::string_view name;
  int least_operands = 0;
  int most_operands = 0;
  /// The types of the results. Refuses what `run` could not take, so that no graph can crash the interpreter.
  Types (*infer)(const Signature&) = nullptr;
  /// Takes fp64 wherever it takes fp32, so that a graph can be widened. Null for control flow.
  void (*run)(Step&) = nullptr;
  Spread spread = Spread::by_itself;
  unsigned index_operands = 0;  ///< A bit for each operand that says where, and not what.
  bool writes_operand = false;  ///< It changes operand 0.
  int blocks = 0;
  int variant = 0;  ///< Tells apart rows that share `run`, such as the `Op` of an elementwise row.

  [[nodiscard]] bool takes_index_at(std::size_t operand) const {
    return operand < 32 && (index_operands >> operand & 1) != 0;
  }
};

/// Refuses too many axes or elements.
void check_shape(const Shape& shape);

/// Null if there is none.
const Operation* find_operation(std::string_view name);
const std::vector<const Operation*>& all_operations();

/// The result types for these operands. Refuses a wrong number of them, and whatever the shape rule refuses.
Types infer(const Operation& operation, const Graph& graph, std::span<const Value> operands,
            const Attributes& attributes);

}  // namespace tileprobe::ir
