#include "verify/operation_dump.h"

#include <fmt/core.h>

#include "formats/pypto/description.h"
#include "formats/pypto/dtypes.h"
#include "ir/run/state.h"

namespace tileprobe::verify {
namespace {

/// Upstream numbers its functions. Ours is the only one.
constexpr int kFunction = 1;

std::string opcode_of(const ir::Node& node) {
  std::string opcode(node.operation->name);
  for (char& c : opcode) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return opcode;
}

/// A declaration holds nothing yet, and a scalar operand is not a tensor to the user.
bool gives_data(const ir::Node& node, const ir::Type& type) {
  return !type.is_scalar && !node.is("declare") && !(node.is("full") && type.shape.empty());
}

std::string index_name(const ir::Node& loop, const ir::Graph& graph, std::size_t depth) {
  if (const auto* given = std::get_if<std::string>(loop.attributes.find("index_name"))) return *given;
  const std::string& own = graph.values[loop.results.front()].name;
  return own.empty() ? fmt::format("loop_idx_{}", depth) : own;
}

}  // namespace

void OperationDump::executed(ir::Step& step) {
  const ir::Node& node = step.node();
  const ir::Graph& graph = step.state().graph;
  if (numbers_.empty()) ir::walk(graph.body, [&](const ir::Node& each) { numbers_.emplace(&each, numbers_.size()); });
  std::size_t outputs = 0;
  if (node.operation->writes_operand) save(step, node.operands.front(), outputs++);
  for (const ir::Value result : node.results) {
    if (gives_data(node, graph.type(result))) save(step, result, outputs++);
  }
}

void OperationDump::iterating(const ir::Node& loop, std::int64_t index) {
  left(loop);
  loops_.push_back({&loop, index});
}

void OperationDump::left(const ir::Node& loop) {
  if (!loops_.empty() && loops_.back().loop == &loop) loops_.pop_back();
}

void OperationDump::save(ir::Step& step, ir::Value value, std::size_t output) {
  const ir::Node& node = step.node();
  ir::State& state = step.state();
  const ir::Held held = state.read(value);
  const Tensor box = crop(held.data, held.valid);
  if (!has_room_for(box)) return;

  Shape indices;
  for (const Iteration& iteration : loops_) indices.push_back(iteration.index);
  const ir::Value owner = state.owner_of(value);
  const std::string stem = fmt::format("{0}~~{1}~{0}~{2}~{3}~{4}~{5}", kFunction, formats::joined(indices, '@'),
                                       numbers_.at(&node), opcode_of(node), owner, value);
  const SavedTensor saved = folder_.save(phase_, stem, box);

  const bool has_offsets = std::get_if<ir::Exprs>(node.attributes.find("offsets")) != nullptr;
  Cells cells = operand_cells(step);
  cells.insert(cells.end(), {{"PATH_FUNC:func_magicname", phase_.function},
                             {"PATH_FUNC:funcmagic", std::to_string(kFunction)},
                             {"ROOT_FUNC:funcmagic", std::to_string(kFunction)},
                             {"FUNC:funcmagic", std::to_string(kFunction)},
                             {"LOOP_INFO", loop_info(state.graph)},
                             {":rawmagic", std::to_string(owner)},
                             {":rawshape", shape_cell(held.shape)},
                             {":datatype", std::string(formats::pypto_name(box.dtype))},
                             {":format", "0"},
                             {":symbol", state.graph.values[value].name},
                             {":magic", std::to_string(value)},
                             {":offset", shape_cell(Shape(held.shape.size()))},
                             {":shape", shape_cell(held.shape)},
                             {":validshape", shape_cell(held.valid)},
                             {"EVAL:dynvalidshape", shape_cell(held.valid)},
                             {":opmagic", std::to_string(numbers_.at(&node))},
                             {":opcode", opcode_of(node)},
                             {"OP_ATTR_SYM_OFFSET", has_offsets ? shape_cell(step.integers("offsets")) : ""},
                             {"OP_ATTR_ATOMIC", node.is("assemble") && node.attributes.flag("atomic") ? "True" : ""},
                             {"OP_IO_FLAG", fmt::format("o{}", output)}});
  folder_.list(saved, std::move(cells));
  latest_files_[value] = saved.file;
}

bool OperationDump::has_room_for(const Tensor& tensor) {
  if (is_full_) return false;
  bytes_ += bytes_of(tensor.dtype, tensor.count());
  is_full_ = ++files_ > kMaxFiles || bytes_ > kMaxGiB << 30;
  if (is_full_) {
    folder_.log(fmt::format("{} saves no more operations' outputs: the limits are {} files and {} GiB", phase_.name,
                            kMaxFiles, kMaxGiB));
  }
  return !is_full_;
}

Cells OperationDump::operand_cells(const ir::Step& step) const {
  std::string files, shapes, magics;
  const std::size_t first = step.node().operation->writes_operand ? 1 : 0;
  for (std::size_t i = first; i < step.operand_count(); ++i) {
    const ir::Value operand = step.node().operands[i];
    const char* separator = i > first ? ";" : "";
    const auto latest = latest_files_.find(operand);
    files.append(separator) += latest != latest_files_.end() ? latest->second : "";
    shapes.append(separator) += shape_cell(step.valid(i));
    magics.append(separator) += std::to_string(step.state().owner_of(operand));
  }
  return {{"INPUT:FILENAMES", files}, {"INPUT:validshape", shapes}, {"INPUT:rawmagic", magics}};
}

std::string OperationDump::loop_info(const ir::Graph& graph) const {
  std::string info;
  for (std::size_t depth = 0; depth < loops_.size(); ++depth)
    info += fmt::format("{}{}={}", depth > 0 ? "@" : "", index_name(*loops_[depth].loop, graph, depth),
                        loops_[depth].index);
  return info;
}

}  // namespace tileprobe::verify
