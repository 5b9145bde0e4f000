#include "cause/logic/loops.h"

#include <fstream>

namespace tileprobe::cause::logic {

std::optional<Location> loop_around(const Program& program, const Event& event) {
  for (const Location& location : program.tape.sites.lines(event.place.site)) {
    std::ifstream file(location.file);
    std::vector<std::string> lines;
    for (std::string line; std::ssize(lines) < location.line && std::getline(file, line);) lines.push_back(line);
    if (std::ssize(lines) < location.line) continue;
    std::size_t depth = std::string::npos;
    for (int number = location.line; number > 0 && depth > 0; --number) {
      const std::size_t indent = lines[number - 1].find_first_not_of(" \t");
      if (indent >= depth) continue;
      const std::string_view text = std::string_view(lines[number - 1]).substr(indent);
      if (text.starts_with('#') || text.starts_with("//") || text.starts_with('{')) continue;
      if (text.starts_with("for ") || text.starts_with("for(") || text.starts_with("while "))
        return Location{location.file, number};
      if (text.starts_with("def ")) break;
      depth = indent;
    }
  }
  return std::nullopt;
}

}  // namespace tileprobe::cause::logic
