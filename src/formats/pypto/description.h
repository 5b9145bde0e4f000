#pragma once

// PyPTO's .data files are bare elements. Their types and shapes are in a CSV file nearby.

#include <optional>
#include <string>
#include <string_view>

#include "tensor/tensor.h"

namespace tileprobe::formats {

inline constexpr std::string_view kMetainfoFile = "verify_graph_data_metainfo.csv";
inline constexpr std::string_view kResultsFile = "verify_graph_result_brief.csv";

/// The cells as they are written: only those that the user's flags leave open need make sense.
struct Description {
  std::string source;  ///< "t.csv"
  std::string dtype;
  std::optional<std::string> shape;  ///< Of the valid box; empty for a scalar.
  std::string whole_shape;           ///< Of the tensor that the box is a part of; may be empty.
  std::string element_count;         ///< Of the file; may be empty.
};

/// From the .csv of the same name, or else from the tables of the verify folder that holds the file.
std::optional<Description> find_description(const std::string& data_path);

/// Whether this is a .csv that describes .data files, and so holds no tensor itself.
bool is_description(const std::string& path);

/// The .csv that goes beside a tensor's .data file.
std::string describe(const Tensor& tensor);

/// The name of a tensor that has been saved `earlier` times before: "t", "t_0001". No `$name` gives such digits.
std::string repeated_name(std::string_view stem, int earlier);

/// "4x64"
std::string joined(const Shape& shape, char separator);

}  // namespace tileprobe::formats
