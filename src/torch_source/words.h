#pragma once

// How the values, types and expressions of one graph are spelt in Python.

#include <map>
#include <set>

#include "torch_source/extents.h"

namespace tileprobe::torch_source {

using Texts = std::vector<std::string>;

/// "[a, b]"
std::string listed(const Texts& items);
/// In brackets, unless a method or an operator can take it as it is.
std::string as_operand(const std::string& text);

/// "torch.float16". Of int4, the bytes that hold it.
std::string torch_type(DType dtype);
/// PyTorch hardly computes with 8-bit floats and wide unsigned types, so variables hold their bits in another type.
/// int4 is held in int8.
std::string held_type(DType dtype);
/// From what a variable holds to the numbers that it stands for, and back.
std::string numbers_in(const std::string& held, DType dtype);
std::string held_as(const std::string& numbers, DType dtype);

/// Gives out identifiers, each once.
class Names {
 public:
  Names();
  std::string fresh(std::string_view wanted);
  void reserve(const std::string& name) { taken_.emplace(name, 1); }

 private:
  std::map<std::string, int> taken_;  // With the last suffix that was tried.
};

class Words {
 public:
  Words(const ir::Graph& graph, Names names);

  const ir::Graph& graph;
  const Extents extents;

  /// Whether its uses spell it out, so that it needs no variable.
  [[nodiscard]] bool is_inlined(ir::Value value) const;
  /// Whether its memory may change while its variable stays the same.
  [[nodiscard]] bool is_mutable(ir::Value value) const { return is_mutable_[value]; }
  /// Whether the memory has another name, here or in the caller.
  [[nodiscard]] bool is_shared(ir::Value value) const { return is_shared_[value]; }

  [[nodiscard]] std::string of(ir::Value value) const;
  [[nodiscard]] std::string of(const ir::Expr& expr) const { return spelt(expr, 0); }
  [[nodiscard]] std::string of(const ir::Exprs& exprs) const;
  /// What arithmetic takes: `numbers_in` its variable.
  [[nodiscard]] std::string numbers(ir::Value value) const { return numbers_in(of(value), graph.type(value).dtype); }
  /// The Python number of an inlined tensor.
  [[nodiscard]] std::optional<std::string> literal(ir::Value value) const;
  /// An attribute as a number for a variable of this type.
  [[nodiscard]] std::string number(const ir::Node& node, std::string_view key, DType dtype) const;
  /// With its padding.
  [[nodiscard]] std::string shape(ir::Value value) const;
  /// "[i : i + 4, :]"
  [[nodiscard]] std::string subscript(ir::Value tensor, const ir::Exprs& offsets, const Shape& box) const;

 private:
  [[nodiscard]] std::string spelt(const ir::Expr& expr, int least_binding) const;

  Texts names_;
  std::map<ir::Value, std::string> literals_;
  std::vector<bool> is_mutable_;
  std::vector<bool> is_shared_;
};

}  // namespace tileprobe::torch_source
