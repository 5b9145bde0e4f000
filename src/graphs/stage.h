#pragma once

#include "graphs/outline.h"

namespace tileprobe::graphs {

/// One function, in both forms.
struct Dump {
  WrittenFunction function;
  std::string text;
};

/// The graph between two passes, as functions. Each is written when it is first asked for.
class Stage {
 public:
  /// A graph with calls takes its plain bodies from `before_calls`, the last stage that had none.
  Stage(ir::Graph graph, GraphType type, Names& names, std::shared_ptr<Stage> before_calls);

  [[nodiscard]] const ir::Graph& graph() const { return graph_; }
  [[nodiscard]] bool has_calls() const { return !survey_.usage.functions.empty(); }
  /// By their magics.
  [[nodiscard]] const std::map<int, const Part*>& bodies() const { return bodies_; }

  /// The functions that a body calls, in the order of their first calls.
  [[nodiscard]] static std::vector<std::int64_t> callees(const Part& body);

  const Dump& plain(const Part& body);
  /// Null unless the body has calls.
  const Dump* root(const Part& body);
  const Dump& leaf(std::int64_t id);

  /// The content of program.json.
  std::string program();

 private:
  FunctionJson with_nodes(const Part& body, const Identity& identity, FunctionType type, GraphType graph_type);
  WrittenFunction add_to_program(const Part& part, JsonArray& functions);

  ir::Graph graph_;
  GraphType type_;
  Names& names_;
  std::shared_ptr<Stage> before_calls_;
  Survey survey_;
  Part entry_;
  std::map<int, const Part*> bodies_;
  std::unordered_map<int, Dump> dumps_;
};

}  // namespace tileprobe::graphs
