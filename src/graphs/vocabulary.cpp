#include "graphs/vocabulary.h"

#include <algorithm>
#include <cctype>

#include "ir/operation.h"

namespace tileprobe::graphs {
namespace {
namespace words {

using ir::Graph;
using ir::Node;
using ir::Space;

template <Space kSpace>
bool fills(const Node& node, const Graph& graph) {
  return graph.type(node.results[0]).space == kSpace && graph.type(node.operands[0]).space == Space::l1;
}

bool accumulates(const Node& node, const Graph& graph) {
  return node.operands.size() > 2 && graph.type(node.operands[2]).shape == graph.type(node.results[0]).shape &&
         graph.type(node.operands[2]).space != Space::bias;
}

bool along_rows(const Node& node, const Graph& graph) {
  return node.attributes.integer("axis") + 1 == std::ssize(graph.type(node.operands[0]).shape);
}

bool has_one_operand(const Node& node, const Graph& /*graph*/) { return node.operands.size() == 1; }

constexpr Opcode comparison(std::string_view operation, int variant) {
  return {.opcode = "CMP", .operation = operation, .variant = variant};
}

// clang-format off
constexpr Opcode kOpcodes[] = {
    {"L1_TO_L0A", "view",     {}, {}, fills<Space::l0a>, AttrLayout::copy},
    {"L1_TO_L0B", "view",     {}, {}, fills<Space::l0b>, AttrLayout::copy},
    {"VIEW",      "view",     {}, {}, nullptr,           AttrLayout::view},
    {"ASSEMBLE",  "assemble", {}, {}, nullptr,           AttrLayout::view},
    {"COPY_IN",   "copy_in",  {}, {}, nullptr,           AttrLayout::copy},
    {"COPY_OUT",  "copy_out", {}, {}, nullptr,           AttrLayout::copy},
    {"CALL",      "call",     {}, {}, nullptr,           AttrLayout::call},

    {"SYNC_SRC", "set_flag"}, {"SYNC_DST", "wait_flag"},
    {"BAR.V", "barrier", "pipe", "V"}, {"BAR.M", "barrier", "pipe", "M"},

    {"A_MULACC_B", "matmul", {}, {}, accumulates}, {"A_MUL_B", "matmul"},

    {"ROWSUM_SINGLE",    "reduce",     "kind", "sum",  along_rows}, {"ROWSUMLINE",  "reduce", "kind", "sum"},
    {"ROWPROD_SINGLE",   "reduce",     "kind", "prod", along_rows}, {"ROWPRODLINE", "reduce", "kind", "prod"},
    {"ROWMAX_SINGLE",    "reduce",     "kind", "max",  along_rows}, {"ROWMAXLINE",  "reduce", "kind", "max"},
    {"ROWMIN_SINGLE",    "reduce",     "kind", "min",  along_rows}, {"ROWMINLINE",  "reduce", "kind", "min"},
    {"ROWARGMAX_SINGLE", "arg_reduce", "kind", "max",  along_rows},
    {"ROWARGMIN_SINGLE", "arg_reduce", "kind", "min",  along_rows},
    {"CUM_SUM",          "scan",       "kind", "sum"},              {"CUM_PROD",    "scan",   "kind", "prod"},

    comparison("eq", 0), comparison("ne", 1), comparison("lt", 2),
    comparison("le", 3), comparison("gt", 4), comparison("ge", 5),

    {"ADD", "add"},         {"SUB", "sub"},           {"MUL", "mul"},             {"DIV", "div"},
    {"MAXIMUM", "max"},     {"MINIMUM", "min"},       {"POW", "pow"},             {"ATAN2", "atan2"},
    {"HYPOT", "hypot"},     {"COPYSIGN", "copysign"}, {"MOD", "fmod"},            {"REM", "remainder"},
    {"GCD", "gcd"},         {"FLOORDIV", "floor_div"},{"BITWISEAND", "bit_and"},  {"BITWISEOR", "bit_or"},
    {"ABS", "abs"},         {"NEG", "neg"},           {"BITWISEXOR", "bit_xor"},  {"BITWISENOT", "bit_not"},
    {"SIGN", "sign"},       {"SIGNBIT", "signbit"},   {"RELU", "relu"},           {"RECIPROCAL", "reciprocal"},
    {"SQRT", "sqrt"},       {"RSQRT", "rsqrt"},       {"EXP", "exp"},             {"EXP2", "exp2"},
    {"EXPM1", "expm1"},     {"LN", "log"},            {"Log1p", "log1p"},         {"ERF", "erf"},
    {"ERFC", "erfc"},       {"SIN", "sin"},           {"COS", "cos"},             {"TAN", "tan"},
    {"ASIN", "asin"},       {"ACOS", "acos"},         {"ATAN", "atan"},           {"SINH", "sinh"},
    {"COSH", "cosh"},       {"TANH", "tanh"},         {"ASINH", "asinh"},         {"ACOSH", "acosh"},
    {"ATANH", "atanh"},     {"WHERE_TT", "where"},    {"CAST", "cast"},           {"VEC_DUP", "full"},
    {"RESHAPE", "reshape"}, {"EXPAND", "expand"},     {"VIEW_TYPE", "bitcast"},   {"REGISTER_COPY", "clone"},
    {"CONCAT", "concat"},   {"GATHER", "index_select"}, {"GATHER_ELEMENT", "gather"},
    {"BITWISELEFTSHIFT", "shift_left"}, {"BITWISERIGHTSHIFT", "shift_right"},     {"INTERLEAVE", "interleave"},
    {"DEINTERLEAVE_SINGLE", "deinterleave", {}, {}, has_one_operand},             {"DEINTERLEAVE", "deinterleave"},
};

constexpr std::string_view kCastModes[] = {"", "nearest_even", "nearest_away", "down", "up", "toward_zero", "odd"};
constexpr std::string_view kSaturationModes[] = {"saturate", "wrap"};

using enum AttributeName::Form;
constexpr AttributeName kAttributeNames[] = {
    {"op_attr_AXIS",       "axis"},
    {"op_attr_atomic_add", "atomic"},
    {"op_attr_trans_a",    "a_trans",  flag},
    {"op_attr_trans_b",    "b_trans",  flag},
    {"op_attr_mode",       "round",    choice, kCastModes},
    {"op_attr_satmode",    "overflow", choice, kSaturationModes},
    {"SCALAR",             "value",    element},
};

constexpr Code<Space> kMemoryCodes[] = {
    {Space::ub, 0}, {Space::l1, 1}, {Space::l0a, 2}, {Space::l0b, 3}, {Space::l0c, 4}, {Space::bias, 12},
    {Space::global, 15},
};
constexpr Code<std::string_view> kPipeCodes[] = {
    {"S", 0}, {"V", 1}, {"M", 2}, {"MTE1", 3}, {"MTE2", 4}, {"MTE3", 5}, {"FIX", 10},
};
using Kind = ir::Expr::Kind;
constexpr Code<Kind> kOperatorCodes[] = {
    {Kind::add, 3}, {Kind::sub, 4}, {Kind::mul, 5}, {Kind::div, 6}, {Kind::rem, 7}, {Kind::eq, 8}, {Kind::ne, 9},
    {Kind::lt, 10}, {Kind::le, 11}, {Kind::gt, 12}, {Kind::ge, 13}, {Kind::min, 14}, {Kind::max, 15},
};
// clang-format on

}  // namespace words
}  // namespace

std::span<const Opcode> opcodes() { return words::kOpcodes; }
std::span<const AttributeName> attribute_names() { return words::kAttributeNames; }
std::span<const Code<ir::Space>> memory_codes() { return words::kMemoryCodes; }
std::span<const Code<std::string_view>> pipe_codes() { return words::kPipeCodes; }
std::span<const Code<ir::Expr::Kind>> operator_codes() { return words::kOperatorCodes; }

const Opcode* find_opcode(const ir::Node& node, const ir::Graph& graph) {
  const Opcode* found = std::ranges::find_if(words::kOpcodes, [&](const Opcode& row) {
    return node.is(row.operation) && (row.key.empty() || node.attributes.text(row.key) == row.value) &&
           (row.applies == nullptr || row.applies(node, graph));
  });
  return found == std::end(words::kOpcodes) ? nullptr : found;
}

std::string opcode_of(const ir::Node& node, const ir::Graph& graph) {
  if (const Opcode* row = find_opcode(node, graph)) return std::string(row->opcode);
  std::string opcode(kOwnOpcodePrefix);
  for (const unsigned char letter : node.operation->name) opcode += static_cast<char>(std::toupper(letter));
  return opcode;
}

}  // namespace tileprobe::graphs
