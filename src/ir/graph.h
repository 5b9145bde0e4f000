#pragma once

// A kernel as a tree of blocks. Each value is defined by one node, before its uses in the order of the text, and keeps
// its contents until that node runs again or another writes into it (`move`, `assemble`). It may be used after the
// block that defines it has ended. A result is a copy: writing into one value never changes another, but for `alias`.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "ir/expr.h"
#include "tensor/tensor.h"
#include "trace/site.h"

namespace tileprobe::ir {

struct Operation;

/// An extent that is known only at run time.
inline constexpr std::int64_t kDynamic = -1;

enum class Space : std::uint8_t { global, ub, l1, l0a, l0b, l0c, bias };

/// At run time a tensor also has a valid shape: the box at its origin that holds data. The rest is padding.
struct Type {
  DType dtype = DType::i64;
  Shape shape;
  bool is_scalar = false;  ///< A symbol of expressions, as opposed to a tensor.
  Space space = Space::global;
  std::optional<std::int64_t> address;  ///< In bytes from the start of its space, once it has been placed.

  static Type scalar() { return {.is_scalar = true}; }
  [[nodiscard]] bool is_dynamic() const;
  /// Whether a tensor of this type and shape is one of its kind.
  [[nodiscard]] bool admits(DType other_dtype, const Shape& other_shape) const;
  bool operator==(const Type&) const = default;
};

struct ValueInfo {
  Type type;
  std::string name;  ///< The user's, if any.
};

using Exprs = std::vector<Expr>;
using Attribute = std::variant<Expr, Exprs, double, std::string>;

/// Each getter refuses an attribute that is missing or of another kind.
class Attributes {
 public:
  using Entry = std::pair<std::string, Attribute>;

  Attributes() = default;
  Attributes(std::initializer_list<Entry> entries) : entries_(entries) {}

  void set(std::string_view key, Attribute value);
  void erase(std::string_view key);
  [[nodiscard]] const Attribute* find(std::string_view key) const;
  [[nodiscard]] bool has(std::string_view key) const { return find(key) != nullptr; }

  [[nodiscard]] const Expr& expr(std::string_view key) const;
  [[nodiscard]] const Exprs& exprs(std::string_view key) const;
  [[nodiscard]] std::int64_t integer(std::string_view key) const;  ///< A constant.
  [[nodiscard]] Shape integers(std::string_view key) const;        ///< Constants.
  [[nodiscard]] bool flag(std::string_view key) const { return has(key) && integer(key) != 0; }
  [[nodiscard]] double real(std::string_view key) const;  ///< A constant integer serves too.
  [[nodiscard]] const std::string& text(std::string_view key) const;
  [[nodiscard]] DType dtype(std::string_view key) const;

  [[nodiscard]] const std::vector<Entry>& all() const { return entries_; }
  void for_each_symbol(const std::function<void(Value)>& visit) const;

 private:
  std::vector<Entry> entries_;
};

struct Node;
using Block = std::vector<Node>;

struct Node {
  const Operation* operation = nullptr;
  std::vector<Value> operands;
  std::vector<Value> results;
  /// What the operation needs, and hints that it may ignore: "vec_tile", "cube_tile", "label".
  Attributes attributes;
  std::vector<Block> blocks;
  Site site = kNoSite;

  [[nodiscard]] bool is(std::string_view operation_name) const;
};

struct Graph {
  /// Blocks nested deeper than this are refused.
  static constexpr int kMaxNesting = 200;

  std::string name;
  Site site = kNoSite;  ///< Where the kernel is defined.
  std::vector<Value> parameters;
  std::vector<ValueInfo> values;
  Block body;
  Sites sites;

  [[nodiscard]] const Type& type(Value value) const { return values[value].type; }
  Value add_value(Type type, std::string value_name = {});

  /// A node with new results, of the types that the operation infers. Refuses what the operation refuses.
  Node make(std::string_view operation, std::vector<Value> operands, Attributes attributes, Site node_site);
};

/// The `argument` nodes with which the block of a `function` starts.
std::span<const Node> arguments_of(const Block& function_body);

/// Visits every node in the order of the text: a loop, and then its body.
template <typename AnyBlock, typename Visit>
void walk(AnyBlock& block, Visit&& visit) {
  for (auto& node : block) {
    visit(node);
    for (auto& inner : node.blocks) walk(inner, visit);
  }
}

}  // namespace tileprobe::ir
