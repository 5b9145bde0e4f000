#pragma once

// The table in which a verify folder lists the output of each operation, in the columns of any release.

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/pypto/description.h"

namespace tileprobe::dumps {

/// The cells as they are written.
struct VerifyRow {
  std::string source;  ///< "line 7 of verify_graph_data_metainfo.csv"
  std::string phase, path_hash, loops;
  std::string raw_magic, raw_shape, dtype, format, symbol, magic, offset, valid_shape, dynamic_shape;
  std::string call_magic, call_raw_magic;
  std::string op_magic, opcode, op_offset, atomic, role;
  std::string file, input_files, input_shapes;

  [[nodiscard]] formats::Description description() const { return {source, dtype, valid_shape, raw_shape}; }
};

class VerifyTable {
 public:
  VerifyTable(const std::string& path, std::string_view content);

  /// From the table, its folder, or a folder above that which holds no other. Refuses anything else.
  static VerifyTable find(const std::string& path);

  [[nodiscard]] const std::vector<VerifyRow>& rows() const { return rows_; }
  [[nodiscard]] const std::vector<std::string>& data_files() const { return data_files_; }

  /// Where the file of a cell is, or should be. That is never outside the folder.
  [[nodiscard]] std::string path_of(const std::string& phase, const std::string& file) const;

 private:
  std::string folder_;
  std::vector<VerifyRow> rows_;
  std::vector<std::string> data_files_;
  std::unordered_multimap<std::string, std::size_t> by_name_;
};

/// The tensor of a .data file. Refuses with a whole sentence.
Tensor load_data(const std::string& path, const formats::Description& description);

/// Of a cell such as "12", or "12.0" as a spreadsheet leaves it.
std::optional<std::int64_t> whole_number(std::string_view cell);

}  // namespace tileprobe::dumps
