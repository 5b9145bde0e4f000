#include "ir/forms/json.h"
#include "ir/forms/json_document.h"
#include "ir/forms/reading.h"
#include "ir/spelling.h"
#include "ir/well_formed.h"

namespace tileprobe::ir {
namespace {

/// A block takes three levels: its node, the node's blocks, and itself. The rest is the head's and the attribute's.
constexpr std::size_t kMaxJsonDepth = 3 * Graph::kMaxNesting + Expr::kMaxDepth + 16;

/// Gives the value's line to a refusal of `make`, which must not look into the document.
template <typename Make>
decltype(auto) on_line_of(const JsonValue& json, const Make& make) {
  try {
    return make();
  } catch (const InputError& cause) {
    json.fail(cause.what());
  }
}

template <typename Integer>
Integer read_number(const JsonValue& json, std::string_view what) {
  const std::int64_t number = json.integer();
  return on_line_of(json, [&] { return narrowed<Integer>(number, what); });
}

Value read_reference(const JsonValue& json) { return read_number<Value>(json, "value"); }

/// A missing array is an empty one.
template <typename Read>
auto read_each(const JsonValue* array, const Read& read_item) {
  std::vector<decltype(read_item(*array))> items;
  if (array == nullptr) return items;
  for (const JsonValue& item : array->items()) items.push_back(read_item(item));
  return items;
}

std::string read_bytes(const JsonValue& json) {
  if (json.kind != JsonValue::Kind::array) return json.string();
  std::string bytes;
  for (const JsonValue& byte : json.items()) bytes += static_cast<char>(read_number<std::uint8_t>(byte, "byte"));
  return bytes;
}

template <typename LookUp>
decltype(auto) read_name(const JsonValue& json, const LookUp& look_up) {
  const std::string& text = json.string();
  return on_line_of(json, [&]() -> decltype(auto) { return look_up(text); });
}

Site read_site_number(const JsonValue& owner) {
  const JsonValue* site = owner.find("site");
  return site != nullptr ? read_number<Site>(*site, "site") : kNoSite;
}

Expr read_expr(const JsonValue& json) {
  if (json.kind != JsonValue::Kind::array) return json.integer();
  const std::vector<JsonValue>& items = json.items();
  const auto kind = items.empty() ? std::nullopt : parse_expr_kind(items[0].string());
  if (kind == Expr::Kind::symbol && items.size() == 2) return Expr::symbol(read_reference(items[1]));
  if (!kind || kind == Expr::Kind::symbol || kind == Expr::Kind::constant || items.size() != 3)
    json.fail(R"(an expression is an integer, ["symbol", value] or [operator, left, right])");
  const Expr left = read_expr(items[1]);
  const Expr right = read_expr(items[2]);
  return on_line_of(json, [&] { return Expr::make(*kind, left, right); });
}

double read_real(const JsonValue& json) {
  if (json.kind == JsonValue::Kind::real) return json.real;
  if (json.kind == JsonValue::Kind::integer) return static_cast<double>(json.whole);
  if (const auto value = parse_real(json.string())) return *value;
  json.fail(start_in_quotes(json.string()) + " is not a number that a double can hold");
}

Attribute read_attribute(const JsonValue& json) {
  json.allow_only({"name", "integer", "integers", "real", "text"});
  if (json.children.size() != 2) json.fail("an attribute has a name and one value");
  if (const JsonValue* value = json.find("integer")) return read_expr(*value);
  if (const JsonValue* values = json.find("integers")) return read_each(values, read_expr);
  if (const JsonValue* value = json.find("real")) return read_real(*value);
  return read_bytes(json.at("text"));
}

ValueInfo read_value(const JsonValue& json) {
  ValueInfo value;
  if (const JsonValue* scalar = json.find("scalar")) {
    json.allow_only({"scalar", "name"});
    if (scalar->kind != JsonValue::Kind::boolean || scalar->whole == 0) scalar->fail(R"("scalar" can only be true)");
    value.type = Type::scalar();
  } else {
    json.allow_only({"dtype", "shape", "space", "address", "name"});
    value.type.dtype = read_name(json.at("dtype"), dtype_named);
    value.type.shape = read_each(&json.at("shape"), [](const JsonValue& extent) { return extent.integer(); });
    if (const JsonValue* space = json.find("space")) value.type.space = read_name(*space, space_named);
    if (const JsonValue* address = json.find("address")) value.type.address = address->integer();
  }
  if (const JsonValue* value_name = json.find("name")) value.name = read_bytes(*value_name);
  on_line_of(json, [&] { require_sound(value.type); });
  return value;
}

Location read_location(const JsonValue& json) {
  json.allow_only({"file", "line"});
  return {read_bytes(json.at("file")), read_number<int>(json.at("line"), "line")};
}

Sites read_sites(const JsonValue& array) {
  Sites sites;
  Site number = 0;
  for (const JsonValue& json : array.items()) {
    json.allow_only({"call", "lines"});
    const std::string call = read_bytes(json.at("call"));
    const std::vector<Location> lines = read_each(&json.at("lines"), read_location);
    on_line_of(json, [&] { add_site(sites, ++number, lines, call); });
  }
  return sites;
}

/// `origins` gets each node's object, in the order of the text.
Block read_block(const JsonValue& array, std::vector<const JsonValue*>& origins) {
  Block block;
  for (const JsonValue& json : array.items()) {
    origins.push_back(&json);
    json.allow_only({"operation", "operands", "results", "attributes", "site", "blocks"});
    Node& node = block.emplace_back();
    node.operation = &read_name(json.at("operation"), operation_named);
    node.operands = read_each(json.find("operands"), read_reference);
    node.results = read_each(json.find("results"), read_reference);
    if (const JsonValue* attributes = json.find("attributes")) {
      for (const JsonValue& entry : attributes->items()) {
        const std::string key = read_bytes(entry.at("name"));
        Attribute value = read_attribute(entry);
        on_line_of(entry, [&] { add_attribute(node.attributes, key, std::move(value)); });
      }
    }
    node.site = read_site_number(json);
    node.blocks = read_each(json.find("blocks"), [&](const JsonValue& inner) { return read_block(inner, origins); });
  }
  return block;
}

}  // namespace

Graph from_json(std::string_view text) {
  const JsonValue root = parse_json(text, kMaxJsonDepth);
  const JsonValue* format = root.find("format");
  if (format == nullptr || format->characters != kFormSignature)
    root.fail(fmt::format(R"(its "format" is not "{}")", kFormSignature));
  const std::int64_t version = root.at("version").integer();
  on_line_of(root.at("version"), [&] { require_known_version(version); });
  root.allow_only({"format", "version", "name", "site", "parameters", "values", "sites", "body"});

  std::vector<const JsonValue*> origins;
  Graph graph{.name = read_bytes(root.at("name")),
              .site = read_site_number(root),
              .parameters = read_each(&root.at("parameters"), read_reference),
              .values = read_each(&root.at("values"), read_value),
              .body = read_block(root.at("body"), origins),
              .sites = read_sites(root.at("sites"))};
  if (const auto flaw = find_flaw(graph)) (flaw->node ? *origins[*flaw->node] : root).fail(flaw->message);
  return graph;
}

}  // namespace tileprobe::ir
