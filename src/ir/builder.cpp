#include "ir/builder.h"

#include "base/error.h"
#include "ir/operation.h"

namespace tileprobe::ir {

Builder::Builder(std::string name) : blocks_(1) { graph_.name = std::move(name); }

Value Builder::parameter(Type type, std::string name) {
  check_shape(type.shape);
  return graph_.parameters.emplace_back(graph_.add_value(std::move(type), std::move(name)));
}

Builder::OpenBlock& Builder::at(BlockId block) {
  if (block >= blocks_.size()) refuse("there is no open block {}", block);
  return blocks_[block];
}

Builder::BlockId Builder::open(int depth) {
  if (depth > Graph::kMaxNesting) refuse("loops and branches may be nested {} deep", Graph::kMaxNesting);
  blocks_.push_back({.depth = depth});
  return blocks_.size() - 1;
}

Builder::Added Builder::add(BlockId block, std::string_view operation, std::vector<Value> operands,
                            Attributes attributes, Site site) {
  OpenBlock& into = at(block);
  if (++nodes_ > kMaxNodes) refuse("a kernel may have {} operations: use a run-time loop", kMaxNodes);
  if (!graph_.sites.has(site)) refuse("there is no site {}", site);
  Item item{graph_.make(operation, std::move(operands), std::move(attributes), site)};
  while (item.blocks.size() < item.node.blocks.size()) item.blocks.push_back(open(into.depth + 1));
  const Item& added = into.items.emplace_back(std::move(item));
  return {added.node.results, added.blocks};
}

Builder::BlockId Builder::reserve(BlockId block) {
  OpenBlock& into = at(block);
  return into.items.emplace_back(Item{.blocks = {open(into.depth + 1)}}).blocks.front();
}

void Builder::close(BlockId block, Block& into) {
  for (Item& item : blocks_[block].items) {
    if (item.node.operation == nullptr) {
      close(item.blocks.front(), into);
      continue;
    }
    for (std::size_t i = 0; i < item.blocks.size(); ++i) close(item.blocks[i], item.node.blocks[i]);
    into.push_back(std::move(item.node));
  }
}

Graph Builder::finish() {
  at(kBody);
  close(kBody, graph_.body);
  blocks_.clear();
  return graph_;
}

}  // namespace tileprobe::ir
