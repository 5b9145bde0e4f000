#include "graphs/operation_json.h"

#include <algorithm>
#include <cmath>

#include "formats/pypto/dtypes.h"
#include "ir/operation.h"
#include "ir/spelling.h"

namespace tileprobe::graphs {
namespace {

using ir::Expr;
using ir::Exprs;

bool is_constant(const Expr& expr) { return expr.constant().has_value(); }

/// One node's attributes. Those that find no place in PyPTO's schema go to "op_attr" under our own names.
class Details {
 public:
  Details(const ir::Node& node, const Survey& survey)
      : node_(node), survey_(survey), graph_(survey.graph), left_(node.attributes) {}

  void add_to(JsonObject& operation) {
    add_line(operation, node_.site, graph_);
    add_label(operation);
    add_tile(operation);
    if (const Opcode* row = find_opcode(node_, graph_)) {
      left_.erase(row->key);
      if (row->variant >= 0) named_.add(kVariantKey, row->variant);
      if (row->layout == AttrLayout::view || row->layout == AttrLayout::copy) operation.add("attr", box(row->layout));
    }
    if (node_.is("set_flag") || node_.is("wait_flag")) operation.add("sync_queue", sync_queue());
    drop_what_stands_elsewhere();
    for (const auto& [key, attribute] : left_.all()) {
      if (!add_as_theirs(key, attribute)) named_.add(own_key(key), own_form(attribute));
    }
    for (const auto* values : {&node_.operands, &node_.results}) {
      if (values->size() == 1 && graph_.type(values->front()).is_scalar)
        named_.add(own_key("symbol"), Json::string(survey_.symbol(values->front())));
    }
    if (node_.is("call")) named_.add(own_key("arguments"), JsonArray::of(node_.operands));
    if (!named_.empty()) operation.add("op_attr", named_);
  }

 private:
  template <typename Kind>
  std::optional<Kind> take(std::string_view key) {
    const Kind* found = std::get_if<Kind>(node_.attributes.find(key));
    if (found == nullptr) return std::nullopt;
    left_.erase(key);
    return *found;
  }

  void drop_what_stands_elsewhere() {
    if (node_.is("call")) left_.erase("scalars");
    if (node_.is("view")) {
      left_.erase("asis");
      left_.erase("tobe");
    }
    if (node_.results.empty() || graph_.type(node_.results[0]).is_scalar) return;
    left_.erase("dtype");
    if (!graph_.type(node_.results[0]).is_dynamic()) left_.erase("shape");
  }

  void add_label(JsonObject& operation) {
    const auto label = take<std::string>("label");
    if (!label) return;
    const std::vector<Location>& lines = graph_.sites.lines(node_.site);
    const Location at = lines.empty() ? Location{} : lines.front();
    operation.add(
        "semantic_label",
        JsonObject().add("label", Json::string(*label)).add("filename", Json::string(at.file)).add("lineno", at.line));
  }

  /// Each size is two words of 32 bits, the low one first.
  Json tile_words(std::string_view key) {
    JsonArray words;
    const auto* sizes = std::get_if<Exprs>(left_.find(key));
    if (sizes == nullptr || !std::ranges::all_of(*sizes, is_constant)) return words;
    for (const std::uint64_t size : left_.integers(key)) words.add(size & UINT32_MAX).add(size >> 32);
    left_.erase(key);
    return words;
  }

  void add_tile(JsonObject& operation) {
    if (!left_.has("vec_tile") && !left_.has("cube_tile")) return;
    JsonObject tile;
    tile.add("vec", tile_words("vec_tile")).add("cube", tile_words("cube_tile"));
    operation.add("tile", tile.add("comm", JsonArray()));
  }

  Json box(AttrLayout layout) {
    const bool is_outward = node_.operation->writes_operand;
    const ir::Type& tile = graph_.type(is_outward ? node_.operands[1] : node_.results[0]);
    const Exprs offsets = take<Exprs>("offsets").value_or(Exprs()), valid = take<Exprs>("valid").value_or(Exprs());
    JsonArray list;
    const auto add_all = [&](const auto& exprs) {
      for (const Expr& expr : Exprs(exprs.begin(), exprs.end())) {
        if (layout == AttrLayout::copy) list.add(1);  // A value, and not an entry of the call's list.
        list.add(survey_.expression(expr));
      }
    };
    if (layout == AttrLayout::copy) list.add(is_outward ? 1 : 0);
    list.add(code_of(memory_codes(), tile.space)).add(offsets.size());
    if (layout == AttrLayout::copy) {
      add_all(offsets);
      add_all(tile.shape);
      add_all(graph_.type(node_.operands[0]).shape);
    } else {
      for (const Expr& offset : offsets) list.add(offset.constant().value_or(0));
      const Exprs dynamic = std::ranges::all_of(offsets, is_constant) ? Exprs() : offsets;
      list.add(dynamic.size());
      add_all(dynamic);
    }
    list.add(valid.size());
    add_all(valid);
    return list;
  }

  Json sync_queue() {
    const auto pipe = [&](std::string_view key) { return code_of(pipe_codes(), take<std::string>(key).value_or("")); };
    left_.erase("id");
    JsonObject queue;
    queue.add("pipe_id", pipe("from")).add("trig_pipe", pipe("to"));
    return queue.add("event_id", node_.attributes.integer("id"));
  }

  bool add_as_theirs(std::string_view key, const ir::Attribute& attribute) {
    const auto row = std::ranges::find(attribute_names(), key, &AttributeName::key);
    if (row == attribute_names().end()) return false;
    const std::optional<Json> value = their_form(*row, attribute);
    if (value) named_.add(row->theirs, *value);
    return value.has_value();
  }

  [[nodiscard]] std::optional<Json> their_form(const AttributeName& row, const ir::Attribute& attribute) const {
    using enum AttributeName::Form;
    const auto* expr = std::get_if<Expr>(&attribute);
    const std::optional<std::int64_t> whole = expr != nullptr ? expr->constant() : std::nullopt;
    if (whole && row.form == integer) return *whole;
    if (whole && row.form == flag) return *whole != 0;
    if (const auto* text = std::get_if<std::string>(&attribute)) {
      const auto found = std::ranges::find(row.choices, *text);
      if (found != row.choices.end()) return found - row.choices.begin();
    }
    const auto* real = std::get_if<double>(&attribute);
    const bool is_number = whole || (real != nullptr && std::isfinite(*real));
    if (row.form != element || !is_number || node_.results.empty() || graph_.type(node_.results[0]).is_scalar)
      return std::nullopt;
    return JsonObject()
        .add("data_type", formats::pypto_code(graph_.type(node_.results[0]).dtype))
        .add("value", own_form(attribute));
  }

  [[nodiscard]] Json own_form(const Expr& expr) const {
    return expr.constant() ? Json(*expr.constant()) : wrapped(expr);
  }
  [[nodiscard]] Json wrapped(const Expr& expr) const {
    return JsonObject().add("expression", survey_.expression(expr));
  }

  [[nodiscard]] Json own_form(const ir::Attribute& attribute) const {
    if (const auto* expr = std::get_if<Expr>(&attribute)) return own_form(*expr);
    if (const auto* text = std::get_if<std::string>(&attribute)) return Json::string(*text);
    if (const auto* real = std::get_if<double>(&attribute)) {
      if (std::isfinite(*real)) return Json::spelt(ir::spelling(*real));
      return JsonObject().add("real", Json::string(ir::spelling(*real)));
    }
    JsonArray list;
    for (const Expr& expr : std::get<Exprs>(attribute)) list.add(own_form(expr));
    return list;
  }

  const ir::Node& node_;
  const Survey& survey_;
  const ir::Graph& graph_;
  ir::Attributes left_;
  JsonObject named_;
};

}  // namespace

std::string own_key(std::string_view name) { return std::string(kOwnKeyPrefix).append(name); }

JsonObject operation_json(std::string_view opcode, std::size_t opmagic, std::span<const ir::Value> read,
                          std::span<const ir::Value> written, std::int64_t subgraph) {
  JsonObject operation;
  operation.add("kind", ObjectKind::operation).add("opcode", Json::string(opcode)).add("opmagic", opmagic);
  operation.add("ioperands", JsonArray::of(read)).add("ooperands", JsonArray::of(written));
  operation.add("subgraphid", subgraph).add("latency", 1).add("itokens", JsonArray()).add("otokens", JsonArray());
  return operation;
}

void add_callee(JsonObject& operation, std::uint64_t hash, std::uint64_t hash_of_root, const Exprs& scalars,
                const Survey& survey) {
  JsonArray list;
  list.add(hash).add(0).add(scalars.size());
  for (const Expr& scalar : scalars) list.add(survey.expression(scalar));
  operation.add("attr", list).add("calleehash", Json::string(std::to_string(hash_of_root)));
}

void add_details(JsonObject& operation, const ir::Node& node, const Survey& survey) {
  Details(node, survey).add_to(operation);
}

void add_line(JsonObject& object, Site site, const ir::Graph& graph) {
  const std::vector<Location>& lines = graph.sites.lines(site);
  if (!lines.empty()) object.add("file", Json::string(lines.front().file)).add("line", lines.front().line);
}

}  // namespace tileprobe::graphs
