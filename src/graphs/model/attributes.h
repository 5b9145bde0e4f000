#pragma once

// The parts of a graph file that are not plain JSON: expressions, "attr" and "op_attr".

#include "graphs/model/model.h"
#include "ir/forms/json_document.h"

namespace tileprobe::graphs::model {

/// The files write -1 as 2^64 - 1.
std::int64_t integer_of(const ir::JsonValue& value);
/// A hash is a string or a number.
std::string hash_of(const ir::JsonValue& value);

Expression read_expression(const ir::JsonValue& value);
Attribute read_attribute(const ir::JsonValue& value);

/// Gives the operation the transfer or the call that its "attr" holds. `rank` is that of its first input.
void read_positional(const ir::JsonValue& attr, std::size_t rank, Operation& operation);

}  // namespace tileprobe::graphs::model
