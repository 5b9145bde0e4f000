#include "verify/operation_dump.h"

#include <fmt/core.h>

#include "formats/pypto/description.h"
#include "formats/pypto/dtypes.h"
#include "ir/run/state.h"

namespace tileprobe::verify {
namespace {

/// Upstream numbers its functions. This is the kernel itself.
constexpr std::int64_t kFunction = 1;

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

void OperationDump::index(const ir::Graph& graph) {
  ir::walk(graph.body, [&](const ir::Node& node) {
    numbers_.emplace(&node, std::ssize(numbers_));
    if (node.is("alias") || node.is("argument")) other_names_[node.results.front()] = &node;
    if (!node.is("function")) return;
    for (const ir::Node& inner : node.blocks.front()) functions_[&inner] = numbers_.at(&node);
  });
}

ir::Value OperationDump::raw_of(ir::Value value) const {
  const auto found = other_names_.find(value);
  if (found == other_names_.end()) return value;
  const ir::Node& node = *found->second;
  return node.is("alias") ? raw_of(node.operands.front()) : call_->operands[node.attributes.integer("index")];
}

void OperationDump::executed(ir::Step& step) {
  const ir::Node& node = step.node();
  const ir::Graph& graph = step.state().graph;
  if (numbers_.empty()) index(graph);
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
  const ir::Value owner = raw_of(value);
  const bool is_in_task = functions_.contains(&node), is_copy = node.is("copy_in") || node.is("copy_out");
  const std::int64_t function = is_in_task ? functions_.at(&node) : kFunction;
  const std::string call = is_in_task ? std::to_string(numbers_.at(call_)) : "";
  const std::string stem = fmt::format("{}~{}~{}~{}~{}~{}~{}~{}", kFunction, call, formats::joined(indices, '@'),
                                       function, numbers_.at(&node), opcode_of(node), owner, value);
  const SavedTensor saved = folder_.save(phase_, stem, box);

  const bool has_offsets = std::get_if<ir::Exprs>(node.attributes.find("offsets")) != nullptr;
  Cells cells = operand_cells(step);
  cells.insert(cells.end(),
               {{"PATH_FUNC:func_magicname", phase_.function},
                {"PATH_FUNC:funcmagic", std::to_string(kFunction)},
                {"ROOT_FUNC:funcmagic", std::to_string(kFunction)},
                {"FUNC:funcmagic", std::to_string(function)},
                {"ROOT_CALL:opmagic", call},
                {"ROOT_CALL:rawmagic", is_in_task && is_copy ? std::to_string(raw_of(node.operands.front())) : ""},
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
                {"OP_ATTR_ATOMIC", node.operation->writes_operand && node.attributes.flag("atomic") ? "True" : ""},
                {"OP_IO_FLAG", fmt::format("o{}", output)}});
  folder_.list(saved, std::move(cells));
  latest_files_[value] = saved.file;
}

bool OperationDump::has_room_for(const Tensor& tensor) {
  if (is_full_) return false;
  bytes_ += bytes_of(tensor.dtype, tensor.count());
  is_full_ = ++files_ > most_files_ || bytes_ > most_bytes_;
  if (is_full_) {
    folder_.log(fmt::format("{} saves no more operations' outputs: the limits are {} files and {:.3g} GiB", phase_.name,
                            most_files_, static_cast<double>(most_bytes_) / 0x1p30));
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
    magics.append(separator) += std::to_string(raw_of(operand));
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
