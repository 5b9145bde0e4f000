#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "tensor/tensor.h"

namespace tileprobe::formats {

struct Number {
  enum class Spelling : std::uint8_t { truth, integer, huge_integer, real };

  Spelling spelling = Spelling::real;
  double value = 0;
  std::uint64_t magnitude = 0;  ///< Exact for a truth value or an integer.
};

/// One number, as C, Python, Fortran or a spreadsheet writes it. With `decimal_mark` '.', commas may group the
/// thousands; with ',', points may, but only before a decimal comma.
std::optional<Number> parse_number(std::string_view word, char decimal_mark = '.');

/// Whether these are digits in groups of three, as in 1,234,567.
bool is_grouped(std::string_view digits, char separator);

[[noreturn]] void refuse_word(std::string_view word, std::size_t line, std::string_view advice = "");

/// Gathers a file's numbers, and finds the type that holds them unless one is given.
class Numbers {
 public:
  explicit Numbers(std::optional<DType> dtype);

  /// Refuses a word that is no number, or one that the given type cannot hold.
  void add(std::string_view word, std::size_t line, char decimal_mark = '.');

  Tensor tensor(const Shape& shape) &&;

 private:
  [[nodiscard]] bool fits_given_type(Number& number) const;
  [[nodiscard]] DType natural_type() const;

  std::optional<DType> dtype_;
  Number::Spelling widest_;
  std::vector<double> reals_;
  std::vector<std::uint64_t> integers_;  ///< In two's complement; kept while every number is an integer.
  bool any_negative_ = false;
  std::string first_past_int64_;
};

}  // namespace tileprobe::formats
