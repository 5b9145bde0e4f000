#include "graphs/model/folder.h"

#include <algorithm>
#include <charconv>

#include "formats/characters.h"

namespace tileprobe::graphs::model {
namespace {

namespace fs = std::filesystem;

/// output/output_*/computation_graph/Strategy_*/Pass_*
constexpr int kDeepestPass = 5;

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (!entry->path().filename().native().starts_with('.')) entries.push_back(entry->path());
  }
  std::ranges::sort(entries);
  return entries;
}

bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

/// "Pass_04_", given "Pass_".
std::optional<int> take_numbered(std::string_view& text, std::string_view word) {
  std::string_view rest = text;
  if (!take(rest, word)) return std::nullopt;
  int number = 0;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number);
  rest = {end, rest.end()};
  if (error != std::errc() || !take(rest, "_")) return std::nullopt;
  text = rest;
  return number;
}

void add_file(const fs::path& path, PassFolder& pass) {
  const std::string stem = path.stem();
  std::string_view body = stem;
  const bool is_before = take_numbered(body, "Before_").has_value();
  if (!formats::has_extension(path.native(), ".json") || (!is_before && !take_numbered(body, "After_")) ||
      !take(body, pass.name + '_'))
    return;
  constexpr std::string_view kRoot = "_ROOT";
  const std::size_t leaf = body.rfind("_LEAF_program_id_");
  const bool is_root = body.ends_with(kRoot);
  PassFolder::Sides& sides = pass.bodies[std::string(body.substr(0, is_root ? body.size() - kRoot.size() : leaf))];
  DumpFiles& files = is_before ? sides.before : sides.after;
  (is_root ? files.root : leaf != body.npos ? files.leaves.emplace_back() : files.plain) = path;
}

fs::path kernel_of(const fs::path& pass) {
  fs::path folder = pass.parent_path();
  if (folder.filename().native().starts_with("Strategy_")) folder = folder.parent_path();
  return folder.filename() == "computation_graph" ? folder.parent_path() : folder;
}

void find_passes(const fs::path& folder, int depth, std::map<fs::path, std::vector<PassFolder>>& found) {
  const std::string name = folder.filename();
  std::string_view rest = name;
  if (const auto number = take_numbered(rest, "Pass_")) {
    PassFolder pass{folder, *number, std::string(rest)};
    for (const fs::path& path : entries_of(folder)) add_file(path, pass);
    if (!pass.bodies.empty()) found[kernel_of(folder)].push_back(std::move(pass));
  } else if (depth < kDeepestPass) {
    for (const fs::path& path : entries_of(folder)) find_passes(path, depth + 1, found);
  }
}

/// Release 0.2.0 puts the passes of all strategies in one folder, so the one that ends the work is a second pass 0.
auto place_of(const PassFolder& pass) {
  const bool starts_lowered =
      std::ranges::any_of(pass.bodies, [](const auto& body) { return !body.second.before.root.empty(); });
  return std::tuple(starts_lowered && pass.number == 0, pass.path.parent_path(), pass.number);
}

}  // namespace

std::vector<KernelFolder> find_kernel_folders(const fs::path& folder) {
  fs::path start = folder.lexically_normal();
  if (!start.has_filename()) start = start.parent_path();
  if (std::error_code error; start.filename() == "." || start.filename() == "..") start = fs::canonical(start, error);
  std::map<fs::path, std::vector<PassFolder>> found;
  find_passes(start, 0, found);
  std::vector<KernelFolder> kernels;
  for (auto& [path, passes] : found) {
    std::ranges::stable_sort(passes, {}, place_of);
    KernelFolder& kernel = kernels.emplace_back(path, std::nullopt, std::move(passes));
    if (std::error_code error; fs::exists(path / "program.json", error)) kernel.program = path / "program.json";
  }
  return kernels;
}

}  // namespace tileprobe::graphs::model
