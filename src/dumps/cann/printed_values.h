#pragma once

#include <string_view>
#include <vector>

#include "dumps/catalog.h"

namespace tileprobe::dumps {

/// The bracketed values under a DumpTensor line, gathered from lines that may have other text between them.
class PrintedValues {
 public:
  /// Without a type, the values are only counted.
  explicit PrintedValues(std::optional<DType> dtype) : dtype_(dtype) {}

  /// Whether a line goes on with the values. Refuses one that begins so, and is then broken by other text.
  [[nodiscard]] bool continues_in(std::string_view line) const;

  /// Takes such a line, and gives what follows the last bracket.
  std::string_view add(std::string_view line);

  [[nodiscard]] bool complete() const { return !shape_.empty() && open_.empty(); }
  [[nodiscard]] std::int64_t count() const { return count_; }

  /// Gives the entry its shape and its elements.
  void fill(Entry& entry) const;

 private:
  void add_value(std::string_view word);

  std::optional<DType> dtype_;
  Shape shape_;  ///< -1 until a bracket of that depth has closed.
  Shape open_;   ///< The items so far in each open bracket.
  std::string elements_;
  std::int64_t count_ = 0;
  bool has_missing_ = false;
};

}  // namespace tileprobe::dumps
