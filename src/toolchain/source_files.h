#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tileprobe {

/// The user's part of a build, as the compiler found it: all that it takes to build the same code elsewhere.
struct SourceFiles {
  std::vector<std::string> sources;
  std::vector<std::string> include_dirs;  ///< Those in which a header was found.
  std::vector<std::string> defines;
  std::map<std::string, std::string> texts;  ///< Of the sources and their headers, by absolute path.

  /// Adds a source, and the files that its preprocessed text came from.
  void add(const std::filesystem::path& source, const std::vector<std::filesystem::path>& searched,
           std::string_view preprocessed, std::string_view own_headers);
};

std::string replaced(std::string_view text, std::string_view part, std::string_view by);

std::string full_path(const std::filesystem::path& path);

/// A trial runs in a scratch image of the file system. Without its root in the text, the cache serves every trial, and
/// sites name the user's own files. The same goes for the scratch folder that holds generated sources.
std::string outside_mirror(std::string text);

}  // namespace tileprobe
