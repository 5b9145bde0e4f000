#include "graphs/model/model.h"

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "formats/json_limits.h"
#include "formats/wording.h"
#include "graphs/model/attributes.h"
#include "graphs/vocabulary.h"

namespace tileprobe::graphs::model {
namespace {

constexpr std::size_t kMostAxes = 16;

/// Null too for a member that is null.
const ir::JsonValue* member(const ir::JsonValue& object, std::string_view key) {
  const ir::JsonValue* found = object.find(key);
  return found != nullptr && found->kind != ir::JsonValue::Kind::null ? found : nullptr;
}

std::optional<std::int64_t> number(const ir::JsonValue& object, std::string_view key) {
  const ir::JsonValue* found = member(object, key);
  return found != nullptr ? std::optional(integer_of(*found)) : std::nullopt;
}

int code(const ir::JsonValue& object, std::string_view key) {
  return static_cast<int>(number(object, key).value_or(0));
}

std::string text(const ir::JsonValue& object, std::string_view key) {
  const ir::JsonValue* found = member(object, key);
  return found != nullptr ? found->string() : "";
}

std::span<const ir::JsonValue> items(const ir::JsonValue& object, std::string_view key) {
  const ir::JsonValue* found = member(object, key);
  return found != nullptr ? found->items() : std::span<const ir::JsonValue>();
}

template <typename List>
List numbers(std::span<const ir::JsonValue> values) {
  List list;
  for (const ir::JsonValue& value : values) list.push_back(integer_of(value));
  return list;
}

Shape extents(const ir::JsonValue& list) {
  if (list.items().size() > kMostAxes) list.fail(fmt::format("a tensor has more than {} axes", kMostAxes));
  return numbers<Shape>(list.items());
}

Expressions expressions(const ir::JsonValue& object, std::string_view key) {
  Expressions list;
  for (const ir::JsonValue& value : items(object, key)) list.push_back(read_expression(value));
  return list;
}

std::optional<Location> source_of(const ir::JsonValue& object) {
  if (text(object, "file").empty()) return std::nullopt;
  return Location{text(object, "file"), code(object, "line")};
}

/// Old files spell some keys with a dot.
const ir::JsonValue* memory_member(const ir::JsonValue& tensor, std::string key) {
  if (const ir::JsonValue* found = member(tensor, key)) return found;
  std::ranges::replace(key, '_', '.');
  return member(tensor, key);
}

/// Old files have one for each subgraph.
std::optional<Span> address_of(const ir::JsonValue& range) {
  if (range.kind == ir::JsonValue::Kind::object) {
    for (const ir::JsonValue& each : range.children) {
      if (const auto found = address_of(each)) return found;
    }
    return std::nullopt;
  }
  const auto ends = numbers<std::vector<std::int64_t>>(range.items());
  return ends.size() == 2 && ends[0] >= 0 && ends[0] < ends[1] ? std::optional(Span{ends[0], ends[1]}) : std::nullopt;
}

LogicalTensor read_tensor(const ir::JsonValue& json) {
  LogicalTensor tensor{.magic = json.at("magic").integer(),
                       .raw = json.at("rawtensor").integer(),
                       .shape = extents(json.at("shape")),
                       .dynamic_offset = expressions(json, "dynoffset"),
                       .valid = expressions(json, "dynvalidshape"),
                       .subgraph = number(json, "subgraphid").value_or(-1)};
  tensor.offset = items(json, "offset").empty() ? Shape(tensor.shape.size()) : extents(json.at("offset"));
  if (const ir::JsonValue* memory = memory_member(json, "mem_type")) {
    tensor.memory = code(*memory, "asis");
    tensor.memory_to_be = code(*memory, "tobe");
  }
  if (const ir::JsonValue* range = memory_member(json, "mem_range")) tensor.address = address_of(*range);
  return tensor;
}

Magic listed_tensor(const ir::JsonValue& magic, const Function& function) {
  if (!function.tensors.contains(magic.integer()))
    magic.fail(fmt::format("the function has no tensor {}", magic.integer()));
  return magic.integer();
}

std::vector<Port> read_ports(std::span<const ir::JsonValue> list, const Function& function) {
  std::vector<Port> ports;
  for (const ir::JsonValue& port : list) {
    if (port.kind != ir::JsonValue::Kind::array || port.items().size() != 2) {
      ports.push_back({listed_tensor(port, function)});
    } else {
      ports.push_back(
          {listed_tensor(port.items()[0], function), numbers<std::vector<std::int64_t>>(port.items()[1].items())});
    }
  }
  return ports;
}

/// Later releases write each size as two words, the low one first. A size is never 0.
Shape tile_sizes(const ir::JsonValue& tile, std::string_view key) {
  Shape sizes;
  for (const ir::JsonValue& word : items(tile, key)) {
    if (word.whole != 0 && sizes.size() < kMostAxes) sizes.push_back(word.whole);
  }
  return sizes;
}

Operation read_operation(const ir::JsonValue& json, const Function& function) {
  Operation operation{.opcode = json.at("opcode").string(),
                      .magic = json.at("opmagic").integer(),
                      .subgraph = number(json, "subgraphid").value_or(-1),
                      .latency = number(json, "latency").value_or(0),
                      .source = source_of(json),
                      .line = static_cast<int>(json.at("opcode").line)};
  for (const ir::JsonValue& magic : items(json, "ioperands"))
    operation.inputs.push_back(listed_tensor(magic, function));
  for (const ir::JsonValue& magic : items(json, "ooperands"))
    operation.outputs.push_back(listed_tensor(magic, function));
  if (operation.opcode == "CALL") {
    const ir::JsonValue* callee = member(json, "calleehash");
    operation.call = {callee != nullptr ? hash_of(*callee) : ""};
  }
  if (const ir::JsonValue* attr = member(json, "attr"))
    read_positional(*attr, operation.inputs.empty() ? 0 : function.tensor(operation.inputs[0]).shape.size(), operation);
  if (const ir::JsonValue* named = member(json, "op_attr")) {
    named->require(ir::JsonValue::Kind::object);
    for (const ir::JsonValue& entry : named->children) operation.attributes[entry.key] = read_attribute(entry);
  }
  if (const ir::JsonValue* queue = member(json, "sync_queue"); queue != nullptr && operation.opcode.starts_with("SYNC"))
    operation.flag = {code(*queue, "pipe_id"), code(*queue, "trig_pipe"), code(*queue, "event_id")};
  if (const ir::JsonValue* tile = member(json, "tile"); tile != nullptr && tile->kind == ir::JsonValue::Kind::object) {
    operation.vec_tile = tile_sizes(*tile, "vec");
    operation.cube_tile = tile_sizes(*tile, "cube");
  }
  if (const ir::JsonValue* label = member(json, "semantic_label")) {
    if (label->kind == ir::JsonValue::Kind::object) operation.label = text(*label, "label");
    if (label->kind == ir::JsonValue::Kind::array && !label->children.empty())
      operation.label = label->children.front().characters;
  }
  return operation;
}

const std::vector<ir::JsonValue>& pair_of(const ir::JsonValue& value) {
  if (value.items().size() != 2) value.fail("a path of a loop is not made of pairs");
  return value.items();
}

Loop read_loop(const ir::JsonValue& json) {
  Loop loop{json.at("itername").string(), read_expression(json.at("begin")), read_expression(json.at("end")),
            read_expression(json.at("step"))};
  for (const ir::JsonValue& path : items(json, "paths")) {
    Loop::Path& made = loop.paths.emplace_back(pair_of(path)[0].integer());
    for (const ir::JsonValue& condition : path.items()[1].children)
      made.conditions.emplace_back(read_expression(pair_of(condition)[0]), integer_of(condition.items()[1]) != 0);
  }
  return loop;
}

Function read_function(const ir::JsonValue& json) {
  Function function{.name = json.at("func_magicname").string(),
                    .magic = number(json, "funcmagic").value_or(0),
                    .hash = member(json, "hash") != nullptr ? hash_of(json.at("hash")) : "",
                    .function_type = code(json, "functype"),
                    .parent = number(json, "parent_funcmagic"),
                    .root = number(json, "root_func_magic"),
                    .source = source_of(json)};
  if (member(json, "graphtype") != nullptr) function.graph_type = code(json, "graphtype");
  for (const ir::JsonValue& raw : items(json, "rawtensors")) {
    const Magic magic = raw.at("rawmagic").integer();
    function.raw_tensors[magic] = {magic,
                                   static_cast<int>(raw.at("datatype").integer()),
                                   code(raw, "format"),
                                   extents(raw.at("rawshape")),
                                   text(raw, "symbol"),
                                   number(raw, "actual_rawmagic")};
  }
  for (const ir::JsonValue& each : items(json, "tensors")) {
    LogicalTensor tensor = read_tensor(each);
    if (!function.raw_tensors.contains(tensor.raw))
      each.fail(fmt::format("the function has no raw tensor {}", tensor.raw));
    function.tensors[tensor.magic] = std::move(tensor);
  }
  function.incasts = read_ports(items(json, "incasts"), function);
  function.outcasts = read_ports(items(json, "outcasts"), function);
  for (const ir::JsonValue& each : items(json, "operations"))
    function.operations.push_back(read_operation(each, function));
  if (const ir::JsonValue* loop = member(json, "dynamic"); loop != nullptr && loop->find("itername") != nullptr)
    function.loop = read_loop(*loop);
  if (const ir::JsonValue* given = member(json, std::string(kOwnKeyPrefix) + "context")) {
    Context& context = function.context.emplace(numbers<std::vector<Magic>>(items(*given, "parameters")));
    for (const ir::JsonValue& each : items(*given, "enclosures"))
      context.enclosures.emplace_back(read_operation(each, function), code(each, "block"));
    std::ranges::reverse(context.enclosures);
    context.bodies = code(*given, "bodies");
  }
  return function;
}

}  // namespace

const Attribute* Operation::find(std::string_view key) const {
  const auto found = attributes.find(key);
  return found != attributes.end() ? &found->second : nullptr;
}

Magic Function::storage_of(Magic which) const {
  Magic raw = tensor(which).raw;
  for (std::size_t steps = raw_tensors.size(); steps > 0 && raw_tensors.contains(raw); --steps) {
    const std::optional<Magic>& alias_of = raw_tensors.at(raw).alias_of;
    if (!alias_of) break;
    raw = *alias_of;
  }
  return raw;
}

File read_graph_file(const std::string& path) {
  const Bytes bytes = map_file(path);
  try {
    formats::require_parsable_json(bytes.view);
    const ir::JsonValue json = ir::parse_json(bytes.view, formats::kMaxJsonLevels);
    const auto own_version = number(json, std::string(kOwnKeyPrefix) + "version");
    if (own_version > kOwnVersion) refuse("a later tileprobe wrote it, in version {} of its files", *own_version);
    File file{.path = path, .is_own = own_version.has_value(), .entry = number(json, "curr_funcmagic")};
    for (const ir::JsonValue& function : json.at("functions").items())
      file.functions.push_back(read_function(function));
    if (file.functions.empty()) json.fail("it has no function");
    return file;
  } catch (const InputError& error) {
    refuse("{}: {}", formats::printable(path), error.what());
  }
}

}  // namespace tileprobe::graphs::model
