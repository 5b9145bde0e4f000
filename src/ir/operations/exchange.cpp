// What the strands of a `together` pass each other: tiles through queues, and counts.

#include "ir/operations/families.h"
#include "ir/run/state.h"

namespace tileprobe::ir {
namespace exchange {
namespace {

Types infer_channel(const Signature& signature) {
  std::ignore = signature.attributes.integer("channel");
  return {};
}

Types infer_pop(const Signature& signature) {
  infer_channel(signature);
  return {{signature.attributes.dtype("dtype"), signature.shape_attribute()}};
}

Types infer_await(const Signature& signature) {
  std::ignore = signature.attributes.expr("least");
  return infer_channel(signature);
}

Channel& channel_of(const Step& step) { return step.state().channels[step.integer("channel")]; }

/// A node that has to wait is run only once no strand can go on.
void report_deadlock(const Step& step, const char* label, const char* fix) {
  step.state().trace.faults.raise(check::kDeadlock, step.node().site, {}, 0, [&] {
    const std::string& call = step.state().graph.sites.call(step.node().site);
    Wording wording{.message = (call.empty() ? std::string(step.node().operation->name) : call) + " never returns",
                    .label = label,
                    .fix = fix};
    for (const Site other : step.state().waiting) wording.related.push_back({other, "waits at the same time"});
    return wording;
  });
}

void push(Step& step) {
  Held tile = step.held(0);
  step.note_read(0, {Shape(tile.shape.size()), tile.valid});
  tile.data = tile.data.clone();  // It may lie in an argument.
  channel_of(step).tiles.push_back(std::move(tile));
}

void pop(Step& step) {
  State& state = step.state();
  const DType dtype = step.result_type().dtype;
  const Shape shape = step.integers("shape");
  count_of(shape);
  const Origin nothing{.kind = Origin::Kind::unwritten, .maker = step.node().site};
  std::deque<Held>& tiles = channel_of(step).tiles;
  if (tiles.empty()) {
    report_deadlock(step, "waits for a tile that no core sends", "give each pop its push, in an order that both keep");
    return step.set(state.garbage(dtype, shape, nothing));
  }
  const Held sent = std::move(tiles.front());
  tiles.pop_front();
  if (sent.data.dtype != dtype || sent.shape.size() != shape.size()) {
    state.trace.faults.raise(check::kResultType, step.node().site, {}, 0, [&] {
      return Wording{.message = "a tile is popped with another type or rank than it was pushed with",
                     .label = "takes it as " + std::string(name(dtype)),
                     .related = {{sent.site, "makes it as " + std::string(name(sent.data.dtype))}}};
    });
    return step.set(state.garbage(dtype, shape, nothing));
  }
  Shape valid = step.valid_within(shape);
  if (!step.attributes().has("valid"))
    std::ranges::transform(valid, sent.valid, valid.begin(), [](auto a, auto b) { return std::min(a, b); });
  Held taken =
      state.extended(sent, valid, {.kind = Origin::Kind::pad_garbage, .maker = sent.site, .reader = step.node().site});
  taken.shape = shape;
  taken.valid = valid;
  step.set(std::move(taken));
}

void await(Step& step) {
  if (channel_of(step).count < step.integer("least"))
    report_deadlock(step, "waits for a core that never gets there", "let every core reach its side of this, as often");
}

// clang-format off
constexpr Operation kRows[] = {
    {.name = "together", .infer = [](const Signature&) { return Types{}; }, .blocks = 1},
    {.name = "strand", .infer = [](const Signature&) { return Types{}; }, .blocks = 1},
    {"push",   1, 1, infer_channel, push},
    {"pop",    0, 0, infer_pop,     pop},
    {"signal", 0, 0, infer_channel, [](Step& step) { ++channel_of(step).count; }},
    {"await",  0, 0, infer_await,   await},
};
// clang-format on

}  // namespace
}  // namespace exchange

Operations exchange_operations() { return exchange::kRows; }

}  // namespace tileprobe::ir
