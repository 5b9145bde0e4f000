#pragma once

// What one of PyPTO's graph files says, of any release, and of our own writer. It is plain data: nothing here knows
// what an opcode means. Numbers such as dtypes, memories and function types stay as the file has them.

#include <map>
#include <optional>

#include "graphs/model/expression.h"
#include "tensor/tensor.h"
#include "trace/site.h"

namespace tileprobe::graphs::model {

/// Names a tensor, a raw tensor, an operation or a function among those of its kind.
using Magic = std::int64_t;

inline constexpr int kGlobalMemory = 15;

/// From `first` up to `second`.
using Span = std::pair<std::int64_t, std::int64_t>;

/// The storage.
struct RawTensor {
  Magic magic = 0;
  int dtype = 0;
  int format = 0;  ///< 0 is ND, and 1 NZ.
  Shape shape;     ///< -1 where it is dynamic.
  std::string symbol;
  std::optional<Magic> alias_of;  ///< The function need not list that one.
};

/// A box in a raw tensor.
struct LogicalTensor {
  Magic magic = 0;
  Magic raw = 0;
  Shape shape;
  Shape offset;
  Expressions dynamic_offset;
  Expressions valid;                ///< Empty if the file gives none for the run time.
  std::optional<int> memory;        ///< Once memories are assigned.
  std::optional<int> memory_to_be;  ///< Where its readers want it.
  std::optional<Span> address;      ///< Its bytes in that memory, once it is allocated.
  std::int64_t subgraph = -1;
};

/// An entry of "op_attr". An element, {"data_type", "value"}, is its value.
struct Attribute {
  enum class Kind : std::uint8_t {
    null,  ///< Also an infinity or a NaN of the vendor's.
    lost,  ///< "Unsupported type": the vendor's writer left it out.
    integer,
    real,
    text,
    expression,
    list,
  };

  Kind kind = Kind::null;
  Expression expression;  ///< Of an integer too. A boolean is an integer.
  double real = 0;
  std::string characters;
  std::vector<Attribute> items;

  [[nodiscard]] std::string text() const;
};

/// The box that a view, an assemble or a copy takes of the larger tensor.
struct Transfer {
  Expressions offset;
  Expressions shape;      ///< Of a copy.
  Expressions raw_shape;  ///< Of a copy.
  Expressions valid;      ///< May be empty.
};

struct Call {
  std::string callee;  ///< Its hash.
  /// One list for each operand, inputs first, and then for other tensors of the callee.
  std::vector<Expressions> lists;
  /// What the callee's `COA_GET_PARAM` indexes: the lists in a row, after one entry of its own.
  Expressions arguments;
};

/// Of SYNC_SRC and SYNC_DST.
struct Flag {
  int from = 0;
  int to = 0;
  int id = 0;
};

struct Operation {
  std::string opcode;
  Magic magic = 0;
  std::vector<Magic> inputs;
  std::vector<Magic> outputs;
  std::optional<Transfer> transfer;  ///< Absent too if "attr" has a layout that we do not know.
  std::optional<Call> call;
  std::optional<Flag> flag;
  std::map<std::string, Attribute, std::less<>> attributes;
  Shape vec_tile;
  Shape cube_tile;
  std::int64_t subgraph = -1;
  std::int64_t latency = 0;
  std::string label;
  std::optional<Location> source;  ///< In the user's script.
  int line = 0;                    ///< In the graph file.

  [[nodiscard]] const Attribute* find(std::string_view key) const;
};

/// An incast or an outcast. A slot is a variable that bodies share.
struct Port {
  Magic tensor = 0;
  std::vector<std::int64_t> slots;
};

struct Loop {
  struct Path {
    Magic call = 0;
    std::vector<std::pair<Expression, bool>> conditions;  ///< Each with the truth that the path needs.
  };

  std::string index;
  Expression begin;
  Expression end;
  Expression step;
  std::vector<Path> paths;  ///< Empty unless it branches.
};

/// Where a body of our own files stands in its kernel at that moment. Our passes renumber tensors and symbols, and
/// change those that bodies share, so program.json cannot say.
struct Context {
  std::vector<Magic> parameters;  ///< Of the kernel.
  /// The loops and branches around the body, the outermost first, each with the number of the block that leads to it.
  std::vector<std::pair<Operation, std::int64_t>> enclosures;
  std::int64_t bodies = 0;  ///< How many of the kernel's are not empty.
};

/// Each operand and each port is among its tensors, and each tensor's storage among its raw tensors.
struct Function {
  std::string name;  ///< With its magic at the end.
  Magic magic = 0;
  std::string hash;
  int function_type = 0;
  std::optional<int> graph_type;  ///< 0 tensor, 1 tile, 2 execute, 3 block.
  std::optional<Magic> parent;
  std::optional<Magic> root;  ///< Of a body that has been lowered.
  std::optional<Location> source;
  std::vector<Port> incasts;
  std::vector<Port> outcasts;
  std::vector<Operation> operations;
  std::map<Magic, LogicalTensor> tensors;
  std::map<Magic, RawTensor> raw_tensors;
  std::optional<Loop> loop;
  std::optional<Context> context;

  [[nodiscard]] const LogicalTensor& tensor(Magic which) const { return tensors.at(which); }
  [[nodiscard]] const RawTensor& raw_of(Magic which) const { return raw_tensors.at(tensor(which).raw); }
  /// The raw tensor whose bytes a tensor has, through all aliases.
  [[nodiscard]] Magic storage_of(Magic which) const;
};

struct File {
  std::string path;
  bool is_own = false;  ///< tileprobe wrote it.
  std::optional<Magic> entry;
  std::vector<Function> functions;  ///< At least one.
};

/// Refuses, with the path and the line, what is no graph file, and one past 512 MiB, 16,000,000 values or 64 levels.
File read_graph_file(const std::string& path);

}  // namespace tileprobe::graphs::model
