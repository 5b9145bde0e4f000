#pragma once

// A graph as the tree of functions that PyPTO's files know.

#include <unordered_map>

#include "graphs/function_json.h"

namespace tileprobe::graphs {

/// The entry and each path call their bodies and loops in order. A loop calls its one path. An `if` is a loop of one
/// trip with two paths.
struct Part {
  enum class Kind : std::uint8_t { entry, loop, path, body };

  Kind kind = Kind::entry;
  Identity identity;
  const ir::Node* node = nullptr;   ///< Of a loop or a path: the `loop` or the `if`.
  std::span<const ir::Node> nodes;  ///< Of a body. It may have none.
  std::vector<Part> parts;
};

/// Gives a function the same name in each graph of a pipeline. It goes by the sites of the loops and branches, so that
/// a pass that removes one renames no other.
class Names {
 public:
  Part outline(const ir::Graph& graph);
  Identity root_of(const Identity& body);
  Identity leaf(std::int64_t id, const ir::Graph& graph);

 private:
  const Identity& identify(const std::string& key, std::string rawname, int parent);
  std::vector<Part> parts_of(const ir::Block& block, const Identity& parent, const std::string& stem, int depth);
  Part loop_of(const ir::Node& node, const std::string& key, int parent, int depth);

  std::unordered_map<std::string, Identity> known_;
};

/// In the order of the text.
std::vector<const Part*> bodies_of(const Part& part);

/// The user's text as a part of a file's name: letters, digits and `_`.
std::string plain_name(std::string_view text);

}  // namespace tileprobe::graphs
