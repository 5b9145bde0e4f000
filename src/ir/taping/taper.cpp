#include "ir/taping/taper.h"

#include "ir/taping/computing.h"

namespace tileprobe::ir {
namespace {

Graph with_ids(const Graph& graph) {
  Graph twin{graph.name, graph.site, graph.parameters, graph.values, {}, graph.sites};
  for (ValueInfo& value : twin.values) value.type.dtype = kIdType;
  return twin;
}

bool is_one_of(const Node& node, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, node.operation->name) > 0;
}

bool only_moves(const Node& node) {
  if (node.operation->spread == Spread::with_data) return !is_one_of(node, {"scan", "bitcast"});
  return is_one_of(node, {"view", "alias", "bind", "clone", "declare", "push", "pop"});
}

/// The id of the index that chose each element of a gather's result.
flow::Ids choices_of(Step& step, Step& twin, Scribe& scribe) {
  const Shape& shape = step.result().valid;
  const auto spread = [&](Tensor indices) {
    const std::size_t after = step.node().is("gather") ? 0 : shape.size() - step.axis() - indices.shape.size();
    indices.shape.insert(indices.shape.end(), after, 1);
    indices.strides.insert(indices.strides.end(), after, 0);
    return broadcast_to(indices, shape);
  };
  return scribe.list(spread(twin.input(1, step.valid(1))), spread(crop(step.held(1).data, step.valid(1))));
}

}  // namespace

void Taper::Writes::accessed(const Access& access, Trace& /*trace*/) {
  if (access.is_write) boxes.emplace_back(access.shape, access.box);
}

Taper::Taper(const Graph& graph, std::vector<Argument> arguments, flow::Tape& tape, std::int32_t launch)
    : graph_(graph),
      tape_(tape),
      launch_(launch),
      id_graph_(with_ids(graph)),
      usage_(graph),
      arguments_(std::move(arguments)),
      options_{.garbage = flow::kUnknown, .tracks = false, .observers = {&writes_}},
      twin_(id_graph_, usage_, options_) {
  twin_.bind(arguments_);
}

flow::Place Taper::next_place(const Node& node) {
  const auto [known, is_new] = places_.try_emplace(&node);
  if (is_new)
    known->second = {tape_.sites.intern(graph_.sites.lines(node.site), graph_.sites.call(node.site)), launch_, 0, -1};
  ++known->second.tile;
  return known->second;
}

void Taper::entered(Step& step) {
  if (step.node().is("task")) twin_.channels.clear();
}

void Taper::executed(Step& step) {
  const Node& node = step.node();
  if (tape_.is_full()) return;
  if (only_moves(node) || (!node.results.empty() && !step.result_type().is_scalar)) {
    node.attributes.for_each_symbol([&](Value symbol) { twin_.scalars[symbol] = step.state().scalars[symbol]; });
    Scribe scribe(tape_, next_place(node));
    if (Step twin(twin_, node); !only_moves(node)) {
      tape_computation(step, twin, scribe);
    } else {
      follow_move(step, scribe);
    }
  }
  twin_.release_after(node);
}

void Taper::follow_move(Step& step, Scribe& scribe) {
  const Node& node = step.node();
  writes_.boxes.clear();
  if (is_one_of(node, {"pad", "set_element"})) {
    Node filling = node;
    const DType dtype = step.held(0).data.dtype;
    const Tensor id =
        node.is("pad") && std::holds_alternative<double>(*node.attributes.find("value"))
            ? scribe.add_constant(node.attributes.real("value"), dtype, {})
            : scribe.add_source(repeated(dtype, {}, static_cast<double>(step.integer("value"))), flow::Role::scalar);
    filling.attributes.set("value", Expr(*data_as<flow::Id>(id)));
    run_twin(step, filling, scribe);
  } else {
    run_twin(step, node, scribe);
  }
  if (is_one_of(node, {"triangle", "unfold"})) {
    const Tensor ids = Step(twin_, node).result().data;
    const flow::Id zero = *data_as<flow::Id>(scribe.add_constant(0, step.result_type().dtype, {}));
    std::ranges::replace(std::span(mutable_data<flow::Id>(ids), ids.count()), flow::kUnknown, zero);
  }
  if (node.operation->writes_operand) {
    if (!node.is("move") || twin_.argument_of(node.operands.front()) != nullptr) record_stores(step, scribe);
  } else if (!is_one_of(node, {"alias", "bind", "clone", "declare"})) {
    record_load(step, scribe);
  }
}

/// For its length, the twin's indices are the real ones.
void Taper::run_twin(Step& step, const Node& node, Scribe& scribe) {
  std::vector<std::pair<Value, State::Slot>> index_ids;
  for (std::size_t i = 0; i < node.operands.size(); ++i) {
    if (node.operation->takes_index_at(i))
      index_ids.emplace_back(node.operands[i], twin_.exchange(node.operands[i], step.held(i)));
  }
  twin_.combining_ids = [&](Op op) -> Combine {
    return [&scribe, op, dtype = step.held(1).data.dtype](std::byte* into, const void* from, std::size_t count) {
      auto* const ids = reinterpret_cast<flow::Id*>(into);
      scribe
          .add_computed({.recipe = {flow::Kind::map, dtype, op},
                         .count = static_cast<std::int64_t>(count),
                         .operands = {flow::Ids({ids, count}), flow::Ids({static_cast<const flow::Id*>(from), count})}})
          .expand(ids);
    };
  };
  Step(twin_, node).execute();
  for (auto own = index_ids.rbegin(); own != index_ids.rend(); ++own) twin_.restore(own->first, std::move(own->second));
}

std::shared_ptr<const flow::Label> Taper::label_of(const Step& step) {
  const Value value = step.node().operands.front();
  std::shared_ptr<const flow::Label>& label = labels_[value];
  if (!label || label->shape != step.shape(0))
    label = std::make_shared<const flow::Label>(flow::Label{graph_.values[twin_.owner_of(value)].name, step.shape(0)});
  return label;
}

/// Any rearrangement is an event, so that it can be blamed for the place that an element comes from.
void Taper::record_load(Step& step, Scribe& scribe) {
  const Node& node = step.node();
  const bool is_gather = is_one_of(node, {"gather", "index_select"}), is_load = is_gather || node.is("view");
  Step twin(twin_, node);
  for (std::size_t i = 0; i < node.results.size(); ++i) {
    Held ids = twin.result(i);
    const Tensor& values = step.result(i).data;
    if (values.count() == 0 || values.shape != ids.data.shape) continue;
    flow::Event move{
        {flow::Kind::move, values.dtype}, scribe.place, is_load ? flow::Role::load : flow::Role::none, values.count()};
    move.operands.push_back(scribe.list(ids.data, values));
    if (is_gather) move.operands.push_back(choices_of(step, twin, scribe));
    if (is_load) move.label = label_of(step);
    ids.data = tensor_of(tape_.add(std::move(move)), values.shape);
    twin.set(std::move(ids), i);
  }
}

void Taper::record_stores(Step& step, Scribe& scribe) {
  const Tensor all_ids = twin_.writable_data(step.node().operands.front()), all_values = step.held(0).data;
  const DType given = step.operand_count() > 1 ? step.held(1).data.dtype : all_values.dtype;
  for (const auto& [shape, box] : writes_.boxes) {
    const Tensor place = slice(reshaped(all_ids, shape), box), values = slice(reshaped(all_values, shape), box);
    flow::Ids ids = scribe.list(place, values);
    if (given != values.dtype && step.node().is("index_put"))
      ids = list_of(scribe.add({.recipe = {flow::Kind::cast, values.dtype}, .operands = {ids}}, values));
    copy_into(place,
              tensor_of(tape_.add_move(std::move(ids), values.dtype, scribe.place, flow::Role::store, label_of(step)),
                        place.shape));
  }
}

}  // namespace tileprobe::ir
