#include <algorithm>
#include <cmath>

#include "repair/syntax/program.h"

namespace tileprobe::repair {
namespace {

constexpr int kDeepestInference = 24;

constexpr Text kIntegerCalls =
    "sizeof GetBlockIdx GetBlockNum GetSubBlockIdx GetSize len numel loop loop_unroll range ceildiv CeilDiv AlignUp "
    "parallel unroll pipeline spmd dim get_block_idx get_block_num get_subblock_idx";

Kind kind_of_type(Text type) {
  if (contains(type, "Tensor") || contains(type, "*") || contains(type, "GM_ADDR")) return Kind::tensor;
  if (contains(type, "Params")) return Kind::list;
  if (is_integer_type(type)) return Kind::integer;
  return is_real_type(type) ? Kind::real : Kind::unknown;
}

}  // namespace

Kind Program::kind_of(const Expr& expr, int depth) const {
  if (depth > kDeepestInference) return Kind::unknown;
  const auto part = [&](std::size_t i) { return kind_of(expr.parts[i], depth + 1); };
  const bool is_python = expr.statement->source->is_python();
  switch (expr.form) {
    case Form::number:
      return expr.word.starts_with("0x") || expr.word.find_first_of(".eE") == Text::npos ? Kind::integer : Kind::real;
    case Form::name:
      return kind_of_name(expr.word, *expr.statement, depth);
    case Form::member:
      if (is_python && is_among(expr.word, "shape size")) return expr.word == "size" ? Kind::integer : Kind::list;
      for (auto [at, end] = definitions_.equal_range(expr.word); at != end; ++at) {
        if (!at->second->type.empty()) return kind_of_type(at->second->type);
      }
      return part(0) == Kind::tensor ? Kind::tensor : Kind::unknown;
    case Form::call:
      return kind_of_call(expr, depth);
    case Form::index: {
      const bool is_cut = std::ranges::any_of(expr.arguments(), [](const Expr& each) { return each.is(Form::slice); });
      const bool is_element = is_python && !is_cut && (part(0) == Kind::list || is_kernel(*expr.statement));
      return is_element ? Kind::integer : part(0);
    }
    case Form::binary:
      return std::max({part(0), part(1), is_python && expr.word == "/" ? Kind::real : Kind::unknown});
    case Form::choice:
      return std::max(part(1), part(2));
    case Form::cast:
      return kind_of_type(expr.types);
    case Form::unary:
    case Form::group:
    case Form::keyword:
      return part(0);
    case Form::list:
    case Form::slice:
      return Kind::list;
    case Form::other:
      break;
  }
  return Kind::unknown;
}

Kind Program::kind_of_call(const Expr& call, int depth) const {
  if (is_among(call.word, kIntegerCalls)) return Kind::integer;
  if (call.word == "GetValue") return Kind::real;
  if (is_among(call.word, "Get AllocTensor DeQue ReinterpretCast GetWithOffset")) return Kind::tensor;
  if (contains(call.word, "Params")) return Kind::list;
  const Expr* object = call.object();
  if (object != nullptr && object->text == "math")
    return is_among(call.word, "ceil floor") ? Kind::integer : Kind::real;
  const bool is_library = object != nullptr && is_among(object->text, "pypto pl torch np numpy");
  if (is_library && !is_among(call.word, "min max")) return Kind::tensor;
  Kind kind = object != nullptr && !is_library ? kind_of(*object, depth + 1) : Kind::unknown;
  if (object != nullptr && !is_library && kind == Kind::unknown && call.statement->source->is_python())
    return Kind::tensor;
  for (const Expr& argument : call.arguments()) {
    const Kind passed = kind_of(argument, depth + 1);
    if (passed != Kind::list) kind = std::max(kind, passed);
  }
  return kind;
}

Kind Program::kind_of_name(Text name, const Statement& where, int depth) const {
  // The entry that is made here ends the cycles of `a = a + 1`.
  const auto [known, is_new] = kinds_.try_emplace({&where, name}, Kind::unknown);
  if (!is_new) return known->second;
  const Text type = type_of(name, where);
  Kind kind = kind_of_type(type);
  if (type.empty() || contains(type, "auto")) {
    for (const Expr* origin : origins(name, where)) {
      if (kind == Kind::unknown) kind = kind_of(*origin, depth + 1);
    }
  }
  return known->second = kind;
}

std::optional<double> Program::value_of_name(Text name, const Statement& where, int depth) const {
  const auto all = origins(name, where);
  return all.size() == 1 && !all[0]->statement->is_loop() ? value_of(*all[0], depth + 1) : std::nullopt;
}

std::optional<double> Program::value_of(const Expr& expr, int depth) const {
  if (const auto number = expr.number(); number || depth > kDeepestInference) return number;
  if (expr.is(Form::group) || expr.is(Form::cast)) return value_of(expr.parts[0], depth + 1);
  if (expr.is(Form::name)) return value_of_name(expr.word, *expr.statement, depth);
  if (!expr.is(Form::unary, "-") && !expr.is(Form::binary, "+ - * / //")) return std::nullopt;
  const auto left = expr.is(Form::unary) ? 0.0 : value_of(expr.parts[0], depth + 1);
  const auto right = left ? value_of(expr.parts.back(), depth + 1) : std::nullopt;
  if (!right) return std::nullopt;
  if (expr.word == "+" || expr.word == "-") return expr.word == "+" ? *left + *right : *left - *right;
  if (expr.word == "*") return *left * *right;
  return kind_of(expr) == Kind::integer ? std::floor(*left / *right) : *left / *right;
}

}  // namespace tileprobe::repair
