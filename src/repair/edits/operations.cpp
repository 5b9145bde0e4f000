#include "repair/edits/operations.h"

#include <algorithm>

namespace tileprobe::repair {
namespace {

using enum Operation::Family;

// clang-format off
constexpr Operation kOperations[] = {
    {"add", binary, "sub mul", {"+", "+=", "Add", "Adds", "add", "add"}},
    {"sub", binary, "add", {"-", "-=", "Sub", "", "sub", "sub"}},
    {"mul", binary, "div add", {"*", "*=", "Mul", "Muls", "mul", "mul"}},
    {"div", binary, "mul", {"/", "/=", "Div", "", "div", "div"}},
    {"max", binary, "min", {"", "", "Max", "Maxs", "maximum", "maximum"}},
    {"min", binary, "max", {"", "", "Min", "Mins", "minimum", "minimum"}},
    {"exp", unary, "log exp2", {"", "", "Exp", "", "exp", "exp"}},
    {"exp2", unary, "exp", {"", "", "", "", "exp2", "exp2"}},
    {"expm1", unary, "exp", {"", "", "", "", "expm1", "expm1"}},
    {"log", unary, "exp log2", {"", "", "Ln", "", "log", "log"}},
    {"log2", unary, "log", {"", "", "", "", "log2", "log2"}},
    {"log10", unary, "log", {"", "", "", "", "log10", "log10"}},
    {"log1p", unary, "log", {"", "", "", "", "log1p", "log1p"}},
    {"sqrt", unary, "rsqrt", {"", "", "Sqrt", "", "sqrt", "sqrt"}},
    {"rsqrt", unary, "sqrt reciprocal", {"", "", "Rsqrt", "", "rsqrt", "rsqrt"}},
    {"reciprocal", unary, "rsqrt", {"", "", "Reciprocal", "", "reciprocal", "reciprocal"}},
    {"abs", unary, "relu neg", {"", "", "Abs", "", "abs", "abs"}},
    {"relu", unary, "abs", {"", "", "Relu", "", "relu", "relu"}},
    {"neg", unary, "abs", {"", "", "", "", "neg", "negative"}},
    {"tanh", unary, "sigmoid erf", {"", "", "Tanh", "", "tanh", "tanh"}},
    {"sigmoid", unary, "tanh", {"", "", "Sigmoid", "", "sigmoid", "sigmoid"}},
    {"erf", unary, "tanh", {"", "", "Erf", "", "erf", "erf"}},
    {"sin", unary, "cos", {"", "", "Sin", "", "sin", "sin"}},
    {"cos", unary, "sin", {"", "", "Cos", "", "cos", "cos"}},
    {"nearest_even", unary, "down toward_zero", {"", "", "", "", "round", "round"}},
    {"down", unary, "nearest_even up", {"", "", "", "", "floor", "floor"}},
    {"up", unary, "nearest_even down", {"", "", "", "", "ceil", "ceil"}},
    {"toward_zero", unary, "nearest_even down", {"", "", "", "", "trunc", "trunc"}},
    {"sum", reduction, "max mean", {"", "BlockReduceSum", "ReduceSum", "WholeReduceSum", "sum", "sum"}},
    {"max", reduction, "min sum", {"", "BlockReduceMax", "ReduceMax", "WholeReduceMax", "amax", "max"}},
    {"min", reduction, "max", {"", "BlockReduceMin", "ReduceMin", "WholeReduceMin", "amin", "min"}},
    {"mean", reduction, "sum", {"", "", "", "", "", "mean"}},
    {"lt", relation, "le gt", {"<", "", "LT", "", "lt", "less"}},
    {"le", relation, "lt ge", {"<=", "", "LE", "", "le", "less_equal"}},
    {"gt", relation, "ge lt", {">", "", "GT", "", "gt", "greater"}},
    {"ge", relation, "gt le", {">=", "", "GE", "", "ge", "greater_equal"}},
    {"eq", relation, "ne", {"==", "", "EQ", "", "eq", ""}},
    {"ne", relation, "eq", {"!=", "", "NE", "", "ne", ""}},
};
// clang-format on

}  // namespace

std::span<const Operation> operations() { return kOperations; }

const Operation* operation_named(Text name) {
  const auto* found = std::ranges::find(kOperations, name, &Operation::name);
  return found == std::end(kOperations) ? nullptr : found;
}

}  // namespace tileprobe::repair
