#include "ir/graph.h"

#include <algorithm>

#include "base/error.h"
#include "ir/operation.h"

namespace tileprobe::ir {
namespace {

template <typename T>
const T& attribute_as(const Attributes& attributes, std::string_view key, std::string_view kind) {
  const T* value = std::get_if<T>(attributes.find(key));
  if (value == nullptr) refuse("the attribute `{}` must be given, as {}", key, kind);
  return *value;
}

std::int64_t constant_of(const Expr& expr, std::string_view key) {
  const auto constant = expr.constant();
  if (!constant) refuse("the attribute `{}` must be known before the kernel runs", key);
  return *constant;
}

}  // namespace

bool Type::is_dynamic() const { return std::ranges::count(shape, kDynamic) > 0; }

bool Type::admits(DType other_dtype, const Shape& other_shape) const {
  return dtype == other_dtype &&
         std::ranges::equal(shape, other_shape, [](auto own, auto other) { return own == kDynamic || own == other; });
}

void Attributes::set(std::string_view key, Attribute value) {
  const auto old = std::ranges::find(entries_, key, &Entry::first);
  if (old == entries_.end()) {
    entries_.emplace_back(key, std::move(value));
  } else {
    old->second = std::move(value);
  }
}

void Attributes::erase(std::string_view key) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.first == key; });
}

const Attribute* Attributes::find(std::string_view key) const {
  const auto found = std::ranges::find(entries_, key, &Entry::first);
  return found == entries_.end() ? nullptr : &found->second;
}

const Expr& Attributes::expr(std::string_view key) const { return attribute_as<Expr>(*this, key, "an integer"); }
const Exprs& Attributes::exprs(std::string_view key) const { return attribute_as<Exprs>(*this, key, "a list"); }
const std::string& Attributes::text(std::string_view key) const {
  return attribute_as<std::string>(*this, key, "text");
}
std::int64_t Attributes::integer(std::string_view key) const { return constant_of(expr(key), key); }

Shape Attributes::integers(std::string_view key) const {
  Shape constants;
  for (const Expr& item : exprs(key)) constants.push_back(constant_of(item, key));
  return constants;
}

double Attributes::real(std::string_view key) const {
  if (std::get_if<Expr>(find(key)) != nullptr) return static_cast<double>(integer(key));
  return attribute_as<double>(*this, key, "a number");
}

DType Attributes::dtype(std::string_view key) const {
  const auto parsed = parse_dtype(text(key));
  if (!parsed) refuse("`{}` is no element type", text(key));
  return *parsed;
}

void Attributes::for_each_symbol(const std::function<void(Value)>& visit) const {
  for (const auto& [key, value] : entries_) {
    if (const auto* one = std::get_if<Expr>(&value)) one->for_each_symbol(visit);
    if (const auto* many = std::get_if<Exprs>(&value)) {
      for (const Expr& item : *many) item.for_each_symbol(visit);
    }
  }
}

bool Node::is(std::string_view operation_name) const { return operation->name == operation_name; }

Value Graph::add_value(Type type, std::string value_name) {
  values.push_back({std::move(type), std::move(value_name)});
  return static_cast<Value>(values.size() - 1);
}

Node Graph::make(std::string_view operation, std::vector<Value> operands, Attributes attributes, Site node_site) {
  Node node{find_operation(operation), std::move(operands), {}, std::move(attributes), {}, node_site};
  if (node.operation == nullptr) refuse("there is no operation `{}`", operation);
  for (Type& result : infer(*node.operation, *this, node.operands, node.attributes))
    node.results.push_back(add_value(std::move(result)));
  node.blocks.resize(node.operation->blocks);
  return node;
}

std::span<const Node> arguments_of(const Block& function_body) {
  return {function_body.begin(),
          std::ranges::find_if(function_body, [](const Node& node) { return !node.is("argument"); })};
}

}  // namespace tileprobe::ir
