#include "graphs/reading/scalars.h"

#include <algorithm>
#include <numeric>

#include "formats/wording.h"
#include "graphs/vocabulary.h"

namespace tileprobe::graphs::reading {
namespace {

using ir::Expr;

std::string argument_named(const model::Expression& operand) {
  return operand.name.substr(operand.name.starts_with(kArgumentPrefix) ? kArgumentPrefix.size() : 0);
}

Expr::Kind operator_of(model::Expression::Kind kind) {
  using enum model::Expression::Kind;
  if (kind == least || kind == greatest) return kind == least ? Expr::Kind::min : Expr::Kind::max;
  if (kind == all || kind == any) return kind == all ? Expr::Kind::bit_and : Expr::Kind::bit_or;
  return std::ranges::find(operator_codes(), static_cast<int>(kind), &Code<Expr::Kind>::theirs)->ours;
}

}  // namespace

std::int64_t Setting::size_of(const std::string& argument, std::size_t axis) const {
  const auto known = shapes.find(argument);
  return known != shapes.end() && axis < known->second.size() && known->second[axis] >= 0 ? known->second[axis]
                                                                                          : extent;
}

Expr Scalars::expr(const model::Expression& expression) {
  using Kind = model::Expression::Kind;
  if (expression.kind == Kind::constant) return expression.number;
  if (expression.kind == Kind::symbol) return symbol(expression.name);
  if (expression.kind == Kind::call) return call(expression);
  ir::Exprs operands = exprs(expression.operands);
  if (expression.kind == Kind::plus) return operands[0];
  if (expression.kind == Kind::negate) return Expr::make(Expr::Kind::sub, 0, operands[0]);
  if (expression.kind == Kind::logical_not) return Expr::make(Expr::Kind::eq, operands[0], 0);
  if (expression.kind >= Kind::all) {
    for (Expr& operand : operands) operand = Expr::make(Expr::Kind::ne, operand, 0);
  }
  return std::accumulate(operands.begin() + 1, operands.end(), operands[0], [&](const Expr& left, const Expr& right) {
    return Expr::make(operator_of(expression.kind), left, right);
  });
}

ir::Exprs Scalars::exprs(const model::Expressions& expressions) {
  ir::Exprs all;
  for (const model::Expression& each : expressions) all.push_back(expr(each));
  return all;
}

std::int64_t Scalars::integer(const model::Expression& expression) {
  const auto value = expr(expression).constant();
  if (!value) refuse("{} has no value", formats::excerpt(expression.text()));
  return *value;
}

Shape Scalars::integers(const model::Expressions& expressions) {
  Shape all;
  for (const model::Expression& each : expressions) all.push_back(integer(each));
  return all;
}

Expr Scalars::symbol(const std::string& name) {
  if (const auto found = defined.find(name); found != defined.end()) return found->second;
  if (const auto found = setting_.indices.find(name); found != setting_.indices.end()) return found->second;
  if (const auto resolved = resolve ? resolve(name) : std::nullopt) return *resolved;
  if (setting_.any_index) return *setting_.any_index;
  guessed.insert(name);
  return setting_.datum;
}

/// Without a file, neighbours differ, so that a wrong index shows.
std::int64_t Scalars::element(const std::string& argument, std::span<const model::Expression> indices) {
  const Shape at = integers({indices.begin(), indices.end()});
  const auto given = setting_.given.find(argument);
  if (given == setting_.given.end()) {
    const bool is_odd = std::ranges::count_if(at, [](std::int64_t index) { return index % 2 != 0; }) % 2 != 0;
    return std::max<std::int64_t>(setting_.datum - (is_odd ? 1 : 0), 0);
  }
  const Tensor& tensor = given->second;
  if (!std::ranges::equal(at, tensor.shape, [](auto index, auto extent) { return index >= 0 && index < extent; }))
    refuse("`{}` is {}, and has no element {}", formats::printable(argument), to_string(tensor.shape), to_string(at));
  std::int64_t flat = 0, value = 0;
  for (std::size_t axis = 0; axis < at.size(); ++axis) flat = flat * tensor.shape[axis] + at[axis];
  tensor.read(flat, 1, DType::i64, &value);
  return value;
}

/// After one entry of its own, a tensor's list has its offset, its shape, its raw shape and its valid shape.
Expr Scalars::argument_entry(std::string_view name, const model::Expressions& operands) {
  constexpr std::string_view kParts[] = {"_OFFSET", "_SHAPE", "_RAW_SHAPE", "_VALID_SHAPE"}, kFolded = "_MAYBE_CONST";
  const Shape given = integers(operands);
  std::span rest = given;
  if (name.ends_with(kFolded) && rest.size() > 2) {
    if (rest[0] == 1) return rest[1];
    name.remove_suffix(kFolded.size());
    rest = rest.subspan(2);
  }
  const auto part = std::ranges::find(kParts, name);
  const bool is_small = std::ranges::all_of(rest, [](auto number) { return number >= 0 && number <= INT32_MAX; });
  if (!is_small || rest.size() != (name.empty() ? 1 : 3) || (!name.empty() && part == std::end(kParts)))
    refuse("tileprobe does not know this form of COA_GET_PARAM{}", formats::printable(name));
  const std::int64_t index = name.empty() ? rest[0] : rest[1] + 1 + (part - kParts) * rest[0] + rest[2];
  if (index >= std::ssize(arguments)) refuse("it takes argument {} of its call, which has {}", index, arguments.size());
  return arguments[index];
}

Expr Scalars::call(const model::Expression& call) {
  using enum Expr::Kind;
  const std::string_view name = call.name;
  const model::Expressions& operands = call.operands;
  const auto is = [&](std::string_view wanted, std::size_t count) {
    return name == wanted && operands.size() == count;
  };
  const auto of_two = [&](Expr::Kind kind) { return Expr::make(kind, expr(operands[0]), expr(operands[1])); };
  const auto from = [&](std::size_t first) { return std::span(operands).subspan(first); };

  if (name.starts_with(kGetScalarArgument)) return argument_entry(name.substr(kGetScalarArgument.size()), operands);
  if (is(kGetParameterSize, 2)) return setting_.size_of(argument_named(operands[0]), integer(operands[1]));
  if (is("RUNTIME_GetViewValidShapeDim", 3)) return Expr::make(min, Expr::make(max, of_two(sub), 0), expr(operands[2]));
  if (is("RUNTIME_IsLoopBegin", 2)) return of_two(eq);
  if (is("RUNTIME_IsLoopEnd", 2)) return of_two(ge);
  if (is("RUNTIME_Min", 2)) return of_two(min);
  if (is("RUNTIME_Max", 2)) return of_two(max);
  if (is("RUNTIME_TernaryOP", 3)) return expr(operands[integer(operands[0]) != 0 ? 1 : 2]);
  if (is("tileprobe_bit_and", 2)) return of_two(bit_and);
  if (is("tileprobe_bit_or", 2)) return of_two(bit_or);
  if (is("RUNTIME_GetInputShapeDimSize", 1) && setting_.shapes.contains(argument_named(operands[0])))
    return std::ssize(setting_.shapes.at(argument_named(operands[0])));
  if (name == "RUNTIME_GetInputData" && operands.size() > 1) return element(argument_named(operands[0]), from(2));
  if (name.starts_with("RUNTIME_GetInputData") && !operands.empty())
    return element(argument_named(operands[0]), from(1));
  if (name.starts_with("RUNTIME_GetTensorData") && operands.size() > 3) return element("", from(4));
  refuse("tileprobe does not know the call {}", formats::excerpt(name));
}

}  // namespace tileprobe::graphs::reading
