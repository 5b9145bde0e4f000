#include "toolchain/source_files.h"

#include <algorithm>
#include <cstdlib>

#include "base/file.h"
#include "toolchain/lexer.h"
#include "trace/user_code.h"

namespace tileprobe {
namespace {

std::string line_markers_of(std::string_view text) {
  std::string markers;
  for (std::size_t at = 0; (at = text.find("\n# ", at)) != text.npos; ++at)
    markers += text.substr(at, text.find('\n', at + 1) - at);
  return markers + '\n';
}

std::string without_root(const char* variable, std::string text) {
  const char* root = std::getenv(variable);
  return root == nullptr || *root == '\0' ? std::move(text) : replaced(text, root, "");
}

}  // namespace

void SourceFiles::add(const std::filesystem::path& source, const std::vector<std::filesystem::path>& searched,
                      std::string_view preprocessed, std::string_view own_headers) {
  sources.push_back(outside_mirror(full_path(source)));
  texts.emplace(sources.back(), read_file(source));
  const std::string markers = line_markers_of(preprocessed);
  const Tokens tokens(markers);
  for (const std::string& file : tokens.files()) {
    std::error_code error;
    const std::string path = outside_mirror(tidy_path(file));
    if (!texts.contains(path) && is_users_file(path, own_headers) && std::filesystem::is_regular_file(file, error))
      texts.emplace(path, read_file(file));
  }
  for (const std::filesystem::path& folder : searched) {
    const std::string start = std::filesystem::path(full_path(folder)) / "";
    const bool is_used = std::ranges::any_of(tokens.files(), [&](const std::string& file) {
      return file.starts_with(start) && texts.contains(outside_mirror(tidy_path(file)));
    });
    if (is_used && std::ranges::count(include_dirs, outside_mirror(start)) == 0)
      include_dirs.push_back(outside_mirror(start));
  }
}

std::string full_path(const std::filesystem::path& path) { return tidy_path(std::filesystem::absolute(path).string()); }

std::string replaced(std::string_view text, std::string_view part, std::string_view by) {
  std::string kept;
  for (std::size_t at = 0; (at = text.find(part)) != text.npos; text.remove_prefix(at + part.size()))
    kept.append(text.substr(0, at)).append(by);
  return kept.append(text);
}

std::string outside_mirror(std::string text) {
  return without_root("TILEPROBE_GENERATED", without_root("TILEPROBE_MIRROR", std::move(text)));
}

}  // namespace tileprobe
