#include "bundle/bundle.h"

#include "toolchain/cache.h"

namespace tileprobe::bundle {

Bytes owning(std::string text) {
  const auto owner = std::make_shared<const std::string>(std::move(text));
  return {*owner, owner};
}

std::string hash_of(const std::byte* data, std::size_t bytes) {
  return Digest().add({reinterpret_cast<const char*>(data), bytes}).hex();
}

Bundle with_files_renamed(Bundle bundle, const std::function<std::string(const std::string&)>& rename) {
  const auto change = [&](std::string& file) {
    if (!is_no_file(file)) file = rename(file);
  };
  if (bundle.location) change(bundle.location->file);
  for (Golden& golden : bundle.goldens) {
    if (golden.location) change(golden.location->file);
  }
  std::ranges::for_each(bundle.native.sources, change);
  std::ranges::for_each(bundle.native.include_dirs, change);
  std::map<std::string, std::string> files;
  for (auto& [file, text] : bundle.files) files[rename(file)] = std::move(text);
  bundle.files = std::move(files);
  if (!bundle.graph) return bundle;

  ir::Graph graph = *bundle.graph;
  graph.sites = {};
  std::vector<Site> renumbered{kNoSite};
  for (Site site = kNoSite + 1; site < bundle.graph->sites.size(); ++site) {
    std::vector<Location> lines = bundle.graph->sites.lines(site);
    for (Location& line : lines) change(line.file);
    renumbered.push_back(graph.sites.intern(std::move(lines), bundle.graph->sites.call(site)));
  }
  graph.site = renumbered[graph.site];
  ir::walk(graph.body, [&](ir::Node& node) { node.site = renumbered[node.site]; });
  bundle.graph = std::make_shared<const ir::Graph>(std::move(graph));
  return bundle;
}

std::vector<Location> lines_of(const Bundle& bundle) {
  std::vector<Location> lines;
  if (bundle.location) lines.push_back(*bundle.location);
  for (const Golden& golden : bundle.goldens) {
    if (golden.location) lines.push_back(*golden.location);
  }
  for (Site site = kNoSite + 1; bundle.graph && site < bundle.graph->sites.size(); ++site)
    std::ranges::copy(bundle.graph->sites.lines(site), std::back_inserter(lines));
  std::erase_if(lines, [](const Location& line) { return is_no_file(line.file); });
  return lines;
}

}  // namespace tileprobe::bundle
