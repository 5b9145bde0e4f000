#pragma once

#include <map>

#include "graphs/survey.h"

namespace tileprobe::graphs {

/// How a function is known, in the files of every pass.
struct Identity {
  std::string rawname;
  int magic = 0;
  int parent = 0;

  [[nodiscard]] std::string magicname() const { return rawname + '_' + std::to_string(magic); }
};

struct WrittenFunction {
  Json json;
  int magic = 0;
  std::uint64_t hash = 0;
  std::vector<ir::Value> incasts, outcasts;
};

/// Collects the operations of one function, in the order in which they run. A tensor's magic is the number of its
/// value, as is that of its raw tensor and its slot. In a LEAF, a slot is the place among the call's arguments.
class FunctionJson {
 public:
  FunctionJson(const Survey& survey, const Identity& identity, FunctionType type, GraphType graph_type, Site site);

  /// A `call` needs its `callee`.
  void add(const ir::Node& node, const WrittenFunction* callee = nullptr);
  /// A call of a loop, a path or a body. Gives its opmagic.
  std::size_t add_call(const WrittenFunction& callee, std::uint64_t hash_of_root);
  /// Makes these, and no others, its incasts and outcasts, as they are used.
  void set_parameters(std::span<const ir::Value> parameters);

  /// For the members that only some functions have.
  JsonObject& members() { return members_; }

  /// Without a hash, it has that of its JSON.
  WrittenFunction finish(std::optional<std::uint64_t> hash = {});

 private:
  struct Use {
    bool is_defined = false, is_read = false, is_written = false;
    std::optional<std::int64_t> slot;
    const ir::Node* maker = nullptr;
  };

  [[nodiscard]] bool needs_no_operation(const ir::Node& node) const;
  void note(std::span<const ir::Value> read, std::span<const ir::Value> written);
  [[nodiscard]] Json raw_tensor(ir::Value value, const Use& use) const;
  [[nodiscard]] Json tensor(ir::Value value, const Use& use, NodeType role) const;

  const Survey& survey_;
  const ir::Graph& graph_;
  int magic_;
  JsonObject members_;
  JsonArray operations_{true};
  std::map<ir::Value, Use> tensors_;
  std::size_t calls_ = 0;
  std::int64_t subgraphs_ = 0;
  std::int64_t subgraph_ = -1;
  bool has_parameters_ = false;
};

/// Of a ROOT or a LEAF. It needs no name or magic, so a run can give it without writing any pass's files.
std::uint64_t content_hash(std::span<const ir::Node> nodes, const Survey& survey);

/// A whole file.
std::string document(const JsonArray& functions, const WrittenFunction& entry);

}  // namespace tileprobe::graphs
