#include "graphs/stage.h"

#include <algorithm>
#include <unordered_set>

#include "formats/pypto/dtypes.h"
#include "graphs/excerpt.h"
#include "graphs/operation_json.h"

namespace tileprobe::graphs {
namespace {

/// For each call, how many it waits for and which wait for it. One that does not say waits for the one before.
Json topology_of(const Part& body) {
  std::unordered_map<std::int64_t, std::size_t> places;
  std::vector<std::vector<std::size_t>> successors;
  std::vector<std::int64_t> waits;
  for (const ir::Node& call : body.nodes) {
    if (!call.is("call")) continue;
    const std::size_t place = successors.size();
    std::vector<std::size_t> earlier;
    if (!call.attributes.has("after")) {
      if (place > 0) earlier.push_back(place - 1);
    } else {
      for (const std::int64_t id : call.attributes.integers("after")) {
        if (places.contains(id)) earlier.push_back(places[id]);
      }
    }
    for (const std::size_t other : earlier) successors[other].push_back(place);
    successors.emplace_back();
    waits.push_back(std::ssize(earlier));
    if (const auto* id = std::get_if<ir::Expr>(call.attributes.find("id"))) places[id->constant().value_or(-1)] = place;
  }
  JsonArray entries(true);
  for (std::size_t place = 0; place < waits.size(); ++place) {
    JsonObject entry;
    entry.add("esg_id", place).add("ready_state", -waits[place]).add("out_graph", JsonArray::of(successors[place]));
    entries.add(entry.add("ext_type", 0).add("ext_param_num", 0).add("ext_params", JsonArray()));
  }
  return JsonObject().add("entrys", entries);
}

Json parameters_of(const ir::Node& function, const ir::Graph& graph) {
  JsonArray tensors;
  for (const ir::Node& argument : ir::arguments_of(function.blocks.front())) {
    const auto& [type, value_name] = graph.values[argument.results.front()];
    if (type.is_scalar) continue;
    JsonObject tensor;
    tensor.add("loc", argument.attributes.integer("index")).add("ddrId", argument.results.front());
    tensor.add("data_type", formats::pypto_code(type.dtype)).add("shape", JsonArray::of(type.shape));
    tensors.add(tensor.add("offset", JsonArray::of(Shape(type.shape.size()))).add("symbol", Json::string(value_name)));
  }
  return JsonObject().add("incasts", Json()).add("outcasts", Json()).add("tensors", tensors);
}

/// `calls` are the opmagics of its paths.
Json range_of(const ir::Node& node, std::span<const std::size_t> calls, const Survey& survey) {
  const bool is_loop = node.is("loop");
  const auto bound = [&](std::string_view key, std::int64_t of_branch) {
    return survey.expression(is_loop ? node.attributes.expr(key) : of_branch);
  };
  JsonObject range;
  range.add("itername", Json::string(is_loop ? survey.symbol(node.results.front()) : "unused"));
  range.add("begin", bound("start", 0)).add("end", bound("stop", 1)).add("step", bound("step", 1));
  range.add("originalBegin", bound("start", 0)).add("originalEnd", bound("stop", 1)).add("unrollTimes", 1);
  if (is_loop) return range;
  JsonArray paths;
  for (const std::size_t call : calls) {
    const Json condition = JsonArray().add(survey.expression(node.attributes.expr("condition"))).add(call == calls[0]);
    paths.add(JsonArray().add(call).add(JsonArray().add(condition)));
  }
  return range.add("paths", paths);
}

/// The loops and branches around a body, the innermost first, each as an operation.
Json enclosures_of(const Part& body, const Survey& survey) {
  JsonArray all;
  for (const ir::Node* inner = body.nodes.empty() ? nullptr : &body.nodes.front(); inner != nullptr;) {
    const auto [node, block] = survey.enclosure(*inner);
    if (inner = node; node == nullptr) break;
    JsonObject operation = operation_json(opcode_of(*node, survey.graph), survey.opmagic(*node), {}, {}, -1);
    add_details(operation, *node, survey);
    all.add(operation.add("block", block));
  }
  return all;
}

}  // namespace

Stage::Stage(ir::Graph graph, GraphType type, Names& names, std::shared_ptr<Stage> before_calls)
    : graph_(std::move(graph)), type_(type), names_(names), survey_(graph_), entry_(names.outline(graph_)) {
  if (has_calls()) before_calls_ = std::move(before_calls);
  for (const Part* body : bodies_of(entry_)) bodies_[body->identity.magic] = body;
}

std::vector<std::int64_t> Stage::callees(const Part& body) {
  std::vector<std::int64_t> ids;
  std::unordered_set<std::int64_t> met;
  for (const ir::Node& node : body.nodes) {
    if (node.is("call") && met.insert(node.attributes.integer("callee")).second)
      ids.push_back(node.attributes.integer("callee"));
  }
  return ids;
}

FunctionJson Stage::with_nodes(const Part& body, const Identity& identity, FunctionType type, GraphType graph_type) {
  const auto located = std::ranges::find_if(body.nodes, [](const ir::Node& node) { return node.site != kNoSite; });
  FunctionJson function(survey_, identity, type, graph_type, located != body.nodes.end() ? located->site : graph_.site);
  for (const ir::Node& node : body.nodes)
    function.add(node, node.is("call") ? &leaf(node.attributes.integer("callee")).function : nullptr);
  JsonObject context;
  context.add("parameters", JsonArray::of(graph_.parameters)).add("enclosures", enclosures_of(body, survey_));
  context.add("bodies", std::ranges::count_if(bodies_, [](const auto& entry) { return !entry.second->nodes.empty(); }));
  function.members().add(own_key("context"), context);
  return function;
}

const Dump& Stage::plain(const Part& body) {
  const int magic = body.identity.magic;
  if (const auto known = dumps_.find(magic); known != dumps_.end()) return known->second;
  const bool has_root = !callees(body).empty();
  const bool is_older = has_root && before_calls_ != nullptr && before_calls_->bodies_.contains(magic);
  Stage& source = is_older ? *before_calls_ : *this;
  const Part& part = *source.bodies_.at(magic);
  FunctionJson function = source.with_nodes(part, body.identity, FunctionType::loop_body, source.type_);
  if (has_root) function.members().add("root_func_magic", names_.root_of(body.identity).magic);
  return dumps_[magic] = {function.finish(), excerpt_text(part.nodes, body.identity.magicname(), source.survey_)};
}

const Dump* Stage::root(const Part& body) {
  const std::vector<std::int64_t> ids = callees(body);
  if (ids.empty()) return nullptr;
  const Identity identity = names_.root_of(body.identity);
  if (const auto known = dumps_.find(identity.magic); known != dumps_.end()) return &known->second;
  FunctionJson function = with_nodes(body, identity, FunctionType::fixed, GraphType::execute);
  JsonArray programs;
  for (const std::int64_t id : ids) programs.add(leaf(id).function.magic);
  function.members().add("programs", programs).add("topo", topology_of(body));
  return &(dumps_[identity.magic] = {function.finish(content_hash(body.nodes, survey_)),
                                     excerpt_text(body.nodes, identity.magicname(), survey_)});
}

const Dump& Stage::leaf(std::int64_t id) {
  const Identity identity = names_.leaf(id, graph_);
  if (const auto known = dumps_.find(identity.magic); known != dumps_.end()) return known->second;
  const ir::Node& node = *survey_.usage.functions.at(id);
  FunctionJson function(survey_, identity, FunctionType::fixed, GraphType::block, node.site);
  for (const ir::Node& inner : node.blocks.front()) function.add(inner);
  const bool is_cube = std::ranges::any_of(node.blocks.front(), [](const ir::Node& each) { return each.is("matmul"); });
  function.members().add("subfunc_param", parameters_of(node, graph_));
  function.members().add("leaf_func_attr", JsonObject().add("coretype", is_cube ? 1 : 0));
  return dumps_[identity.magic] = {function.finish(content_hash({&node, 1}, survey_)),
                                   excerpt_text({&node, 1}, identity.magicname(), survey_)};
}

/// Callees come before their callers.
WrittenFunction Stage::add_to_program(const Part& part, JsonArray& functions) {
  using enum Part::Kind;
  const FunctionType type = part.kind == entry  ? FunctionType::entry
                            : part.kind == loop ? FunctionType::loop
                                                : FunctionType::loop_body;
  FunctionJson function(survey_, part.identity, type, GraphType::tensor,
                        part.node != nullptr ? part.node->site : graph_.site);
  if (part.kind == entry) function.set_parameters(graph_.parameters);
  std::vector<std::size_t> calls;
  for (const Part& inner : part.parts) {
    if (inner.kind != body) {
      const WrittenFunction callee = add_to_program(inner, functions);
      calls.push_back(function.add_call(callee, callee.hash));
    } else if (!inner.nodes.empty()) {
      const Dump *lowered = root(inner), &whole = plain(inner);
      if (lowered != nullptr) functions.add(lowered->function.json);
      functions.add(whole.function.json);
      function.add_call(whole.function, (lowered != nullptr ? *lowered : whole).function.hash);
    }
  }
  if (part.kind == loop) function.members().add("dynamic", range_of(*part.node, calls, survey_));
  WrittenFunction written = function.finish();
  functions.add(written.json);
  return written;
}

std::string Stage::program() {
  JsonArray functions(true);
  for (const ir::Node& node : graph_.body) {
    if (node.is("function")) functions.add(leaf(node.attributes.integer("id")).function.json);
  }
  const WrittenFunction entry = add_to_program(entry_, functions);
  return document(functions, entry);
}

}  // namespace tileprobe::graphs
