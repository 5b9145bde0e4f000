#include "dumps/pypto/verify_table.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "dumps/listing.h"
#include "dumps/pypto/task_files.h"
#include "formats/characters.h"
#include "formats/csv.h"
#include "formats/pypto/data.h"
#include "formats/wording.h"

namespace tileprobe::dumps {
namespace {

struct VerifyColumn {
  std::string VerifyRow::* cell;
  std::string_view header;
  std::string_view older_header;  ///< Up to release 0.2.0.
};

constexpr VerifyColumn kVerifyColumns[] = {
    {&VerifyRow::phase, "PHASE_NAME", "passName"},
    {&VerifyRow::path_hash, "PATH_FUNC:hash", "funcHash"},
    {&VerifyRow::loops, "LOOP_INFO", "loopInfo"},
    {&VerifyRow::raw_magic, ":rawmagic", "rawTensorMagic"},
    {&VerifyRow::raw_shape, ":rawshape", "outputRawShape"},
    {&VerifyRow::dtype, ":datatype", "outputDtype"},
    {&VerifyRow::format, ":format", "outputFormat"},
    {&VerifyRow::symbol, ":symbol", "outputSymbol"},
    {&VerifyRow::magic, ":magic", "tensorMagic"},
    {&VerifyRow::offset, ":offset", "tensorOffset"},
    {&VerifyRow::valid_shape, ":validshape", "outputValidShape"},
    {&VerifyRow::dynamic_shape, "EVAL:dynvalidshape", "outputDynValidShape"},
    {&VerifyRow::call_magic, "ROOT_CALL:opmagic", "callopMagic"},
    {&VerifyRow::call_raw_magic, "ROOT_CALL:rawmagic", "callopRawMagic"},
    {&VerifyRow::op_magic, ":opmagic", "opMagic"},
    {&VerifyRow::opcode, ":opcode", "opCode"},
    {&VerifyRow::op_offset, "OP_ATTR_SYM_OFFSET", "offset"},
    {&VerifyRow::atomic, "OP_ATTR_ATOMIC", "OP_ATTR_ATOMIC"},
    {&VerifyRow::role, "OP_IO_FLAG", "ioflag"},
    {&VerifyRow::file, "FILENAME", "outputTensor"},
    {&VerifyRow::input_files, "INPUT:FILENAMES", "inputTensors"},
    {&VerifyRow::input_shapes, "INPUT:validshape", "inputValidShape"},
};

auto cell_named(const formats::CsvRow& row, std::string_view name) {
  return std::ranges::find_if(row.cells, [&](const std::string& cell) { return formats::same_letters(cell, name); });
}

std::vector<VerifyRow> parse_verify_rows(std::string_view table_name, std::string_view content) {
  const bool is_older = content.substr(0, 4096).find("rootFuncID") != std::string_view::npos;
  const std::string_view landmark = is_older ? "outputDtype" : ":datatype";
  std::vector<formats::CsvRow> lines = formats::parse_csv(content, landmark);
  const auto header =
      std::ranges::find_if(lines, [&](auto& line) { return cell_named(line, landmark) != line.cells.end(); });
  if (header == lines.end()) refuse("it has no column {}", landmark);
  std::vector<VerifyRow> rows;
  for (const formats::CsvRow& line : std::span(header + 1, lines.end()))
    rows.push_back({.source = fmt::format("line {} of {}", line.line, formats::printable(table_name))});
  for (const VerifyColumn& column : kVerifyColumns) {
    const auto found = cell_named(*header, is_older ? column.older_header : column.header);
    if (found == header->cells.end() && (column.cell == &VerifyRow::file || column.cell == &VerifyRow::valid_shape))
      refuse("it has no column {}", is_older ? column.older_header : column.header);
    if (found == header->cells.end()) continue;
    auto line = header;
    for (VerifyRow& row : rows) row.*column.cell = (++line)->cell(found - header->cells.begin());
  }
  if (!rows.empty() && lines.back().cells.size() < header->cells.size() && !content.ends_with('\n'))
    refuse("it ends in the middle of line {}, so it is truncated", lines.back().line);
  return rows;
}

}  // namespace

VerifyTable::VerifyTable(const std::string& path, std::string_view content)
    : folder_(folder_of(path).empty() ? "./" : folder_of(path)), rows_(parse_verify_rows(file_name(path), content)) {
  std::vector<Skipped> unlisted;  // A file that is needed will be missed by name.
  data_files_ = list_files(folder_, unlisted);
  std::erase_if(data_files_, [](const std::string& file) { return !file.ends_with(".data"); });
  for (std::size_t i = 0; i < data_files_.size(); ++i) by_name_.emplace(file_name(data_files_[i]), i);
}

VerifyTable VerifyTable::find(const std::string& path) {
  std::vector<Skipped> unlisted;
  std::vector<std::string> tables = list_files(path, unlisted);
  std::erase_if(tables, [](const std::string& file) {
    return !formats::has_extension(file, ".csv") || !is_verify_table(file, map_file(file).view);
  });
  if (tables.empty()) {
    refuse("{} is not a verify folder: it has no {} (run with enable_pass_verify and pass_verify_save_tensor)",
           formats::printable(path), formats::kMetainfoFile);
  }
  if (tables.size() > 1) {
    refuse("{} holds several verify folders, so give one: {} or {}", formats::printable(path),
           formats::printable(folder_of(tables[0])), formats::printable(folder_of(tables[1])));
  }
  try {
    return {tables[0], map_file(tables[0]).view};
  } catch (const InputError& cause) {
    refuse("{}", Skipped::from(tables[0], cause.what()).sentence());
  }
}

std::string VerifyTable::path_of(const std::string& phase, const std::string& file) const {
  const std::string name(file_name(file));
  std::string usual = fmt::format("{}{}/{}", folder_, phase == ".." ? "" : file_name(phase), name);
  const auto [first, last] = by_name_.equal_range(name);
  // Older releases name a phase's folder otherwise.
  return first != last && std::next(first) == last ? data_files_[first->second] : usual;
}

Tensor load_data(const std::string& path, const formats::Description& description) {
  try {
    return formats::read_described(map_file(path), description, {});
  } catch (const InputError& cause) {
    refuse("{}", Skipped::from(path, cause.what()).sentence());
  }
}

std::optional<std::int64_t> whole_number(std::string_view cell) {
  std::int64_t number = 0;
  if (cell.ends_with(".0")) cell.remove_suffix(2);
  const auto parsed = std::from_chars(cell.begin(), cell.end(), number);
  return parsed.ec == std::errc() && parsed.ptr == cell.end() ? std::optional(number) : std::nullopt;
}

}  // namespace tileprobe::dumps
