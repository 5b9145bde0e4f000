#include "bisect/search/history.h"

#include "ir/run/marks.h"

namespace tileprobe::bisect {
namespace {

constexpr std::size_t kMostKeptBytes = std::size_t{1} << 29;

std::uint64_t digest_of(const Tensor& tensor) {
  std::uint64_t digest = std::hash<std::string_view>()({data_as<char>(tensor), bytes_of(tensor.dtype, tensor.count())});
  digest = digest * 31 + static_cast<std::uint64_t>(tensor.dtype);
  for (const std::int64_t extent : tensor.shape) digest = digest * 1'000'003 + static_cast<std::uint64_t>(extent);
  return digest;
}

Ranges garbage_in(const ir::Held& held) {
  if (!held.is_marked()) return {};
  const Tensor marks = packed(crop(held.marks, held.valid));
  Ranges garbage;
  for (std::int64_t i = 0, count = marks.count(); i < count; ++i) {
    if (ir::Marks::kind(data_as<ir::Mark>(marks)[i]) >= Origin::Kind::pad_garbage) append(garbage, {i, i + 1});
  }
  return garbage;
}

bool takes_a_box(const ir::Node& node) { return node.is("view") || node.is("copy_in"); }

Box written_box(const ir::Step& step) {
  const ir::Node& node = step.node();
  const std::size_t rank = step.shape(0).size();
  if (node.is("assemble") || node.is("copy_out")) return {step.integers("offsets"), step.valid(1)};
  if (node.is("set_element")) return {step.integers("index"), Shape(rank, 1)};
  return {Shape(rank), node.is("move") && step.shape(1) == step.shape(0) ? step.valid(1) : step.shape(0)};
}

}  // namespace

bool Place::covers(std::int64_t element) const {
  if (element >= count_of(shape)) return false;
  const Shape at = coordinates_of(shape, element);
  for (std::size_t axis = 0; axis < at.size(); ++axis) {
    if (at[axis] < box.offsets[axis] || at[axis] - box.extents[axis] >= box.offsets[axis]) return false;
  }
  return true;
}

std::optional<std::int64_t> Place::element(std::int64_t index) const {
  const Shape at = coordinates_of(box.extents, index);
  std::int64_t flat = 0;
  for (std::size_t axis = 0; axis < at.size(); ++axis) {
    if (box.offsets[axis] < -at[axis] || box.offsets[axis] >= shape[axis] - at[axis]) return std::nullopt;
    flat = flat * shape[axis] + box.offsets[axis] + at[axis];
  }
  return flat;
}

History::History(const Stage& stage, const Placement& inputs, ir::RunOptions options)
    : graph(*stage.graph),
      usage_(graph),
      definers_(graph.values.size()),
      producers_(graph.values.size()),
      latest_(graph.values.size()) {
  ir::walk(graph.body, [&](const ir::Node& node) {
    for (const ir::Value result : node.results) definers_[result] = &node;
  });
  options.tracks = true;
  options.observers = {this};
  run_on_copies(graph, stage.run, inputs, options);
}

const Event* History::last_write(ir::Value memory, std::int64_t element, std::size_t time) const {
  const std::span writes = writes_to(memory);
  for (auto at = std::ranges::lower_bound(writes, time, {}, &Event::time); at != writes.begin();) {
    const Event* write = *--at;
    if (write->written->covers(element)) return write->node->is("declare") ? nullptr : write;
  }
  return nullptr;
}

std::span<const Event* const> History::writes_to(ir::Value memory) const {
  const auto found = writes_.find(memory);
  return found == writes_.end() ? std::span<const Event* const>() : found->second;
}

std::int64_t History::position_of(ir::Value memory) const {
  const auto found = std::ranges::find(graph.parameters, memory);
  return found == graph.parameters.end() ? -1 : found - graph.parameters.begin();
}

void History::iterating(const ir::Node& loop, std::int64_t index) {
  left(loop);
  now_.loops.emplace_back(&loop, index);
}

void History::left(const ir::Node& loop) {
  if (!now_.loops.empty() && now_.loops.back().first == &loop) now_.loops.pop_back();
  now_.call = nullptr;
  moment_ = nullptr;
}

void History::calling(const ir::Node& call) {
  now_.call = &call;
  moment_ = nullptr;
}

std::optional<ir::Value> History::memory_of(ir::Value value) const {
  const ir::Node* definer = definers_[value];
  if (definer == nullptr || definer->is("declare")) return value;
  if (definer->is("alias")) return memory_of(definer->operands.front());
  if (definer->is("argument")) return memory_of(now_.call->operands[definer->attributes.integer("index")]);
  return usage_.is_written[value] || usage_.is_aliased[value] ? std::optional(value) : std::nullopt;
}

Contents History::content_of(const ir::Held& held) {
  const Tensor data = crop(held.data, held.valid).clone();
  kept_bytes_ += bytes_of(data.dtype, data.count());
  return std::make_shared<Content>(digest_of(data), data.dtype, held.valid,
                                   kept_bytes_ <= kMostKeptBytes ? std::optional(data) : std::nullopt,
                                   garbage_in(held));
}

Input History::input_of(const ir::Step& step, std::size_t operand) {
  const ir::Value value = step.node().operands[operand];
  Input input{.memory = memory_of(value), .value = value};
  if (input.memory) {
    if (takes_a_box(step.node())) return input;
    Contents& known = latest_[*input.memory];
    if (!known || known->valid != step.valid(operand)) known = content_of(step.held(operand));
    input.content = known;
    if (const auto found = resizers_.find(value); found != resizers_.end()) input.resizer = found->second;
    return input;
  }
  input.producer = producers_[value];
  input.content = latest_[value];
  if (input.content && !graph.type(value).address) return input;
  const std::size_t kept_before = kept_bytes_;
  if (Contents found = content_of(step.held(operand)); !input.content || found->digest != input.content->digest) {
    input.is_clobbered = input.content != nullptr;
    input.content = std::move(found);
  } else {
    kept_bytes_ = kept_before;
  }
  return input;
}

void History::note_write(Event& event, Place place) {
  writes_[place.memory].push_back(&event);
  latest_[place.memory] = nullptr;
  event.written = std::move(place);
}

void History::executed(ir::Step& step) {
  const ir::Node& node = step.node();
  const bool writes = node.operation->writes_operand;
  if (node.is("push")) return sent_[step.integer("channel")].push_back(input_of(step, 0));
  if (!writes && (node.results.empty() || graph.type(node.results.front()).is_scalar || node.is("alias"))) return;
  if (now_.call != nullptr) {
    const ir::Block& body = usage_.callee(*now_.call).blocks.front();
    if (std::less()(&node, body.data()) || !std::less()(&node, body.data() + body.size())) {
      now_.call = nullptr;
      moment_ = nullptr;
    }
  }
  if (!moment_) moment_ = std::make_shared<Moment>(now_);

  Event& event = *events.emplace_back(std::make_unique<Event>(events.size(), &node, moment_));
  for (std::size_t i = writes ? 1 : 0; i < node.operands.size(); ++i) event.inputs.push_back(input_of(step, i));
  if (node.is("pop")) {
    std::deque<Input>& tiles = sent_[step.integer("channel")];
    if (!tiles.empty()) {
      event.inputs.push_back(std::move(tiles.front()));
      tiles.pop_front();
    }
  }
  if (node.is("set_valid")) return void(resizers_[node.operands.front()] = &event);
  if (writes) {
    if (node.is("move")) resizers_.erase(node.operands.front());
    event.is_update =
        node.is("index_put") || (!node.is("move") && !node.is("set_element") && node.attributes.flag("atomic"));
    return note_write(event, {*memory_of(node.operands.front()), step.shape(0), written_box(step)});
  }
  if (takes_a_box(node) && event.inputs.front().memory)
    event.read = {*event.inputs.front().memory, step.shape(0), {step.integers("offsets"), step.result().valid}};
  for (std::size_t i = 0; i < node.results.size(); ++i) {
    const ir::Value result = node.results[i];
    const ir::Held& held = step.result(i);
    resizers_.erase(result);
    if (memory_of(result)) note_write(event, {result, held.shape, {Shape(held.shape.size()), held.shape}});
    if (node.is("declare")) continue;
    producers_[result] = &event;
    latest_[result] = event.results.emplace_back(content_of(held));
  }
}

}  // namespace tileprobe::bisect
