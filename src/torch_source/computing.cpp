#include "torch_source/computing.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "base/error.h"
#include "ir/operation.h"

namespace tileprobe::torch_source {
namespace {

using Spellings = std::map<std::string_view, std::string_view>;

/// Either operand of these may be a Python number.
const Spellings& infix_operators() {
  static const Spellings all{{"add", "+"},         {"sub", "-"},         {"mul", "*"},    {"lt", "<"},
                             {"le", "<="},         {"gt", ">"},          {"ge", ">="},    {"eq", "=="},
                             {"ne", "!="},         {"bit_and", "&"},     {"bit_or", "|"}, {"bit_xor", "^"},
                             {"shift_left", "<<"}, {"shift_right", ">>"}};
  return all;
}

/// Any other is the function of its name. `{3}` is the type.
const Spellings& formulas() {
  static const Spellings all{
      {"copy", "{0}.clone()"},
      {"bit_not", "~{0}"},
      {"max", "torch.maximum({0}, {1})"},
      {"min", "torch.minimum({0}, {1})"},
      {"floor_div", R"(torch.div({0}, {1}, rounding_mode="floor"))"},
      {"ceil_div", R"(-torch.div(-{0}, {1}, rounding_mode="floor"))"},
      {"cbrt", "({0}.double().abs() ** (1 / 3) * {0}.sign()).to({3})"},
      {"signbit", "torch.signbit({0}).to({3})"},
      {"leaky_relu", "torch.where({0} > 0, {0}, {0} * {1})"},
      {"mul_add", "({0}.double() * {1}.double() + {2}.double()).to({3})"},
  };
  return all;
}

/// On each axis, the result is as valid as the first operand that is not broadcast there.
std::string fitted_operand(const Words& words, const ir::Node& node, ir::Value operand) {
  const Shape &result = words.graph.type(node.results.front()).shape, &own = words.graph.type(operand).shape;
  Texts extents;
  std::set<ir::Value> leaders;
  bool differs = false;
  for (std::size_t axis = 0, back = own.size(); axis < own.size(); ++axis, --back) {
    const auto spans = [&](ir::Value other) {
      const Shape& shape = words.graph.type(other).shape;
      return shape.size() >= back && shape[shape.size() - back] == result[result.size() - back];
    };
    const ir::Value leader = spans(operand) ? *std::ranges::find_if(node.operands, spans) : operand;
    const bool is_fixed = !spans(operand) || words.extents.is_whole(leader);
    differs |= is_fixed ? !words.extents.is_whole(operand) : leader != operand;
    extents.push_back(is_fixed ? std::to_string(own[axis]) : fmt::format("{}.shape[-{}]", words.of(leader), back));
    leaders.insert(is_fixed ? operand : leader);
  }
  if (!differs) return words.of(operand);
  const ir::Value leader = *leaders.begin();
  const bool has_one_leader =
      !leaders.contains(operand) && leaders.size() == 1 && words.graph.type(leader).shape == own;
  return fmt::format("_fit({}, {})", words.of(operand), has_one_leader ? words.of(leader) + ".shape" : listed(extents));
}

std::string formula(const Words& words, const ir::Node& node, Texts operands) {
  const std::string_view op = node.operation->name;
  const DType dtype = words.graph.type(node.operands.back()).dtype;
  const bool is_infix = infix_operators().contains(op), divides = op == "div" && is_float(dtype);
  if (is_infix || divides) {
    const auto left = words.literal(node.operands[0]), right = words.literal(node.operands[1]);
    // PyTorch divides a number by a tensor as a reciprocal and a product.
    if (right || (left && !divides)) operands[right ? 1 : 0] = as_operand(right ? *right : *left);
    return fmt::format("{} {} {}", operands[0], divides ? "/" : infix_operators().at(op), operands[1]);
  }
  if (op == "div") return fmt::format(R"(torch.div({}, rounding_mode="trunc"))", fmt::join(operands, ", "));
  if (op == "mul_add" && !is_float(dtype)) return fmt::format("{} * {} + {}", operands[0], operands[1], operands[2]);
  if (!formulas().contains(op)) return fmt::format("torch.{}({})", op, fmt::join(operands, ", "));
  operands.resize(3);
  return fmt::format(fmt::runtime(formulas().at(op)), operands[0], operands[1], operands[2], torch_type(dtype));
}

std::string elementwise(const Words& words, const ir::Node& node) {
  const std::string_view op = node.operation->name;
  const DType dtype = words.graph.type(node.operands.back()).dtype;
  const DType result = words.graph.type(node.results.front()).dtype;
  Texts operands;
  for (const ir::Value operand : node.operands) operands.push_back(fitted_operand(words, node, operand));
  if (op == "where") return fmt::format("torch.where({})", fmt::join(operands, ", "));
  if (is_float(dtype) && (op.starts_with("bit_") || op.starts_with("shift_"))) {
    for (std::string& operand : operands) operand += fmt::format(".view(torch.int{})", bits(dtype));
    const std::string codes = op == "bit_not"
                                  ? '~' + operands[0]
                                  : fmt::format("{} {} {}", operands[0], infix_operators().at(op), operands[1]);
    return fmt::format("({}).view({})", codes, held_type(dtype));
  }
  for (std::string& operand : operands) operand = numbers_in(operand, dtype);
  const std::string text = formula(words, node, std::move(operands));
  return held_type(result) == torch_type(result) ? text : held_as(text, result);
}

std::string conversion(const Words& words, const ir::Node& node) {
  const DType from = words.graph.type(node.operands.front()).dtype, to = words.graph.type(node.results.front()).dtype;
  const auto mode = [&](std::string_view key, const char* otherwise) {
    return node.attributes.has(key) ? node.attributes.text(key) : otherwise;
  };
  const std::string x = words.numbers(node.operands.front());
  const std::string round = mode("round", "nearest_even"), overflow = mode("overflow", "standard");
  if (from == to && is_float(to) && node.attributes.has("round"))
    return held_as(fmt::format(R"(_rounded({}, "{}"))", x, round), to);
  if (to == DType::boolean) return x + " != 0";
  if (is_float(to)) {
    const bool is_exact = is_float(from) ? epsilon(to) <= epsilon(from) && largest(to) >= largest(from)
                                         : largest(from) <= 1 / epsilon(to);
    const bool rounds_as_torch = round == "nearest_even" && bits(to) > 8 && (to == DType::f32 || from == DType::f32);
    if (overflow != "saturate" && (is_exact || rounds_as_torch)) return held_as(x, to);
    return held_as(fmt::format(R"(_to_float({}, {}, "{}"{}))", x, torch_type(to), round,
                               overflow == "saturate" ? ", saturates=True" : ""),
                   to);
  }
  const bool fits = largest(to) >= largest(from) && (is_signed(to) || !is_signed(from));
  if (!is_float(from) && (fits || overflow == "wrap")) return held_as(x, to);
  const std::int64_t most = INT64_MAX >> std::max(63 - bits(to) + (is_signed(to) ? 1 : 0), 0);
  return held_as(fmt::format(R"(_to_integer({}, {}, {}, "{}"{}))", x, is_signed(to) ? -most - 1 : 0, most, round,
                             overflow == "wrap" ? ", wraps=True" : ""),
                 to);
}

/// The number that loses against every other.
std::string weakest(DType dtype, bool seeks_largest) {
  if (is_float(dtype)) return seeks_largest ? "-math.inf" : "math.inf";
  const std::int64_t most = INT64_MAX >> std::max(63 - bits(dtype) + (is_signed(dtype) ? 1 : 0), 0);
  return std::to_string(!seeks_largest ? most : is_signed(dtype) ? -most - 1 : 0);
}

std::string reduction(const Words& words, const ir::Node& node) {
  const DType dtype = words.graph.type(node.operands.front()).dtype;
  const std::string& kind = node.attributes.text("kind");
  const std::int64_t axis = node.attributes.integer("axis");
  const bool selects = kind == "max" || kind == "min";
  std::string x = words.numbers(node.operands.front());
  if (node.is("scan")) return held_as(fmt::format("{}.cum{}({}){}", x, kind, axis, selects ? ".values" : ""), dtype);
  if (selects && !words.extents.is_whole(node.operands.front()))
    x = fmt::format("_not_empty({}, {}, {})", x, axis, weakest(dtype, kind == "max"));
  const std::string call = fmt::format("{}({}{})", kind, axis, node.attributes.flag("keepdim") ? ", keepdim=True" : "");
  if (node.is("arg_reduce")) return fmt::format("{}.arg{}.int()", x, call);
  const std::string text = fmt::format("{}.{}{}", x, selects ? "a" : "", call);
  return is_float(dtype) && bits(dtype) > 8 ? text : held_as(text, dtype);
}

std::string sorting(const Words& words, const ir::Node& node) {
  const DType dtype = words.graph.type(node.operands.front()).dtype;
  const bool descends = node.attributes.flag("descending");
  std::string text =
      fmt::format("_sort({}, {}, descending={}, last={}", words.numbers(node.operands.front()),
                  node.attributes.integer("axis"), descends ? "True" : "False", weakest(dtype, descends));
  for (const std::string_view key : {"count", "group"}) {
    if (node.attributes.has(key)) text += fmt::format(", {}={}", key, node.attributes.integer(key));
  }
  if (held_type(dtype) == torch_type(dtype)) return text + ')';
  return fmt::format("(lambda values, places: ({}, places))(*{}))", held_as("values", dtype), text);
}

std::string product(const Words& words, const ir::Node& node) {
  if (node.attributes.has("tf32")) refuse("PyTorch has no tf32 on a CPU");
  const DType dtype = words.graph.type(node.results.front()).dtype;
  // fp64 holds every sum of integers that matters, and is much faster than int64.
  const bool is_wide = dtype == DType::f64 || !is_float(words.graph.type(node.operands.front()).dtype);
  Texts terms;
  for (const ir::Value operand : node.operands) {
    const ir::Type& type = words.graph.type(operand);
    const bool is_start = terms.size() == 2;
    std::string text = words.of(operand);
    if (is_start && !words.extents.is_whole(operand)) text = fmt::format("_fit({}, {})", text, to_string(type.shape));
    text = numbers_in(text, type.dtype);
    if (is_wide || (type.dtype != DType::f32 && bits(type.dtype) > 8)) text += is_wide ? ".double()" : ".float()";
    terms.push_back(!is_start && node.attributes.flag(terms.empty() ? "a_trans" : "b_trans") ? text + ".mT" : text);
  }
  std::string text = fmt::format("_product({})", fmt::join(terms, ", "));
  if (words.extents.is_whole(node.results.front()))
    text = fmt::format("{}{} @ {}", terms.size() > 2 ? terms[2] + " + " : "", terms[0], terms[1]);
  if (!is_float(dtype)) text = as_operand(text) + ".long()";
  return dtype == DType::f32 && !is_wide ? text : held_as(text, dtype);
}

}  // namespace

std::optional<std::string> computed(const Words& words, const ir::Node& node) {
  if (node.is("cast")) return conversion(words, node);
  if (node.operation->spread == ir::Spread::elementwise) return elementwise(words, node);
  if (node.is("reduce") || node.is("arg_reduce") || node.is("scan")) return reduction(words, node);
  if (node.is("sort")) return sorting(words, node);
  if (node.is("matmul")) return product(words, node);
  return std::nullopt;
}

}  // namespace tileprobe::torch_source
