#pragma once

// What the front end of the `pl` dialect makes of a dump. It parses the text, and executes none of it.

#include <functional>
#include <memory>
#include <variant>

#include "ir/graph.h"

namespace tileprobe::driver {

/// Why a dump cannot be used.
struct DumpFlaw {
  std::string message;
  int line = 1;
};

struct DumpParameter {
  std::string name;
  ir::Type type;                     ///< Of the shape `[]` for a scalar.
  std::vector<std::string> extents;  ///< The name of each that a launch fixes.
  bool is_scalar = false;
};

struct DumpSignature {
  std::string entry;
  int line = 0;
  std::vector<DumpParameter> parameters;
};

struct Dump {
  std::string stem;  ///< "35_after_AllocateMemoryAddr"
  std::string pass;
  std::string path;
  std::string text;
  std::optional<DumpFlaw> flaw;
  bool has_moves = false;      ///< Each value is made in the buffer that a loop or a branch hands on, or moved there.
  bool has_addresses = false;  ///< An offset counts from the start of its memory, and not of its allocation.
};

/// The shape of a tensor, or the value of a scalar.
using DumpArgument = std::variant<Shape, std::int64_t, double>;

struct DumpReader {
  std::function<std::variant<DumpSignature, DumpFlaw>(const Dump&)> signature;
  /// Of the entry that `signature` last found. The graph's parameters are its tensors.
  std::function<std::variant<std::shared_ptr<ir::Graph>, DumpFlaw>(const Dump&, const std::vector<DumpArgument>&)>
      translate;
};

}  // namespace tileprobe::driver
