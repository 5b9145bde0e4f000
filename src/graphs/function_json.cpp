#include "graphs/function_json.h"

#include <algorithm>

#include "formats/pypto/dtypes.h"
#include "graphs/excerpt.h"
#include "graphs/operation_json.h"
#include "ir/operation.h"
#include "passes/hardware.h"

namespace tileprobe::graphs {
namespace {

/// FNV-1a, so that a file's name is the same on every host.
std::uint64_t hash_of(std::string_view text) {
  std::uint64_t hash = 0xCBF2'9CE4'8422'2325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100'0000'01B3;
  return hash;
}

}  // namespace

FunctionJson::FunctionJson(const Survey& survey, const Identity& identity, FunctionType type, GraphType graph_type,
                           Site site)
    : survey_(survey), graph_(survey.graph), magic_(identity.magic) {
  members_.add("kind", ObjectKind::function).add("rawname", Json::string(identity.rawname));
  members_.add("func_magicname", Json::string(identity.magicname())).add("funcmagic", identity.magic);
  if (identity.parent != 0) members_.add("parent_funcmagic", identity.parent);
  members_.add("functype", type).add("graphtype", graph_type);
  add_line(members_, site, graph_);
}

/// A tensor that a function neither takes nor makes is fresh in each of its runs.
bool FunctionJson::needs_no_operation(const ir::Node& node) const {
  if (node.results.empty()) return false;
  const ir::Value result = node.results.front();
  if (graph_.type(result).is_scalar) return survey_.is_spelt_out(result);
  return node.is("argument") || (node.is("declare") && !survey_.is_shared(result) &&
                                 !graph_.type(result).is_dynamic() && !node.attributes.has("valid"));
}

void FunctionJson::note(std::span<const ir::Value> read, std::span<const ir::Value> written) {
  for (const ir::Value value : read) tensors_[value].is_read = true;
  for (const ir::Value value : written) tensors_[value].is_written = true;
}

void FunctionJson::add(const ir::Node& node, const WrittenFunction* callee) {
  if (node.is("task")) {
    subgraph_ = subgraphs_++;
    for (const ir::Node& inner : node.blocks.front()) add(inner);
    subgraph_ = -1;
    return;
  }
  std::vector<ir::Value> read = node.operands, written;
  for (const ir::Value result : node.results) {
    if (graph_.type(result).is_scalar) continue;
    written.push_back(result);
    tensors_[result] = {.is_defined = !node.is("argument"), .maker = &node};
    if (node.is("argument")) tensors_[result].slot = node.attributes.integer("index");
  }
  if (needs_no_operation(node)) return;

  if (node.is("set_scalar")) read.clear();
  if (node.operation->writes_operand) {
    written = {read.front()};
    read.erase(read.begin());
  }
  if (callee != nullptr) {
    read.clear();
    for (const ir::Node& argument : ir::arguments_of(survey_.usage.callee(node).blocks.front())) {
      const ir::Value inner = argument.results.front();
      if (graph_.type(inner).is_scalar) continue;
      const ir::Value outer = node.operands[argument.attributes.integer("index")];
      if (survey_.usage.is_read[inner]) read.push_back(outer);
      if (survey_.usage.is_written[inner]) written.push_back(outer);
    }
  }
  note(read, written);
  const std::int64_t subgraph = callee != nullptr ? subgraphs_++ : subgraph_;
  JsonObject operation = operation_json(opcode_of(node, graph_), survey_.opmagic(node), read, written, subgraph);
  if (callee != nullptr) {
    add_callee(operation, callee->hash, callee->hash, node.attributes.exprs("scalars"), survey_);
    operation.add("program_funcmagic", callee->magic);
  }
  add_details(operation, node, survey_);
  operations_.add(operation);
}

std::size_t FunctionJson::add_call(const WrittenFunction& callee, std::uint64_t hash_of_root) {
  note(callee.incasts, callee.outcasts);
  JsonObject operation = operation_json("CALL", calls_, callee.incasts, callee.outcasts, -1);
  add_callee(operation, callee.hash, hash_of_root, {}, survey_);
  operations_.add(operation);
  return calls_++;
}

void FunctionJson::set_parameters(std::span<const ir::Value> parameters) {
  has_parameters_ = true;
  for (const ir::Value parameter : parameters) tensors_[parameter].slot = parameter;
  members_.add(own_key("parameters"), JsonArray::of(parameters));
}

Json FunctionJson::raw_tensor(ir::Value value, const Use& use) const {
  const auto& [type, value_name] = graph_.values[value];
  JsonObject raw;
  raw.add("kind", ObjectKind::raw_tensor).add("rawmagic", value).add("datatype", formats::pypto_code(type.dtype));
  raw.add("format", 0).add("rawshape", JsonArray::of(type.shape));
  if (!value_name.empty()) raw.add("symbol", Json::string(value_name));
  if (use.maker != nullptr && use.maker->is("alias")) raw.add("actual_rawmagic", use.maker->operands.front());
  return raw;
}

Json FunctionJson::tensor(ir::Value value, const Use& use, NodeType role) const {
  const ir::Type& type = graph_.type(value);
  const Json shape = JsonArray::of(type.shape);
  JsonObject box;
  box.add("kind", ObjectKind::tensor).add("magic", value).add("rawtensor", value).add("nodetype", role);
  box.add("offset", JsonArray::of(Shape(type.shape.size()))).add("shape", shape).add("validshape", shape);
  if (const auto* valid =
          use.maker != nullptr ? std::get_if<ir::Exprs>(use.maker->attributes.find("valid")) : nullptr) {
    JsonArray extents;
    for (const ir::Expr& extent : *valid) extents.add(survey_.expression(extent));
    box.add("dynvalidshape", extents);
  }
  if (survey_.has_spaces) {
    box.add("mem_type", JsonObject()
                            .add("asis", code_of(memory_codes(), type.space))
                            .add("tobe", code_of(memory_codes(), survey_.space_to_be(value))));
  }
  const bool is_placed = type.address && !type.is_dynamic();
  const std::int64_t start = is_placed ? *type.address : 0;
  const auto end = static_cast<std::uint64_t>(start) + (is_placed ? passes::bytes_on_chip(type) : 0);
  return box.add("mem_range", JsonArray().add(start).add(end)).add("mem_id", is_placed ? Json(value) : Json(-1));
}

WrittenFunction FunctionJson::finish(std::optional<std::uint64_t> hash) {
  WrittenFunction function{.magic = magic_};
  JsonArray incasts, outcasts, tensors(true), raw_tensors(true);
  for (const auto& [value, use] : tensors_) {
    const bool is_seen_outside = use.slot || (!has_parameters_ && survey_.is_shared(value));
    const bool is_incast = is_seen_outside && !use.is_defined && (use.is_read || !use.is_written);
    const bool is_outcast = is_seen_outside && use.is_written;
    const Json cast = JsonArray().add(value).add(JsonArray().add(use.slot.value_or(value)));
    if (is_incast) {
      incasts.add(cast);
      function.incasts.push_back(value);
    }
    if (is_outcast) {
      outcasts.add(cast);
      function.outcasts.push_back(value);
    }
    tensors.add(tensor(value, use, is_incast ? NodeType::input : is_outcast ? NodeType::output : NodeType::local));
    raw_tensors.add(raw_tensor(value, use));
  }
  members_.add("_total_subgraph_count", subgraphs_).add("incasts", incasts).add("outcasts", outcasts);
  members_.add("operations", operations_).add("tensors", tensors).add("rawtensors", raw_tensors);
  function.hash = hash ? *hash : hash_of(Json(members_).text);
  function.json = members_.add("hash", Json::string(std::to_string(function.hash)));
  return function;
}

std::uint64_t content_hash(std::span<const ir::Node> nodes, const Survey& survey) {
  return hash_of(excerpt_text(nodes, survey.graph.name, survey));
}

std::string document(const JsonArray& functions, const WrittenFunction& entry) {
  JsonObject file;
  file.add("version", Json::string(kSchemaVersion)).add(own_key("version"), kOwnVersion);
  file.add("entryhash", Json::string(std::to_string(entry.hash))).add("curr_funcmagic", entry.magic);
  return Json(file.add("functions", functions)).text + '\n';
}

}  // namespace tileprobe::graphs
