#pragma once

#include "passes/blocks/conflicts.h"

namespace tileprobe::passes::blocks {

/// For each result of `alias`, the parameter or `declare` whose memory it names.
class Owners {
 public:
  explicit Owners(const ir::Graph& graph);
  [[nodiscard]] ir::Value of(ir::Value tensor) const;

 private:
  std::unordered_map<ir::Value, ir::Value> owners_;
};

/// What calls touch of GM, with their scalars filled in. Two parameters are taken to be two memories.
class CallAccesses {
 public:
  explicit CallAccesses(const ir::Graph& graph);

  /// Visits the calls of a body, in order. The actor of an access is its node in the function.
  void visit(const ir::Block& body, const std::function<void(const ir::Node& call, std::vector<GmAccess>)>& visitor);

 private:
  struct Callee {
    std::vector<std::pair<ir::Value, std::size_t>> scalars;  ///< Each with its index.
    std::vector<Reach> reaches;
  };

  Owners owners_;
  std::unordered_map<std::int64_t, Callee> callees_;
};

/// By the id of each function, the order that its nodes must keep because in some call they meet in GM. It leaves the
/// graph as it is.
std::unordered_map<std::int64_t, Predecessors> gm_order_in_functions(ir::Graph& graph);

}  // namespace tileprobe::passes::blocks
