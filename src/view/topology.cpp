#include "view/topology.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/error.h"
#include "formats/csv.h"

namespace tileprobe::view {
namespace {

std::int64_t whole_number_in(const formats::CsvRow& row, std::size_t column) {
  const std::string_view cell = row.cell(column);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), number);
  if (error != std::errc() || end != cell.data() + cell.size())
    refuse("line {}: cell {} is no whole number", row.line, column + 1);
  return number;
}

std::size_t column_named(const formats::CsvRow& row, std::string_view name) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  const auto is_it = [&](const std::string& cell) { return std::ranges::equal(cell, name, {}, lower, lower); };
  return std::ranges::find_if(row.cells, is_it) - row.cells.begin();
}

}  // namespace

Topology static_topology(const ir::JsonValue& tasks) {
  Topology topology;
  for (const ir::JsonValue& task : tasks.items()) {
    auto& successors = topology.successors[{0, task.at("taskId").integer()}];
    for (const ir::JsonValue& successor : task.at("successors").items()) successors.push_back(successor.integer());
  }
  return topology;
}

Topology dynamic_topology(std::string_view table) {
  const std::vector<formats::CsvRow> rows = formats::parse_csv(table, "seqNo");
  const auto header = std::ranges::find_if(rows, [](const formats::CsvRow& row) {
    return std::max({column_named(row, "seqNo"), column_named(row, "taskId"), column_named(row, "successors")}) <
           row.cells.size();
  });
  if (header == rows.end()) refuse("no line names the columns seqNo, taskId and successors");
  const std::size_t sequence = column_named(*header, "seqNo"), task = column_named(*header, "taskId");
  const std::size_t first_successor = column_named(*header, "successors");
  Topology topology{.has_sequences = true};
  for (const formats::CsvRow& row : std::span(header + 1, rows.end())) {
    auto& successors = topology.successors[{whole_number_in(row, sequence), whole_number_in(row, task)}];
    // As the last column, it runs on to the end of each row.
    const std::size_t end = first_successor + 1 == header->cells.size() ? row.cells.size() : first_successor + 1;
    for (std::size_t column = first_successor; column < std::min(end, row.cells.size()); ++column) {
      if (!row.cells[column].empty()) successors.push_back(whole_number_in(row, column));
    }
  }
  return topology;
}

}  // namespace tileprobe::view
