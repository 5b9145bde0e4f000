#pragma once

// How PyPTO's graph JSON spells what our IR says. Each table serves both ways.

#include <span>
#include <string>
#include <string_view>

#include "ir/graph.h"

namespace tileprobe::graphs {

inline constexpr std::string_view kSchemaVersion = "2.0";
/// Numbers the rules by which our files say more than the schema.
inline constexpr int kOwnVersion = 1;
/// Before the upper-case name of an operation that has no row, since no opcode of PyPTO means quite the same.
inline constexpr std::string_view kOwnOpcodePrefix = "X_";
/// Before the name of an attribute that has no row, and before any member that PyPTO's files lack.
inline constexpr std::string_view kOwnKeyPrefix = "tileprobe_";
/// With an index, it gives a scalar argument of a LEAF.
inline constexpr std::string_view kGetScalarArgument = "RUNTIME_COA_GET_PARAM";
/// With `kArgumentPrefix` before a parameter's name, and an axis, it gives that extent.
inline constexpr std::string_view kGetParameterSize = "RUNTIME_GetInputShapeDim";
inline constexpr std::string_view kArgumentPrefix = "ARG_";

enum class ObjectKind : std::uint8_t { raw_tensor, tensor, operation, function };
enum class FunctionType : std::uint8_t { eager, fixed, entry, loop, loop_body };
enum class GraphType : std::uint8_t { tensor, tile, execute, block };
enum class NodeType : std::uint8_t { local, input, output };
enum class ExprTag : std::uint8_t { constant, symbol, operation };
inline constexpr int kCallOperator = 16;

/// The positional list "attr".
enum class AttrLayout : std::uint8_t { none, view, copy, call };

struct Opcode {
  std::string_view opcode;
  std::string_view operation;
  /// A text attribute that the opcode stands for.
  std::string_view key = {}, value = {};
  /// Chooses among rows that mean the same.
  bool (*applies)(const ir::Node&, const ir::Graph&) = nullptr;
  AttrLayout layout = AttrLayout::none;
  /// Tells apart the rows of one opcode, as the entry `kVariantKey` of "op_attr".
  int variant = -1;
};
inline constexpr std::string_view kVariantKey = "op_attr_cmp_operation";

std::span<const Opcode> opcodes();
/// The first row that fits; null if none does.
const Opcode* find_opcode(const ir::Node& node, const ir::Graph& graph);
/// That row's opcode, or else one of our own.
std::string opcode_of(const ir::Node& node, const ir::Graph& graph);

/// An entry of "op_attr" that PyPTO has too.
struct AttributeName {
  enum class Form : std::uint8_t { integer, flag, choice, element };

  std::string_view theirs;
  std::string_view key;
  Form form = Form::integer;
  std::span<const std::string_view> choices = {};  ///< Our texts, by their numbers.
};
std::span<const AttributeName> attribute_names();

template <typename Ours>
struct Code {
  Ours ours;
  int theirs = 0;
};
std::span<const Code<ir::Space>> memory_codes();
std::span<const Code<std::string_view>> pipe_codes();
std::span<const Code<ir::Expr::Kind>> operator_codes();

/// -1 if there is none.
template <typename Ours, typename Key>
int code_of(std::span<const Code<Ours>> codes, const Key& ours) {
  for (const Code<Ours>& code : codes) {
    if (code.ours == ours) return code.theirs;
  }
  return -1;
}

}  // namespace tileprobe::graphs
