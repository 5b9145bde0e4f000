#include "dumps/output.h"

#include <unistd.h>

#include <climits>
#include <filesystem>

#include "base/error.h"
#include "formats/csv.h"
#include "formats/wording.h"

namespace tileprobe::dumps {

void make_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (!error && ::access(path.c_str(), W_OK | X_OK) != 0) error.assign(errno, std::generic_category());
  if (error) refuse("cannot write to the folder {}: {}", formats::printable(path), error.message());
}

std::string short_name(const std::string& name, std::string_view suffix) {
  return name.size() < NAME_MAX ? name : fmt::format("{}{}", std::hash<std::string>()(name), suffix);
}

void add_mapping(std::string& table, const std::string& hashed, const std::string& name) {
  const std::string line = formats::csv_line(std::array{hashed, formats::inert_cell(name)});
  if (table.find(line) == std::string::npos) table += line;
}

}  // namespace tileprobe::dumps
