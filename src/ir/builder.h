#pragma once

#include <deque>

#include "ir/graph.h"

namespace tileprobe::ir {

/// Builds a graph in any order: every block stays open until `finish`.
class Builder {
 public:
  using BlockId = std::size_t;
  static constexpr BlockId kBody = 0;
  /// More nodes than this are refused.
  static constexpr std::size_t kMaxNodes = 2'000'000;

  struct Added {
    std::vector<Value> results;
    std::vector<BlockId> blocks;
  };

  explicit Builder(std::string name);

  /// The values and sites so far; the body comes only with `finish`.
  Graph& graph() { return graph_; }

  Value parameter(Type type, std::string name);

  /// Appends a node. Refuses what its operation refuses.
  Added add(BlockId block, std::string_view operation, std::vector<Value> operands, Attributes attributes, Site site);

  /// Keeps a place at the present end of a block, for nodes that turn out to be needed there.
  BlockId reserve(BlockId block);

  Graph finish();

 private:
  struct Item {
    Node node;  // Has no operation where the item is a reserved place.
    std::vector<BlockId> blocks;
  };
  struct OpenBlock {
    std::vector<Item> items;
    int depth = 0;
  };

  OpenBlock& at(BlockId block);
  BlockId open(int depth);
  void close(BlockId block, Block& into);

  Graph graph_;
  std::deque<OpenBlock> blocks_;
  std::size_t nodes_ = 0;
};

}  // namespace tileprobe::ir
