#include "graphs/outline.h"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

namespace tileprobe::graphs {
namespace {

/// Two such names, with all that surrounds them, fit in a file's name.
constexpr std::size_t kLongestPlainName = 64;

std::string path_name(const std::string& loop, std::size_t path) {
  return fmt::format("{}_Unroll1_PATH{}", loop, path);
}

}  // namespace

std::string plain_name(std::string_view text) {
  std::string plain(text.substr(0, kLongestPlainName));
  std::ranges::replace_if(plain, [](unsigned char letter) { return letter >= 0x80 || std::isalnum(letter) == 0; }, '_');
  return plain;
}

const Identity& Names::identify(const std::string& key, std::string rawname, int parent) {
  return known_.try_emplace(key, Identity{std::move(rawname), static_cast<int>(known_.size()) + 1, parent})
      .first->second;
}

Identity Names::root_of(const Identity& body) {
  return identify(fmt::format("root of {}", body.magic), body.rawname + "_root", body.magic);
}

Identity Names::leaf(std::int64_t id, const ir::Graph& graph) {
  return identify(fmt::format("leaf {}", id), fmt::format("TENSOR_{}_leaf{}", plain_name(graph.name), id), 0);
}

Part Names::outline(const ir::Graph& graph) {
  Part entry{.identity = identify("entry", "TENSOR_" + plain_name(graph.name), 0)};
  entry.parts = parts_of(graph.body, entry.identity, path_name(entry.identity.rawname, 0), 0);
  return entry;
}

Part Names::loop_of(const ir::Node& node, const std::string& key, int parent, int depth) {
  const auto* given = std::get_if<std::string>(node.attributes.find("name"));
  const std::string word =
      given != nullptr ? plain_name(*given) : fmt::format("{}_{}", node.is("if") ? "if" : "loop", depth);
  Part loop{Part::Kind::loop, identify(key, "TENSOR_" + word, parent), &node};
  for (std::size_t i = 0; i < node.blocks.size(); ++i) {
    const std::string stem = path_name(loop.identity.rawname, i);
    const Identity path = identify(fmt::format("path {} of {}", i, key), stem, loop.identity.magic);
    loop.parts.push_back({Part::Kind::path, path, &node, {}, parts_of(node.blocks[i], path, stem, depth + 1)});
  }
  return loop;
}

std::vector<Part> Names::parts_of(const ir::Block& block, const Identity& parent, const std::string& stem, int depth) {
  std::vector<Part> parts;
  std::unordered_map<Site, int> met;
  int bodies = 0;
  std::string key = fmt::format("start of {}", parent.magic);
  for (auto first = std::ranges::find_if(block, [](const ir::Node& node) { return !node.is("function"); });; ++first) {
    const auto last = std::find_if(first, block.end(), is_between_bodies);
    const Identity body = identify("body at " + key, fmt::format("{}_hiddenfunc{}", stem, bodies++), parent.magic);
    parts.push_back({Part::Kind::body, body, nullptr, {first, last}});
    if (last == block.end()) return parts;
    key = fmt::format("{} at site {} in {}", met[last->site]++, last->site, parent.magic);
    if (!last->is("function")) parts.push_back(loop_of(*last, key, parent.magic, depth));
    first = last;
  }
}

std::vector<const Part*> bodies_of(const Part& part) {
  if (part.kind == Part::Kind::body) return {&part};
  std::vector<const Part*> bodies;
  for (const Part& inner : part.parts) std::ranges::copy(bodies_of(inner), std::back_inserter(bodies));
  return bodies;
}

}  // namespace tileprobe::graphs
