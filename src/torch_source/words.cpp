#include "torch_source/words.h"

#include <algorithm>

#include <cmath>

#include <fmt/ranges.h>

#include "base/error.h"
#include "ir/operation.h"
#include "ir/usage.h"
#include "numeric/cast.h"
#include "torch_source/prelude.h"

namespace tileprobe::torch_source {
namespace {

constexpr const char* kReserved[] = {
    "False",    "None",   "True",        "and",       "as",     "assert",    "async",   "await", "break", "class",
    "continue", "def",    "del",         "elif",      "else",   "except",    "finally", "for",   "from",  "global",
    "if",       "import", "in",          "is",        "lambda", "nonlocal",  "not",     "or",    "pass",  "raise",
    "return",   "try",    "while",       "with",      "yield",  "int",       "max",     "min",   "range", "math",
    "torch",    "pipes",  "collections", "itertools", "all",    "any",       "zip",     "slice", "tuple", "list",
    "map",      "len",    "abs",         "getattr",   "next",   "enumerate",
};

bool is_byte_float(DType dtype) { return is_float(dtype) && bits(dtype) == 8; }

std::string real_text(double value, DType dtype) {
  if (!std::isfinite(value)) return std::isnan(value) ? "math.nan" : value > 0 ? "math.inf" : "-math.inf";
  // The largest fp32 has a shortest spelling that lies above it, which PyTorch refuses.
  const bool is_short = dtype != DType::f64 && std::abs(value) < largest(DType::f32);
  const std::string text = is_short ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
  return text.find_first_of(".e") == text.npos ? text + ".0" : text;
}

/// One element, as the variable of its type holds it.
std::string element_text(DType dtype, std::uint64_t code) {
  if (dtype == DType::boolean) return code != 0 ? "True" : "False";
  if (is_byte_float(dtype) || dtype == DType::u8) return std::to_string(code);
  if (is_float(dtype)) return real_text(load(dtype, &code), dtype);
  const int spare = 64 - bits(dtype);
  return std::to_string(static_cast<std::int64_t>(code << spare) >> spare);
}

}  // namespace

std::string listed(const Texts& items) { return fmt::format("[{}]", fmt::join(items, ", ")); }

std::string as_operand(const std::string& text) {
  int depth = 0;
  for (const char c : text) {
    depth += c == '(' || c == '[' ? 1 : c == ')' || c == ']' ? -1 : 0;
    if (depth == 0 && (c == ' ' || c == '-' || c == '~')) return '(' + text + ')';
  }
  return text;
}

std::string torch_type(DType dtype) {
  static const std::map<DType, std::string> kSpelt{
      {DType::f64, "float64"},           {DType::f32, "float32"},          {DType::f16, "float16"},
      {DType::bf16, "bfloat16"},         {DType::f8e4m3, "float8_e4m3fn"}, {DType::f8e5m2, "float8_e5m2"},
      {DType::f8e8m0, "float8_e8m0fnu"}, {DType::hif8, "uint8"},           {DType::i4, "uint8"}};
  return "torch." + (kSpelt.contains(dtype) ? kSpelt.at(dtype) : std::string(name(dtype)));
}

std::string held_type(DType dtype) {
  if (is_byte_float(dtype)) return "torch.uint8";
  const bool is_foreign = dtype == DType::i4 || (!is_signed(dtype) && bits(dtype) > 8);
  return is_foreign ? fmt::format("torch.int{}", std::max(bits(dtype), 8)) : torch_type(dtype);
}

std::string numbers_in(const std::string& held, DType dtype) {
  if (dtype == DType::hif8) refuse("PyTorch cannot compute with hif8");
  if (is_byte_float(dtype)) return fmt::format("{}.view({}).float()", held, torch_type(dtype));
  if (dtype != DType::u16 && dtype != DType::u32) return held;
  return fmt::format("({}.long() & {:#x})", held, (std::uint64_t{1} << bits(dtype)) - 1);
}

std::string held_as(const std::string& numbers, DType dtype) {
  if (dtype == DType::hif8) refuse("PyTorch cannot compute with hif8");
  if (dtype == DType::i4) return fmt::format("{}.to(torch.int8) << 4 >> 4", as_operand(numbers));
  if (is_byte_float(dtype)) return fmt::format("{}.to({}).view(torch.uint8)", as_operand(numbers), torch_type(dtype));
  return fmt::format("{}.to({})", as_operand(numbers), held_type(dtype));
}

Names::Names() {
  for (const char* word : kReserved) reserve(word);
  for (const std::string_view helper : helper_names()) reserve(std::string(helper));
}

std::string Names::fresh(std::string_view wanted) {
  std::string stem;
  for (const char c : wanted) stem += std::isalnum(static_cast<unsigned char>(c)) != 0 && c > 0 ? c : '_';
  if (stem.empty() || std::isdigit(stem.front()) != 0) stem.insert(0, "t");
  std::string name = stem;
  while (!taken_.emplace(name, 1).second) name = fmt::format("{}_{}", stem, ++taken_[stem]);
  return name;
}

Words::Words(const ir::Graph& graph, Names names) : graph(graph), extents(graph), names_(graph.values.size()) {
  const ir::Usage usage(graph);
  is_shared_ = usage.is_aliased;
  for (const ir::Value parameter : graph.parameters) {
    is_shared_[parameter] = true;
    names_[parameter] = names.fresh(graph.values[parameter].name);
  }
  is_mutable_ = is_shared_;
  ir::walk(graph.body, [&](const ir::Node& node) {
    if (node.operation->writes_operand && !node.is("move")) is_mutable_[node.operands.front()] = true;
  });
  ir::walk(graph.body, [&](const ir::Node& node) {
    for (const ir::Value result : node.results) {
      const auto& [type, given] = graph.values[result];
      const auto* value = node.is("full") ? node.attributes.find("value") : nullptr;
      const bool is_number =
          value != nullptr && (std::holds_alternative<double>(*value) || extents.constant(std::get<ir::Expr>(*value)));
      if (is_number && type.shape.empty() && !usage.is_written[result] && !is_shared_[result]) {
        literals_[result] = number(node, "value", type.dtype);
      } else {
        const std::string& call = graph.sites.call(node.site);
        const std::string_view made_by = node.is("loop") ? "i" : call.empty() ? node.operation->name : call;
        names_[result] = names.fresh(given.empty() ? made_by : given);
      }
    }
  });
}

bool Words::is_inlined(ir::Value value) const {
  return graph.type(value).is_scalar ? extents.constant(ir::Expr::symbol(value)).has_value()
                                     : literals_.contains(value);
}

std::string Words::of(ir::Value value) const {
  const auto found = literals_.find(value);
  if (found == literals_.end()) return names_[value];
  return fmt::format("torch.tensor({}, dtype={})", found->second, held_type(graph.type(value).dtype));
}

std::string Words::of(const ir::Exprs& exprs) const {
  Texts items;
  for (const ir::Expr& expr : exprs) items.push_back(of(expr));
  return listed(items);
}

std::optional<std::string> Words::literal(ir::Value value) const {
  const DType dtype = graph.type(value).dtype;
  if (!literals_.contains(value) || held_type(dtype) != torch_type(dtype) || dtype == DType::hif8) return std::nullopt;
  return literals_.at(value);
}

std::string Words::number(const ir::Node& node, std::string_view key, DType dtype) const {
  std::uint64_t code = 0;
  if (const auto* real = std::get_if<double>(node.attributes.find(key))) {
    cast(dtype, &code, DType::f64, real, 1, {is_float(dtype) ? Round::nearest_even : Round::toward_zero});
  } else if (const auto whole = extents.constant(node.attributes.expr(key))) {
    cast(dtype, &code, DType::i64, &*whole, 1, {.overflow = Overflow::wrap});
  } else {
    return as_operand(held_as(fmt::format("torch.tensor({})", of(node.attributes.expr(key))), dtype)) + ".item()";
  }
  return element_text(dtype, code);
}

std::string Words::shape(ir::Value value) const {
  const ir::Type& type = graph.type(value);
  if (!type.is_dynamic()) return to_string(type.shape);
  return extents.is_whole(value) ? of(value) + ".shape" : fmt::format("_padded({}).shape", of(value));
}

std::string Words::subscript(ir::Value tensor, const ir::Exprs& offsets, const Shape& box) const {
  Texts slices;
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    const ir::Expr end = ir::Expr::make(ir::Expr::Kind::add, offsets[axis], box[axis]);
    const char* colon = extents.constant(end) ? ":" : " : ";
    slices.push_back(box[axis] == graph.type(tensor).shape[axis] ? ":" : of(offsets[axis]) + colon + of(end));
  }
  return slices.empty() ? "[...]" : listed(slices);
}

std::string Words::spelt(const ir::Expr& expr, int least_binding) const {
  using enum ir::Expr::Kind;
  struct Operator {
    const char* sign;
    int binding;
  };
  static const std::map<ir::Expr::Kind, Operator> kOperators{
      {mul, {"*", 5}},     {div, {"//", 5}},   {rem, {"%", 5}}, {add, {"+", 4}}, {sub, {"-", 4}},
      {bit_and, {"&", 3}}, {bit_or, {"|", 2}}, {eq, {"==", 1}}, {ne, {"!=", 1}}, {lt, {"<", 1}},
      {le, {"<=", 1}},     {gt, {">", 1}},     {ge, {">=", 1}}};
  if (const auto number = extents.constant(expr)) return std::to_string(*number);
  if (expr.is_leaf()) return names_[expr.scalar()];
  const ir::Expr &left = expr.left(), &right = expr.right();
  // Python's `//` and `%` round down.
  const bool rounds_otherwise =
      (expr.kind() == div || expr.kind() == rem) && !(extents.is_natural(left) && extents.is_natural(right));
  if (rounds_otherwise || !kOperators.contains(expr.kind()))
    return fmt::format("{}{}({}, {})", rounds_otherwise ? "_" : "", name(expr.kind()), of(left), of(right));
  const auto [sign, binding] = kOperators.at(expr.kind());
  const std::string text = fmt::format("{} {} {}", spelt(left, std::max(binding, 2)), sign, spelt(right, binding + 1));
  return binding < least_binding ? '(' + text + ')' : text;
}

}  // namespace tileprobe::torch_source
