#include "passes/tensor/node_keys.h"

#include <bit>

#include "ir/operation.h"

namespace tileprobe::passes {

std::string computation_key(const ir::Node& node) {
  std::string key;
  const auto append_text = [&](std::string_view text) {
    append_key(key, std::ssize(text));
    key += text;
  };
  append_text(node.operation->name);
  append_key(key, std::ssize(node.operands));
  for (const ir::Value operand : node.operands) append_key(key, std::int64_t{operand});
  for (const auto& [attribute, value] : node.attributes.all()) {
    if (attribute == "magic" || attribute == "part_of" || attribute == "at" || attribute == "label") continue;
    append_text(attribute);
    key += static_cast<char>(value.index());
    if (const auto* one = std::get_if<ir::Expr>(&value)) append_key(key, *one);
    if (const auto* real = std::get_if<double>(&value)) append_key(key, std::bit_cast<std::int64_t>(*real));
    if (const auto* text = std::get_if<std::string>(&value)) append_text(*text);
    if (const auto* many = std::get_if<ir::Exprs>(&value)) {
      append_key(key, std::ssize(*many));
      for (const ir::Expr& item : *many) append_key(key, item);
    }
  }
  return key;
}

}  // namespace tileprobe::passes
