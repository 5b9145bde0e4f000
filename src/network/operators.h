#pragma once

// A catalog's entries, gathered into the operators that ran.

#include <string>
#include <vector>

#include "dumps/catalog.h"

namespace tileprobe::network {

using dumps::Entry;
using Phase = dumps::Call::Phase;

/// It has at least one tensor.
struct Operator {
  const Entry* first = nullptr;      ///< Tells its names.
  std::vector<const Entry*> inputs;  ///< With the parameters.
  std::vector<const Entry*> outputs;

  [[nodiscard]] const std::string& run() const { return first->run; }
  [[nodiscard]] const std::string& type() const { return first->op_type; }
  /// A device's dump tells nothing of the call.
  [[nodiscard]] const dumps::Call& call() const;
  [[nodiscard]] bool is_module() const { return !call().module.empty() && call().phase != Phase::gradients; }
};

using Operators = std::vector<Operator>;

/// One folder's operators, in the order in which they ended: one step of one rank or device.
struct Part {
  std::string name;  ///< "step0/rank1"
  Operators operators;
};

/// By name, with numbers in order of value. They point into the catalog.
std::vector<Part> parts_of(const dumps::Catalog& catalog, const std::string& root);

/// Without the padding of a private layout.
const Shape& logical_shape(const Entry& entry);
std::int64_t logical_count(const Entry& entry);
Tensor load_logical(const Entry& entry);

/// Whether two operators' types are likely to name the same computation, as `MatMulV2` and `linear` do.
bool are_alike(const std::string& type, const std::string& other);

/// Lower-case words: {"batch", "mat", "mul", "v", "2"}.
std::vector<std::string> words_of(const std::string& type);

}  // namespace tileprobe::network
