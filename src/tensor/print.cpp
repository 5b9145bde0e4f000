#include "tensor/print.h"

#include <cmath>

#include <fmt/core.h>

namespace tileprobe {
namespace {

class ValuePrinter {
 public:
  ValuePrinter(const Tensor& tensor, const PrintOptions& options)
      : tensor_(tensor), options_(options), is_shortened_(tensor.count() >= options.threshold) {}

  /// `outer` is the row-major index among the axes before this one.
  void print(std::size_t axis, std::int64_t outer, std::string& out) const {
    if (axis == tensor_.shape.size()) {
      out += element(outer);
      return;
    }
    const std::int64_t extent = tensor_.shape[axis];
    const bool has_gap = is_shortened_ && extent - options_.edge_items > options_.edge_items;
    const std::string separator = axis + 1 == tensor_.shape.size() ? " " : "\n" + std::string(axis + 1, ' ');
    out += '[';
    for (std::int64_t i = 0; i < extent; ++i) {
      if (i > 0) out += separator;
      if (has_gap && i == options_.edge_items) {
        out += "...";
        i = extent - options_.edge_items - 1;
      } else {
        print(axis + 1, outer * extent + i, out);
      }
    }
    out += ']';
  }

 private:
  template <typename Integer>
  [[nodiscard]] std::string integer(std::int64_t flat, DType dtype) const {
    Integer value = 0;
    tensor_.read(flat, 1, dtype, &value);
    return std::to_string(value);
  }

  [[nodiscard]] std::string element(std::int64_t flat) const {
    if (tensor_.dtype == DType::u64) return integer<std::uint64_t>(flat, DType::u64);
    if (!is_float(tensor_.dtype)) return integer<std::int64_t>(flat, DType::i64);
    const double value = tensor_.at(flat);
    return std::isnan(value) ? "nan" : fmt::format("{:.{}g}", value, options_.digits);
  }

  const Tensor& tensor_;
  const PrintOptions& options_;
  bool is_shortened_;
};

}  // namespace

std::string print_values(const Tensor& tensor, const PrintOptions& options) {
  if (tensor.count() == 0) return "[]";
  std::string out;
  ValuePrinter(tensor, options).print(0, 0, out);
  return out;
}

}  // namespace tileprobe
