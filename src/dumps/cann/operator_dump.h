#pragma once

// CANN's operator dump: the length of a protobuf header, the header, and then the operands' elements with no gaps.

#include <string>
#include <vector>

#include "base/file.h"
#include "dumps/catalog.h"

namespace tileprobe::dumps {

bool is_operator_dump(const std::string& path, std::string_view content);
void read_operator_dump(const std::string& path, const Bytes& content, Catalog& catalog);

/// One launch of an operator, to be written.
struct OperatorDump {
  struct Operand {
    Tensor tensor;  ///< As it is stored.
    std::string layout = "ND";
    std::optional<Shape> original_shape;  ///< The tensor's own, unless it is given.
    std::uint64_t address = 0;
    std::int64_t argument = 0;  ///< Its place among the kernel's.
  };

  std::string op_type;
  std::string op_name;
  std::int64_t task = 0;
  std::int64_t stream = 0;
  std::int64_t time = 0;  ///< Microseconds since 1970.
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
};

/// Writes TYPE.NAME.TASK.STREAM.TIME into a folder, which is made if need be, and gives its path. A name that is too
/// long becomes a hash, and a line of mapping.csv.
std::string write_operator_dump(const std::string& folder, const OperatorDump& dump);

}  // namespace tileprobe::dumps
