#include "formats/pypto/description.h"

#include <filesystem>
#include <mutex>
#include <unordered_map>

#include "base/file.h"
#include "formats/characters.h"
#include "formats/csv.h"
#include "formats/pypto/dtypes.h"
#include "formats/wording.h"

namespace tileprobe::formats {
namespace {

namespace fs = std::filesystem;

/// A larger file of the same name is a table of numbers.
constexpr std::uintmax_t kLargestSidecar = 1 << 16;

/// A table of a verify folder, and the headers of the columns that describe its files.
struct FolderTable {
  std::string_view file;
  std::string_view data_files[2];
  std::string_view dtype;
  std::string_view shape;
  std::string_view whole_shape;
};

constexpr FolderTable kFolderTables[] = {
    {kMetainfoFile, {"FILENAME"}, ":datatype", ":validshape", ":rawshape"},
    {kResultsFile, {"A>FILENAME", "B>FILENAME"}, ":datatype", ":validshape", ":rawshape"},
    {"verify_result_metadata.csv", {"outputTensor"}, "outputDtype", "outputValidShape", "outputRawShape"},  // 0.2.0
    {"verify_result_brief.csv", {"outputTensor", "goldenTensor"}, "outputDtype", "outputValidShape", "outputRawShape"},
    {"verify_result.csv", {"outputTensor"}, "outputDtype", "outputValidShape", "outputRawShape"},  // 0.1.1
};

using Descriptions = std::unordered_map<std::string, Description>;

bool is_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

/// Past the row's end if no cell has this text.
std::size_t column_of(const CsvRow& row, std::string_view text) {
  const auto found = std::ranges::find_if(row.cells, [&](const std::string& cell) { return same_letters(cell, text); });
  return found == row.cells.end() || text.empty() ? SIZE_MAX : found - row.cells.begin();
}

/// What follows a key. A shape whose commas have no quotes takes several cells.
std::optional<std::string> value_after(const std::vector<CsvRow>& rows, std::string_view key, const fs::path& path) {
  std::optional<std::string> found;
  for (const CsvRow& row : rows) {
    const std::size_t column = column_of(row, key);
    if (column == SIZE_MAX) continue;
    std::string value(row.cell(column + 1));
    const auto goes_on = [&](std::string_view cell) { return key == "shape" && !cell.empty() && is_digit(cell[0]); };
    for (std::size_t i = column + 2; goes_on(row.cell(i)); ++i) value.append(",") += row.cell(i);
    if (found && found != value)
      refuse("line {} of {} gives a second {}", row.line, printable(path.filename().native()), key);
    found = value;
  }
  return found;
}

std::optional<Description> read_sidecar(const fs::path& path) {
  std::error_code error;
  if (!is_file(path) || fs::file_size(path, error) > kLargestSidecar) return std::nullopt;
  const std::string content = read_file(path);
  std::vector<CsvRow> rows = parse_csv(content, "dtype");
  const auto is_turned = [](const CsvRow& header) { return column_of(header, "value") == 0; };
  if (std::vector<CsvRow> turned = parse_csv(content, "value"); !turned.empty() && is_turned(turned.front())) {
    rows = std::move(turned);
    for (CsvRow& row : rows) std::ranges::reverse(row.cells);
  }
  const auto dtype = value_after(rows, "dtype", path);
  const auto shape = value_after(rows, "shape", path);
  const auto count = value_after(rows, "element_count", path);
  if (!dtype && !count) return std::nullopt;
  return Description{printable(path.filename().native()), dtype.value_or(""), shape, "", count.value_or("")};
}

Descriptions read_table(const fs::path& path, const FolderTable& table) {
  const std::vector<CsvRow> rows = parse_csv(map_file(path).view, table.dtype);
  const auto header =
      std::ranges::find_if(rows, [&](const CsvRow& row) { return column_of(row, table.shape) != SIZE_MAX; });
  Descriptions all;
  if (header == rows.end()) return all;
  const std::size_t dtype = column_of(*header, table.dtype);
  const std::size_t shape = column_of(*header, table.shape);
  const std::size_t whole_shape = column_of(*header, table.whole_shape);
  for (const std::string_view files : table.data_files) {
    const std::size_t file = column_of(*header, files);
    for (const CsvRow& row : std::span(header + 1, rows.end())) {
      if (row.cell(file).empty() || row.cell(dtype).empty()) continue;
      all.try_emplace(fs::path(row.cell(file)).filename(),
                      Description{fmt::format("line {} of {}", row.line, table.file), std::string(row.cell(dtype)),
                                  std::string(row.cell(shape)), std::string(row.cell(whole_shape))});
    }
  }
  return all;
}

/// A folder's files are asked for one after another, so the last few tables are kept while they do not change.
std::optional<Description> look_up(const fs::path& path, const FolderTable& table, const std::string& data_file) {
  constexpr std::size_t kMostKept = 8;
  using Version = std::pair<fs::file_time_type, std::uintmax_t>;
  static std::mutex mutex;
  static std::unordered_map<std::string, std::pair<Version, Descriptions>> kept;

  std::error_code error;
  const Version version(fs::last_write_time(path, error), fs::file_size(path, error));
  const std::lock_guard lock(mutex);
  if (!kept.contains(path) || kept[path].first != version) {
    if (kept.size() >= kMostKept) kept.clear();
    kept[path] = {version, read_table(path, table)};
  }
  const Descriptions& all = kept[path].second;
  const auto found = all.find(data_file);
  return found != all.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace

std::optional<Description> find_description(const std::string& data_path) {
  std::error_code error;
  const fs::path path = fs::absolute(data_path, error).lexically_normal();
  if (!same_letters(path.extension().native(), ".data")) return std::nullopt;
  for (const char* extension : {".csv", ".CSV"}) {
    if (auto found = read_sidecar(fs::path(path).replace_extension(extension))) return found;
  }
  for (const fs::path& folder : {path.parent_path().parent_path(), path.parent_path()}) {
    for (const FolderTable& table : kFolderTables) {
      if (!is_file(folder / table.file)) continue;
      if (auto found = look_up(folder / table.file, table, path.filename())) return found;
    }
  }
  return std::nullopt;
}

bool is_description(const std::string& path) {
  const fs::path file(path);
  if (std::ranges::count(kFolderTables, file.filename().native(), &FolderTable::file) > 0) return true;
  try {
    return same_letters(file.extension().native(), ".csv") && is_file(fs::path(file).replace_extension(".data")) &&
           read_sidecar(file);
  } catch (const InputError&) {
    return true;  // Reading its .data file will say what is wrong.
  }
}

std::string describe(const Tensor& tensor) {
  return fmt::format("key,value\ndtype,{}\nshape,{}\nelement_count,{}\n", pypto_code(tensor.dtype),
                     joined(tensor.shape, 'x'), tensor.count());
}

std::string repeated_name(std::string_view stem, int earlier) {
  return earlier == 0 ? std::string(stem) : fmt::format("{}_0{:03}", stem, earlier);
}

std::string joined(const Shape& shape, char separator) {
  std::string text;
  for (const std::int64_t extent : shape) text.append(text.empty() ? 0 : 1, separator) += std::to_string(extent);
  return text;
}

}  // namespace tileprobe::formats
