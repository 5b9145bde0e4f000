#pragma once

#include <memory>
#include <span>

#include "graphs/model/folder.h"
#include "graphs/model/model.h"

namespace tileprobe::graphs::reading {

/// A function, and the file that it stands in.
struct Sheet {
  std::filesystem::path path;
  std::shared_ptr<const model::File> file;

  [[nodiscard]] const model::Function& function() const { return file->functions.front(); }
  /// The `.tifwkgr` file beside it. Empty if there is none.
  [[nodiscard]] std::string text_form() const;
};

/// One body at one moment: its graph, or its ROOT with the LEAFs. The bodies of our own files run together, as one.
struct BodyDump {
  std::vector<Sheet> tops;              ///< One for each body, in the order of the text.
  std::map<std::string, Sheet> leaves;  ///< By hash.
  /// By name, each LEAF as it last was before its valid shapes became symbols, whose table the files lack.
  std::map<std::string, Sheet> earlier_leaves;

  [[nodiscard]] const Sheet& top() const { return tops.front(); }
  [[nodiscard]] bool is_own() const { return top().file->is_own; }
  [[nodiscard]] bool has_same_files(const BodyDump& other) const;
};

/// Reads the dumps of one body, in the order of the passes. Most files repeat an earlier one, and are parsed once.
class DumpReader {
 public:
  /// Refuses a file that is missing or unreadable. `all_leaves` are those of every body at that moment.
  BodyDump read(const model::DumpFiles& files, std::span<const std::filesystem::path> all_leaves);

 private:
  Sheet sheet(const std::filesystem::path& path);

  // By the hashes of the JSON and of its text form, which has attributes that the JSON lacks.
  std::map<std::pair<std::size_t, std::size_t>, std::shared_ptr<const model::File>> files_;
  std::map<std::string, Sheet> earlier_leaves_;
};

/// For `sym_181_dim_0`, the tensor and the axis.
std::optional<std::pair<model::Magic, std::size_t>> parse_valid_symbol(const std::string& symbol);

}  // namespace tileprobe::graphs::reading
