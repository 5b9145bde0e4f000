#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ascendc/calls/vector_call.h"
#include "ascendc/cube/parameters.h"
#include "ascendc/library/array.h"
#include "tileprobe/library_abi.h"

// The high-level vector API. A function reads all that it needs, computes on Arrays, and says what to write.
namespace tileprobe::library {

class Invocation;

/// What the reference says of a destination that overlaps a source.
enum class Overlap : std::uint8_t {
  allowed,
  forbidden,  ///< Published kernels work in place all the same, so that alone is only noted.
  fatal,      ///< Forbidden, and with no scratch space the destination is where the steps in between are kept.
};

/// How much of its scratch space a call is sure to overwrite.
enum class Scratch : std::uint8_t {
  none,
  block,
  data,       ///< As many bytes as its result has, or all that it is given.
  half_data,  ///< The same for 16-bit types, which it widens, and otherwise none.
};

struct Function {
  std::string_view name;
  void (*run)(Invocation&);
  Types types;  ///< Of the first destination.
  Overlap overlap;
  Scratch scratch;
  std::size_t destinations = 1;
  bool has_barriers = true;  ///< False for a single instruction.
};

std::span<const Function> maths_functions();
std::span<const Function> reduction_functions();
std::span<const Function> softmax_functions();
std::span<const Function> norm_functions();
std::span<const Function> quantisation_functions();
std::span<const Function> layout_functions();
std::span<const Function> sorting_functions();

/// Rows in UB, in elements.
struct Grid {
  std::int64_t rows = 1;
  std::int64_t columns = 0;
  std::int64_t stride = columns;
  std::int64_t first = 0;

  [[nodiscard]] std::int64_t count() const { return rows * columns; }
};

/// One call. Its arguments and its numbers are in the order of the header. Whatever finds that the call cannot go on,
/// or has nothing to do, does not return.
class Invocation {
 public:
  Invocation(Instruction& instruction, Parameters log, const Function& function, const abi::Argument& scratch,
             std::span<const abi::Argument> arguments, std::span<const std::int64_t> numbers);

  /// Gives `result`.
  std::uint64_t run();

  [[nodiscard]] bool has(std::size_t argument) const;
  [[nodiscard]] bool is_scalar(std::size_t argument) const;
  [[nodiscard]] DType dtype(std::size_t argument = 0) const { return dtype_of(arguments_[argument].place.type); }
  [[nodiscard]] std::int64_t per_block(std::size_t argument = 0) const;
  /// In the tensor, by its own account.
  [[nodiscard]] std::int64_t elements(std::size_t argument) const;

  /// Names the first numbers as the user knows them, which lets a retrial change one. Options begin with "is", and an
  /// empty name skips a number. Only the first naming counts.
  void name_numbers(std::initializer_list<std::string_view> names);
  /// 0 for one that this form of the call lacks.
  [[nodiscard]] std::int64_t number(std::size_t index) const { return index < numbers_.size() ? numbers_[index] : 0; }
  [[nodiscard]] bool flag(std::size_t index) const { return number(index) != 0; }
  /// A positive number that UB could hold.
  std::int64_t checked(std::int64_t size);
  std::int64_t size(std::size_t index) { return checked(number(index)); }
  /// The first number, where that may stand for all of the first source.
  std::int64_t count();
  /// Rows of the argument, each of which must start a block.
  Grid rows_of(std::size_t argument, std::int64_t rows, std::int64_t columns, std::int64_t stride);
  /// The same by the first three numbers.
  Grid rows_of(std::size_t argument) { return rows_of(argument, size(0), size(1), size(2)); }

  /// `needs` completes "Sum needs".
  void require(bool condition, std::string_view needs);

  /// A scalar argument gives a scalar.
  Array read(std::size_t argument, Grid grid, std::int64_t alignment = kBlockBytes);
  Array read(std::size_t argument, std::int64_t count = 1) { return read(argument, Grid{1, count}); }
  /// The same as f32, in which these functions compute unless the reference says otherwise.
  Array floats(std::size_t argument, Grid grid) { return read(argument, grid).to(DType::f32); }
  Array floats(std::size_t argument, std::int64_t count = 1) { return read(argument, count).to(DType::f32); }

  /// Rounds to the argument's type. Memory changes only when the function has returned.
  void write(std::size_t argument, const Array& values, Grid grid);
  void write(std::size_t argument, const Array& values) { write(argument, values, {1, values.count()}); }
  /// Says that what was read of this source has served as scratch space.
  void spend(std::size_t argument);

  Instruction& instruction;
  Scratch scratch_use;
  std::int64_t exact_scratch = 0;  ///< If set, so many bytes are overwritten, however few there are.
  bool is_scalar_work = false;     ///< It is complete when the call returns.
  std::uint64_t result = 0;

 private:
  struct Stopped {};
  struct Touch {
    std::size_t argument;
    Local place;
    Ranges footprint;
  };

  Touch admit(std::size_t argument, Grid grid, Access access, std::int64_t alignment);
  void check_type();
  void check_overlap(const Touch& written, const Touch& read);
  void use_scratch();
  void overwrite(const Local& place, const Ranges& footprint);

  const Function& function_;
  const abi::Argument& scratch_;
  std::span<const abi::Argument> arguments_;
  std::vector<std::int64_t> numbers_;
  std::optional<Parameters> log_;  // Until the numbers are named.
  std::vector<Touch> reads_;
  std::vector<Touch> writes_;
  std::vector<Values> written_;
  std::vector<Touch> spent_;
  PrecedingWrite how_{.is_fill = true};
};

}  // namespace tileprobe::library
