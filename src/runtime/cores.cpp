#include "runtime/cores.h"

#include "base/error.h"
#include "ir/operations/bounds.h"
#include "machine/memory.h"
#include "passes/hardware.h"

namespace tileprobe::runtime {
namespace {

Tensor own_copy(const Tensor& tensor) {
  Tensor copy = allocate(tensor.dtype, tensor.shape);
  copy_into(copy, tensor);
  return copy;
}

/// Calls `visit(number, matrix)` for the last two axes of `data`, which is a box at the origin of a tile of this shape.
template <typename Visit>
void for_each_matrix(Tensor data, Shape shape, Visit&& visit) {
  if (data.count() == 0) return;
  if (shape.size() == 2) return visit(0, data);
  while (shape.size() < 2) {
    for (Shape* sizes : {&data.shape, &data.strides, &shape}) sizes->insert(sizes->begin(), 1);
  }
  const std::size_t batch_rank = shape.size() - 2;
  const Shape batches(data.shape.begin(), data.shape.end() - 2);
  for (std::int64_t batch = 0; batch < count_of(batches); ++batch) {
    Box box{coordinates_of(batches, batch), Shape(batch_rank, 1)};
    std::int64_t number = 0;
    for (std::size_t axis = 0; axis < batch_rank; ++axis) number = number * shape[axis] + box.offsets[axis];
    box.offsets.resize(shape.size());
    box.extents.insert(box.extents.end(), data.shape.end() - 2, data.shape.end());
    Tensor matrix = slice(data, box);
    for (Shape* sizes : {&matrix.shape, &matrix.strides}) sizes->erase(sizes->begin(), sizes->end() - 2);
    visit(number, matrix);
  }
}

bool is_in_fractals(const Place* place) { return place != nullptr && place->is_on_chip && place->fractals; }

/// Keeps the box that the tile holds.
void drop_elements(Tensor& tile) {
  tile.data = nullptr;
  tile.owner = nullptr;
}

}  // namespace

Cores::Cores(ir::State& state, const Options& options)
    : state_(state), options_(options), shows_steps_(std::ranges::any_of(options.observers, &Observer::watches_steps)) {
  for (std::size_t space = 1; space < kSpaceCount; ++space) {
    const std::int64_t bytes = passes::capacity(static_cast<ir::Space>(space), options.chip);
    memories_[space] = allocate(DType::u8, {bytes});
    fill_with_word(mutable_data(memories_[space]), bytes, options.garbage);
  }
}

std::byte* Cores::start_of(const Place& place) const {
  return mutable_data(memories_[static_cast<std::size_t>(place.space)]) + place.bytes.begin;
}

void Cores::execute(Job& job) {
  const Routine& routine = *job.routine;
  job.pass_scalars(state_);
  for (const auto& [value, index] : routine.tensor_arguments) {
    const Binding& tensor = job.tensors[index];
    const ir::Held& whole = tensor.cell->held;
    ir::State::Slot slot{tensor.cell};
    if (tensor.shape != whole.shape || tensor.valid != whole.valid)
      slot.seen_as =
          std::make_unique<ir::Held>(ir::Held{.shape = tensor.shape, .valid = tensor.valid, .site = whole.site});
    state_.restore(value, std::move(slot));
  }
  for (Observer* observer : options_.observers) observer->starting(job.task);
  for (const Command& command : routine.commands) {
    if (command.kind == Command::Kind::work) execute(command, job);
  }
  for (Observer* observer : options_.observers) observer->ended(job.task);
  for (const auto& [value, index] : routine.tensor_arguments) state_.release(value);
  job.tensors.clear();
}

void Cores::pass_over(const Job& job) const {
  for (Observer* observer : options_.observers) observer->starting(job.task);
  for (Observer* observer : options_.observers) observer->ended(job.task);
}

void Cores::execute(const Command& command, Job& job) {
  const ir::Node& node = *command.node;
  for (std::size_t i = 0; i < node.operands.size(); ++i) {
    if (is_in_fractals(command.operands[i])) load(node.operands[i], *command.operands[i], command.window);
  }
  ir::Step step(state_, node);
  step.execute();
  if (!job.touched.empty()) record_touched(step, &command - job.routine->commands.data(), job);
  // Before the store, which may go where an operand lies.
  for (Observer* observer : options_.observers) observer->executed(job.task, step);

  for (std::size_t i = 0; i < node.results.size(); ++i) {
    // A result may be a mere view of an operand. What lies on the chip has no owner.
    Tensor& data = step.result(i).data;
    if (!command.results[i]->is_on_chip || (command.is_in_place && data.owner == nullptr)) data = own_copy(data);
  }
  for (std::size_t i = 0; i < node.results.size(); ++i) {
    if (command.results[i]->is_on_chip) store(node.results[i], *command.results[i]);
  }
  for (std::size_t i = 0; i < node.operands.size(); ++i) {
    if (is_in_fractals(command.operands[i])) drop_elements(state_.cell_of(node.operands[i])->held.data);
  }
  for (const ir::Value dead : command.last_uses) state_.release(dead);
}

/// A dense tile needs no load: its value is a view of its bytes.
void Cores::load(ir::Value tile, const Place& place, const std::optional<Box>& window) {
  ir::Held& held = state_.cell_of(tile)->held;
  held.data = allocate(held.data.dtype, held.data.shape);
  const std::size_t rank = held.shape.size();
  // An observer may look at all of it.
  const bool is_partial = window && rank >= 2 && bits(held.data.dtype) >= 8 && !shows_steps_;
  for_each_matrix(held.data, held.shape, [&](std::int64_t number, const Tensor& matrix) {
    const std::byte* start = start_of(place) + number * place.fractals->bytes();
    if (!is_partial) return place.fractals->read(start, matrix);
    const auto last_two = [](const Shape& sizes) { return Shape(sizes.end() - 2, sizes.end()); };
    const Box part = ir::clipped({last_two(window->offsets), last_two(window->extents)}, matrix.shape);
    place.fractals->read(start, slice(matrix, part), part.offsets[0], part.offsets[1]);
  });
}

void Cores::store(ir::Value tile, const Place& place) {
  ir::State::Cell& cell = *state_.cell_of(tile);
  ir::Held& held = cell.held;
  invariant(std::ranges::equal(held.data.shape, held.shape, std::less_equal()), "a tile holds no more than its shape");
  if (place.fractals) {
    for_each_matrix(held.data, held.shape, [&](std::int64_t number, const Tensor& matrix) {
      place.fractals->write(start_of(place) + number * place.fractals->bytes(), matrix);
    });
    drop_elements(held.data);
  } else {
    Tensor there = Tensor::over(held.data.dtype, held.shape, start_of(place));
    there.shape = held.data.shape;
    copy_into(there, held.data);
    held.data = std::move(there);
  }
  // It no longer lies in an argument, so the state need not watch it.
  if (cell.awaits_copy) state_.set(tile, std::move(held));
}

void Cores::record_touched(ir::Step& step, std::size_t node, Job& job) {
  const std::vector<passes::Reach>& reaches = job.routine->reaches;
  for (const passes::Reach& reach : std::ranges::equal_range(reaches, node, {}, &passes::Reach::node)) {
    passes::Reach valid = reach;
    if (!reach.is_whole) valid.extents = reach.use == passes::Use::read ? step.result().valid : step.valid(1);
    const Shape& shape = job.tensors[reach.operand].shape;
    job.touched[&reach - reaches.data()] = {valid.within(shape, state_.scalars), shape};
  }
}

}  // namespace tileprobe::runtime
