#pragma once

// What `compare` adds to a report for the dumps of a whole network. See docs/networks.md.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tileprobe {

struct Aligned {
  struct Row {
    std::string part;    ///< "step0/rank1"
    std::string actual;  ///< Empty if only the golden has the operator.
    std::string golden;
    std::string result;  ///< As `network::Result` is spelt.
    std::optional<double> input_error;
    std::optional<double> output_error;
    bool from_statistics = false;
    std::string detail;
  };

  std::vector<Row> operators;
  // Each is a place in `operators`.
  std::optional<std::int64_t> first_wrong;
  std::optional<std::int64_t> first_nan;
  std::optional<std::int64_t> first_infinity;
  std::optional<std::int64_t> first_unmet;  ///< Its inputs meet the standard, and its output does not.
};

}  // namespace tileprobe
