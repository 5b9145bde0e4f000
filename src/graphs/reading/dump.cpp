#include "graphs/reading/dump.h"

#include <algorithm>
#include <charconv>

#include "base/file.h"
#include "formats/wording.h"

namespace tileprobe::graphs::reading {
namespace {

bool has_valid_symbols(const model::Function& leaf) {
  return std::ranges::any_of(leaf.tensors, [](const auto& entry) {
    return std::ranges::any_of(entry.second.valid,
                               [](const model::Expression& each) { return parse_valid_symbol(each.name).has_value(); });
  });
}

}  // namespace

std::optional<std::pair<model::Magic, std::size_t>> parse_valid_symbol(const std::string& symbol) {
  constexpr std::string_view kStart = "sym_", kMiddle = "_dim_";
  const std::size_t middle = symbol.find(kMiddle);
  if (!symbol.starts_with(kStart) || middle == symbol.npos) return std::nullopt;
  std::pair<model::Magic, std::size_t> named;
  const char *text = symbol.data(), *end = text + symbol.size();
  if (std::from_chars(text + kStart.size(), end, named.first).ptr != text + middle ||
      std::from_chars(text + middle + kMiddle.size(), end, named.second).ptr != end)
    return std::nullopt;
  return named;
}

bool BodyDump::has_same_files(const BodyDump& other) const {
  const auto file_of = [](const auto& entry) { return entry.second.file; };
  return top.file == other.top.file && std::ranges::equal(leaves, other.leaves, {}, file_of, file_of);
}

Sheet DumpReader::sheet(const std::filesystem::path& path) {
  const Bytes bytes = map_file(path);
  auto& file = files_[{bytes.view.size(), std::hash<std::string_view>()(bytes.view)}];
  if (!file) file = std::make_shared<model::File>(model::read_graph_file(path));
  if (file->functions.size() > 1)
    refuse("{} has {} functions, and the dump of a pass has one", formats::printable(path.native()),
           file->functions.size());
  return {path, file};
}

BodyDump DumpReader::read(const model::DumpFiles& files) {
  if (files.root.empty() && !files.leaves.empty())
    refuse("the ROOT file beside {} is missing", formats::printable(files.leaves.front().native()));
  BodyDump dump{.top = sheet(files.root.empty() ? files.plain : files.root)};
  for (const std::filesystem::path& path : files.leaves) {
    const Sheet leaf = sheet(path);
    dump.leaves[leaf.function().hash] = leaf;
    if (!has_valid_symbols(leaf.function())) earlier_leaves_[leaf.function().name] = leaf;
  }
  dump.earlier_leaves = earlier_leaves_;
  return dump;
}

}  // namespace tileprobe::graphs::reading
