#include "bisect/same_graph.h"

#include <algorithm>
#include <bit>

namespace tileprobe::bisect {
namespace {

bool same_entry(const ir::Attributes::Entry& a, const ir::Attributes::Entry& b) {
  const auto *x = std::get_if<double>(&a.second), *y = std::get_if<double>(&b.second);
  if (x == nullptr || y == nullptr) return a == b;
  return a.first == b.first && std::bit_cast<std::uint64_t>(*x) == std::bit_cast<std::uint64_t>(*y);
}

bool same_block(const ir::Block& first, const ir::Block& second) {
  return std::ranges::equal(first, second, [](const ir::Node& a, const ir::Node& b) {
    return a.operation == b.operation && a.operands == b.operands && a.results == b.results &&
           std::ranges::equal(a.attributes.all(), b.attributes.all(), same_entry) &&
           std::ranges::equal(a.blocks, b.blocks, same_block);
  });
}

}  // namespace

bool same_graph(const ir::Graph& a, const ir::Graph& b) {
  return &a == &b || (a.parameters == b.parameters && same_block(a.body, b.body) &&
                      std::ranges::equal(a.values, b.values, {}, &ir::ValueInfo::type, &ir::ValueInfo::type));
}

}  // namespace tileprobe::bisect
