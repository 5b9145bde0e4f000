#include "driver/pl/args_recorder.h"

#include <set>

#include <fmt/core.h>

#include "ir/run/state.h"
#include "passes/tensor/value_lives.h"

namespace tileprobe::driver {
namespace {

using formats::DumpedArg;

bool lists_argument(const ir::Node& node) { return node.is("save") && node.attributes.has("argument"); }

std::string declared_direction(const ir::Node& argument) {
  return argument.attributes.has("declared") ? argument.attributes.text("declared") : "";
}

/// What a task does to each memory, by its owner.
struct Touches {
  Touches(const ir::Node& task, const std::vector<ir::Value>& owners) {
    ir::walk(task.blocks.front(), [&](const ir::Node& node) {
      if (lists_argument(node) && declared_direction(node).ends_with("Out"))
        has_declared_writer.insert(owners[node.operands.front()]);
      if (node.is("save") || node.is("alias") || node.is("size") || node.is("valid_size")) return;
      const bool writes = node.operation->writes_operand;
      const bool updates = node.attributes.flag("atomic") || node.attributes.has("combine");
      for (const ir::Value result : node.results) made.insert(result);
      if (writes) written.insert(owners[node.operands.front()]);
      for (std::size_t i = writes && !updates ? 1 : 0; i < node.operands.size(); ++i)
        read.insert(owners[node.operands[i]]);
    });
  }

  /// As the compiler does, it corrects an input that is written.
  [[nodiscard]] DumpedArg::Role role_of(const ir::Node& argument, ir::Value owner) const {
    using enum DumpedArg::Role;
    const std::string declared = declared_direction(argument);
    if (!argument.attributes.has("shape")) return input;
    if (declared == "Out" || made.contains(owner)) return output;
    if (declared == "InOut") return inout;
    if (!written.contains(owner) || has_declared_writer.contains(owner)) return input;
    return read.contains(owner) ? inout : output;
  }

  std::set<ir::Value> read, written, made, has_declared_writer;
};

bool is_row_major(const Shape& shape, const Shape& strides) {
  std::int64_t dense = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; dense *= shape[axis]) {
    if (shape[axis] != 1 && strides[axis] != dense) return false;
  }
  return true;
}

/// Empty if the view does not lie inside the memory, or starts inside a byte.
std::optional<Tensor> view_of(const Tensor& memory, const DumpedArg& arg) {
  std::int64_t last = arg.start_offset;
  for (std::size_t axis = 0; axis < arg.shape.size(); ++axis) last += (arg.shape[axis] - 1) * arg.strides[axis];
  const std::int64_t start_bits = arg.start_offset * bits(memory.dtype);
  if (count_of(arg.shape) == 0 || start_bits < 0 || start_bits % 8 != 0 || last >= memory.count()) return std::nullopt;
  return Tensor{memory.dtype, arg.shape, arg.strides, memory.data + start_bits / 8, memory.owner};
}

}  // namespace

ArgsRecorder::Kernel ArgsRecorder::describe(const ir::Node& task, const ir::Graph& graph) {
  if (owners_.empty()) owners_ = passes::memory_owners(graph);
  const std::string name = task.attributes.has("name") ? task.attributes.text("name") : "";
  const auto [id, is_new] = ids_.try_emplace({name, name.empty() ? task.site : kNoSite}, std::ssize(names_));
  if (is_new) names_.push_back(name.empty() ? fmt::format("{}_incore_{}", graph.name, id->second) : name);
  Kernel kernel{id->second};
  const Touches touches(task, owners_);
  ir::walk(task.blocks.front(), [&](const ir::Node& node) {
    if (lists_argument(node)) kernel.roles[&node] = touches.role_of(node, owners_[node.operands.front()]);
  });
  return kernel;
}

void ArgsRecorder::entered(ir::Step& step) {
  const ir::Node& task = step.node();
  if (!task.is("task")) return;
  ++tasks_;
  if (task.blocks.front().empty()) return;
  if (!kernels_.contains(&task)) kernels_[&task] = describe(task, step.state().graph);
  running_ = &kernels_[&task];
}

void ArgsRecorder::executed(ir::Step& step) {
  if (running_ == nullptr || !running_->roles.contains(&step.node())) return;
  const ir::Attributes& attributes = step.attributes();
  const DumpedArg::Role role = running_->roles.at(&step.node());
  const bool is_before = attributes.text("stage") == "before", is_marked = attributes.flag("marked");
  if (role == (is_before ? DumpedArg::Role::output : DumpedArg::Role::input) || (level_ == 1 && !is_marked)) return;
  DumpedArg arg{.task_id = tasks_ - 1,
                .func_ids = {running_->id},
                .index = step.integer("argument"),
                .role = role,
                .stage = is_before ? DumpedArg::Stage::before_dispatch : DumpedArg::Stage::after_completion,
                .is_scalar = !attributes.has("shape")};
  const ir::Held& held = step.held(0);
  if (arg.is_scalar) return writer_.add(arg, held.data);
  arg.shape = step.integers("shape");
  arg.strides = step.integers("strides");
  arg.start_offset = step.integer("start");
  arg.is_contiguous = is_row_major(arg.shape, arg.strides);
  Tensor memory = held.data;
  if (memory.shape != held.shape) {
    memory = packed(repeated_code(memory.dtype, held.shape, 0));
    copy_into(crop(memory, held.valid), crop(held.data, held.valid));
  }
  const std::optional<Tensor> view = view_of(packed(memory), arg);
  arg.start_offset = std::max<std::int64_t>(arg.start_offset, 0);
  writer_.add(arg, view.value_or(Tensor{memory.dtype, arg.shape}), view && (level_ < 3 || is_marked));
}

std::vector<std::string> ArgsRecorder::finish() {
  writer_.finish();
  return names_;
}

}  // namespace tileprobe::driver
