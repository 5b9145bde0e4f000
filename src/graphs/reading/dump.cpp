#include "graphs/reading/dump.h"

#include <algorithm>
#include <charconv>

#include "base/file.h"
#include "formats/json_limits.h"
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
  return std::ranges::equal(tops, other.tops, {}, &Sheet::file, &Sheet::file) &&
         std::ranges::equal(leaves, other.leaves, {}, file_of, file_of);
}

std::string Sheet::text_form() const {
  const std::filesystem::path beside = std::filesystem::path(path).replace_extension(".tifwkgr");
  formats::require_json_size(beside);
  std::error_code error;
  return std::filesystem::is_regular_file(beside, error) ? read_file(beside) : "";
}

Sheet DumpReader::sheet(const std::filesystem::path& path) {
  formats::require_json_size(path);
  const std::hash<std::string_view> hash;
  auto& file = files_[{hash(map_file(path).view), hash(Sheet{path}.text_form())}];
  if (!file) file = std::make_shared<model::File>(model::read_graph_file(path));
  if (file->functions.size() > 1)
    refuse("{} has {} functions, and the dump of a pass has one", formats::printable(path.native()),
           file->functions.size());
  return {path, file};
}

BodyDump DumpReader::read(const model::DumpFiles& files, std::span<const std::filesystem::path> all_leaves) {
  if (files.root.empty() && !files.leaves.empty())
    refuse("the ROOT file beside {} is missing", formats::printable(files.leaves.front().native()));
  BodyDump dump{.tops = {sheet(files.root.empty() ? files.plain : files.root)}};
  if (files.root.empty() && dump.top().function().root)
    refuse("the ROOT file beside {} is missing", formats::printable(files.plain.native()));
  const auto add_leaf = [&](const std::filesystem::path& path) {
    const Sheet leaf = sheet(path);
    dump.leaves[leaf.function().hash] = leaf;
    if (!has_valid_symbols(leaf.function())) earlier_leaves_[leaf.function().name] = leaf;
  };
  std::ranges::for_each(files.leaves, add_leaf);
  for (const model::Operation& operation : dump.top().function().operations) {
    if (!operation.call || dump.leaves.contains(operation.call->callee) || dump.is_own()) continue;
    const std::string ending = fmt::format("_{}.json", operation.call->callee);
    const auto shared =
        std::ranges::find_if(all_leaves, [&](const auto& path) { return path.native().ends_with(ending); });
    if (shared != all_leaves.end()) add_leaf(*shared);
  }
  dump.earlier_leaves = earlier_leaves_;
  return dump;
}

}  // namespace tileprobe::graphs::reading
