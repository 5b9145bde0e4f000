#pragma once

// Graphs for tests: written as text, or made at random.

#include <functional>
#include <random>
#include <string>

#include "ir/graph.h"

namespace tileprobe::ir {

/// From what follows the graph's name: "(%x: fp32[4]) { ... }". That begins on line 2.
Graph graph_of(const std::string& rest);

/// The message of the InputError that the action throws; empty if there is none.
std::string refusal_of(const std::function<void()>& action);

class RandomGraphs {
 public:
  explicit RandomGraphs(std::uint64_t seed) : random_(seed) {}

  /// Well formed, with any of the operations, and with small tensors and short loops.
  Graph graph();
  /// Changes one thing, without regard to whether the graph stays well formed.
  void mutate(Graph& graph);
  /// Changes a few bytes.
  std::string mutated(std::string text);
  /// Row-major, of random bits.
  Tensor tensor(const Type& type);

 private:
  std::int64_t between(std::int64_t low, std::int64_t high);
  bool one_in(std::int64_t count) { return between(1, count) == 1; }
  template <typename Items>
  auto& pick(Items&& items) {
    return items[between(0, std::ssize(items) - 1)];
  }

  std::string bytes();
  DType dtype();
  Site site(Graph& graph);
  Expr expr(int depth);
  Expr small_expr(std::int64_t low, std::int64_t high);
  Exprs exprs(std::size_t count, const std::function<Expr()>& make);
  Attributes attributes(const Shape& shape);
  Block block(Graph& graph, int depth);
  std::optional<Node> node(Graph& graph, const Operation& operation);

  std::mt19937_64 random_;
  std::vector<Value> tensors_;
  std::vector<Value> scalars_;
};

}  // namespace tileprobe::ir
