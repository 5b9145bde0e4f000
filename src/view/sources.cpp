#include "view/sources.h"

#include <filesystem>

#include "base/source.h"

namespace tileprobe::view {
namespace {

constexpr int kLinesAround = 40;
constexpr std::size_t kWidestLine = 400;

std::string source_text(const std::string& file, const std::vector<std::string>& folders) {
  for (const std::string& folder : folders) {
    if (std::string text = source_of(std::filesystem::path(folder) / file); !text.empty()) return text;
  }
  return {};
}

}  // namespace

void Sources::want(const std::string& file, int line, int lines_around) {
  for (int distance = -lines_around; distance <= lines_around; ++distance)
    wanted_[file].insert(std::int64_t{line} + distance);
}

void Sources::want_all_in(const Json& report) {
  if (report.contains("file") && report["file"].is_string() && report.contains("line") && report["line"].is_number())
    want(report["file"].get<std::string>(), report["line"].get<int>(), kLinesAround);
  if (!report.is_structured()) return;
  for (const Json& part : report) want_all_in(part);
}

Json Sources::quote() const {
  Json files = Json::object();
  for (const auto& [file, lines] : wanted_) {
    const std::string text = source_text(file, folders);
    std::string_view rest = text;
    if (rest.starts_with("\uFEFF")) rest.remove_prefix(3);
    const std::string converted = to_utf8(rest);
    rest = converted;
    for (std::int64_t number = 1; !rest.empty() && number <= *lines.rbegin(); ++number) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
      if (!lines.contains(number)) continue;
      const std::string code = readable(line.substr(0, line.find_last_not_of(" \t\r") + 1));
      const std::string_view shown = clip(code, kWidestLine);
      files[file][std::to_string(number)] = shown.size() == code.size() ? code : std::string(shown) + "...";
    }
  }
  return files;
}

}  // namespace tileprobe::view
