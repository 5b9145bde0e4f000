#pragma once

#include "repair/edits/lead.h"
#include "repair/edits/writing.h"

// What the text of an Ascend C kernel says of its tensors, buffers and pipes.
namespace tileprobe::repair {

bool is_global(const Program& program, const Expr& tensor);
/// The `float` of `LocalTensor<float>`; empty if it is not known.
Text element_type(const Program& program, const Expr& tensor);

/// The call that takes a local tensor from its queue or its buffer; null if there is none.
const Expr* taking_of(const Program& program, const Expr& tensor);
/// The calls `object.method(...)`.
std::vector<const Expr*> calls_on(const Program& program, Text object, Text method);
/// The `InitBuffer` of a local tensor's memory; null if there is none.
const Expr* allocation_of(const Program& program, const Expr& tensor);

/// Whether it is a statement such as `Add(z, x, y, count)`, with a local tensor for its first argument.
bool is_vector_call(const Program& program, const Statement& statement);
/// The pipe on which it runs, as `HardEvent` spells it.
Text pipe_of(const Program& program, const Statement& statement);
/// What makes one pipe wait for another, or for itself.
Lines sync_lines(const Lead& lead, Text from, Text to);
/// Steps on the vector pipe, with the barriers that the file writes between such steps.
Lines vector_steps(const Lead& lead, const Lines& steps);

/// A new buffer, as large as that of some tensor.
struct Scratch {
  std::string name;
  std::string declaration;  ///< Of the tensor `name`, for the place of use.
  Changes changes;
};
std::optional<Scratch> scratch_like(const Lead& lead, const Expr& tensor, Text name, Text type);

}  // namespace tileprobe::repair
