#include "driver/tasks/tensor_dump.h"

#include <fmt/core.h>

#include "base/address.h"
#include "base/error.h"
#include "formats/pypto/tdump.h"
#include "ir/operations/bounds.h"
#include "ir/run/state.h"
#include "verify/clock.h"

namespace tileprobe::driver {
namespace {

/// What a node touches of a tensor in GM: the valid box of a copy, and otherwise all of it.
Box box_touched(ir::Step& step, std::size_t operand) {
  const ir::Node& node = step.node();
  const Shape& shape = step.shape(operand);
  const bool loads = node.is("copy_in") || node.is("view"), stores = node.is("copy_out") || node.is("assemble");
  if (operand > 0 || (!loads && !stores)) return {Shape(shape.size()), shape};
  Box box{{}, loads ? step.result().valid : step.valid(1)};
  for (const ir::Expr& offset : node.attributes.exprs("offsets"))
    box.offsets.push_back(offset.evaluate(step.state().scalars).value_or(0));
  return ir::clipped(box, shape);
}

}  // namespace

TensorDump::TensorDump(const TaskNames& names, verify::StagedFolder& output)
    : names_(names),
      output_(output),
      folder_(std::filesystem::path("dump_tensor_" + verify::folder_stamp()) / "device_0") {
  output_.make_folder(folder_);
}

void TensorDump::starting(const runtime::Task& task) {
  inputs_ = outputs_ = 0;
  tensors_.clear();
  for (const ir::Node& argument : ir::arguments_of(task.function->blocks.front())) {
    if (argument.attributes.has("rank"))
      tensors_[argument.results.front()] = task.call->operands[argument.attributes.integer("index")];
  }
}

void TensorDump::executed(const runtime::Task& task, ir::Step& step) {
  for (std::size_t i = 0; i < step.operand_count(); ++i) {
    const auto tensor = tensors_.find(step.node().operands[i]);
    if (tensor == tensors_.end()) continue;
    const bool is_output = i == 0 && step.node().operation->writes_operand;
    const std::string role = is_output ? fmt::format("output{}", outputs_++) : fmt::format("input{}", inputs_++);
    const graphs::CallNames& names = names_.of(task);
    const Tensor& whole = step.held(i).data;
    const Box box = box_touched(step, i);
    formats::TaskDump dump{.function_id = static_cast<std::uint32_t>(names.root_index),
                           .task_id = static_cast<std::uint32_t>(task.id),
                           .call_magic = static_cast<std::uint32_t>(names.call_magic),
                           .core = static_cast<std::int32_t>(names_.block_index(task)),
                           .raw_magic = static_cast<std::int32_t>(tensor->second),
                           .start = names_.ticks(task.start),
                           .end = names_.ticks(task.end),
                           .root_hash = names.root_hash,
                           .function_hash = names.leaf_hash,
                           .timestamp = static_cast<std::uint64_t>(verify::next_timestamp()),
                           .address = static_cast<std::uint64_t>(address_of(whole.data)),
                           .box = slice(whole, box),
                           .offsets = box.offsets,
                           .raw_shape = whole.shape};
    for (const auto& [loop, index] : task.loops)
      dump.loops.push_back({names_.index_name(*loop, dump.loops.size()), static_cast<std::int32_t>(index)});
    if (dump.fits()) write(formats::tdump_name(dump, task.sequence, role), formats::write_tdump(dump));
  }
}

/// A refusal during the run would pass for one of the graph.
void TensorDump::write(const std::string& name, std::string_view content) {
  try {
    if (!failure_) output_.write(folder_ / name, content);
  } catch (const InputError&) {
    failure_ = std::current_exception();
  }
}

void TensorDump::require_written() const {
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace tileprobe::driver
