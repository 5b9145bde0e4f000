#include "ir/run/state.h"

#include <cstdlib>

#include "base/address.h"
#include "base/error.h"
#include "ir/run/regions.h"

namespace tileprobe::ir {
namespace {

/// From its lowest element to the end of its highest.
Range addresses_of(const Tensor& tensor) {
  if (tensor.count() == 0) return {};
  std::int64_t below = 0, above = 1;
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis)
    (tensor.strides[axis] < 0 ? below : above) += std::abs(tensor.strides[axis]) * (tensor.shape[axis] - 1);
  const std::int64_t first = address_of(tensor.data);
  return {first - static_cast<std::int64_t>(bytes_of(tensor.dtype, below)),
          first + static_cast<std::int64_t>(bytes_of(tensor.dtype, above))};
}

void make_exclusive(Tensor& tensor) {
  if (tensor.owner.use_count() == 1 && tensor.contiguous()) return;
  Tensor copy = allocate(tensor.dtype, tensor.shape);
  copy_into(copy, tensor);
  tensor = std::move(copy);
}

}  // namespace

Held cropped(const Held& held, const Shape& extents) {
  return {held.shape, extents, crop(held.data, extents), held.is_marked() ? crop(held.marks, extents) : Tensor{},
          held.site};
}

State::State(const Graph& graph, const Usage& usage, const RunOptions& options)
    : graph(graph), usage(usage), options(options), scalars(graph.values.size()), slots_(graph.values.size()) {}

void State::bind(std::span<const Argument> arguments) {
  if (arguments.size() != graph.parameters.size())
    refuse("`{}` takes {} tensors, and is given {}", graph.name, graph.parameters.size(), arguments.size());
  trace.sites = graph.sites;
  for (std::size_t i = 0; i < arguments.size(); ++i) bind_argument(graph.parameters[i], arguments[i]);
}

void State::bind_argument(Value parameter, const Argument& argument) {
  const Tensor& tensor = argument.tensor;
  const auto& [type, parameter_name] = graph.values[parameter];
  if (!type.admits(tensor.dtype, tensor.shape) || !tensor.contiguous()) {
    refuse("`{}` must be a row-major {} tensor of shape {}, and is {} of shape {}", parameter_name,
           tileprobe::name(type.dtype), to_string(type.shape), tileprobe::name(tensor.dtype), to_string(tensor.shape));
  }
  trace.regions.resize(std::max(trace.regions.size(), argument.region + 1));
  trace.regions[argument.region].viewed_as = tileprobe::name(type.dtype);
  Held held{tensor.shape, tensor.shape, packed(tensor), {}, graph.site};
  if (options.tracks && usage.is_read[parameter]) held.marks = initial_marks(argument, marks);
  slots_[parameter].cell = std::make_shared<Cell>(Cell{std::move(held), parameter, &argument});
  if (usage.is_written[parameter]) written_addresses_.push_back(addresses_of(tensor));
}

std::int64_t State::evaluate(const Expr& expr, Site site) {
  if (const auto value = expr.evaluate(scalars)) return *value;
  trace.faults.raise(check::kZeroDivisor, site, {}, 0, [] {
    return Wording{.message = "a symbolic scalar is divided by zero",
                   .label = "uses the quotient",
                   .fix = "handle the case of a zero divisor apart"};
  });
  return 0;
}

const Held& State::read(Value value) {
  Slot& slot = slots_[value];
  if (!slot.cell) {
    Shape shape = graph.type(value).shape;
    std::ranges::replace(shape, kDynamic, 0);
    set(value, garbage(graph.type(value).dtype, shape, {.kind = Origin::Kind::unwritten}));
  }
  if (!slot.seen_as) return slot.cell->held;
  Held& seen = *slot.seen_as;
  if (seen.data.data == nullptr) {
    Held& whole = whole_cell(value).held;
    whole.data = packed(whole.data);
    seen.data = reshaped(whole.data, seen.shape);
    if (whole.is_marked()) seen.marks = reshaped(whole.marks = packed(whole.marks), seen.shape);
    aliases_.push_back(value);
  }
  return seen;
}

void State::set(Value value, Held held) {
  const auto cell = std::make_shared<Cell>(Cell{std::move(held), value});
  slots_[value] = {cell};
  if (written_addresses_.empty()) return;
  // Any other memory is copied when it is written, but an argument must stay where it is.
  const Range own = addresses_of(cell->held.data);
  if (std::ranges::none_of(written_addresses_, [&](Range range) { return range.overlaps(own); })) return;
  cell->held.data.owner = nullptr;
  cell->awaits_copy = true;
  std::erase_if(awaiting_copy_, [](const std::weak_ptr<Cell>& each) { return each.expired(); });
  awaiting_copy_.push_back(cell);
}

void State::copy_out_of(const Argument& argument) {
  std::erase_if(awaiting_copy_, [&](const std::weak_ptr<Cell>& each) {
    const std::shared_ptr<Cell> cell = each.lock();
    if (!cell) return true;
    if (!addresses_of(cell->held.data).overlaps(addresses_of(argument.tensor))) return false;
    make_exclusive(cell->held.data);
    cell->awaits_copy = false;
    return true;
  });
}

void State::set_alias(Value alias, Value source, const Shape& shape) {
  const Site site = read(source).site;
  slots_[alias] = {slots_[source].cell, std::make_unique<Held>(Held{.shape = shape, .valid = shape, .site = site})};
}

void State::share(Value name, Value source) {
  const Held& held = read(source);
  slots_[name] = {slots_[source].cell};
  if (slots_[source].seen_as)
    slots_[name].seen_as = std::make_unique<Held>(Held{.shape = held.shape, .valid = held.valid, .site = held.site});
}

void State::set_valid(Value value, Shape valid) {
  read(value);
  (slots_[value].seen_as ? *slots_[value].seen_as : whole_cell(value).held).valid = std::move(valid);
}

State::Cell& State::whole_cell(Value value) {
  Cell& cell = *slots_[value].cell;
  Held& held = cell.held;
  if (held.data.shape == held.shape) return cell;
  Held whole = extended(cropped(held, held.valid), held.shape, {.kind = Origin::Kind::pad_garbage, .maker = held.site});
  held.data = std::move(whole.data);
  held.marks = std::move(whole.marks);
  return cell;
}

Tensor State::writable_data(Value value) {
  const Shape shape = read(value).shape;
  for (const Value alias : std::exchange(aliases_, {})) {
    if (Held* seen = slots_[alias].seen_as.get()) seen->data = seen->marks = {};
  }
  Cell& cell = whole_cell(value);
  if (cell.argument != nullptr) {
    copy_out_of(*cell.argument);
  } else {
    make_exclusive(cell.held.data);
  }
  return reshaped(cell.held.data, shape);
}

Tensor State::writable_marks(Value value) {
  const Shape shape = writable_data(value).shape;
  Held& held = slots_[value].cell->held;
  held.marks = marks_of(held);
  make_exclusive(held.marks);
  return reshaped(held.marks, shape);
}

const Argument* State::argument_of(Value value) const {
  return slots_[value].cell ? slots_[value].cell->argument : nullptr;
}

void State::release_after(const Node& node) {
  const auto dead = usage.dead_after.find(&node);
  if (dead == usage.dead_after.end()) return;
  for (const Value value : dead->second) release(value);
}

bool State::share_memory(Value source, Value target) const {
  const Cell* read = slots_[source].cell.get();
  const Argument* written = argument_of(target);
  if (read != nullptr && written != nullptr && (read->argument != nullptr || read->awaits_copy))
    return addresses_of(read->held.data).overlaps(addresses_of(written->tensor));
  return read == slots_[target].cell.get();
}

void State::note(const Access& access) {
  if (usage.is_written[access.value]) {
    for (Observer* observer : options.observers) observer->accessed(access, trace);
  }
  const Argument* argument = options.tracks ? argument_of(access.value) : nullptr;
  if (argument != nullptr) record_access(trace.regions[argument->region], *argument, access);
}

Held State::garbage(DType dtype, const Shape& shape, const Origin& origin) {
  const std::uint64_t code = dtype == DType::boolean
                                 ? options.garbage & 1
                                 : (options.garbage * std::uint64_t{0x1'0000'0001}) >> (64 - bits(dtype));
  return {shape, shape, repeated_code(dtype, shape, code),
          options.tracks ? repeated_code(kMarkType, shape, marks.add(origin)) : Tensor{}, origin.maker};
}

Held State::extended(const Held& sound, const Shape& extents, const Origin& origin) {
  Shape common = extents;
  for (std::size_t axis = 0; axis < common.size(); ++axis)
    common[axis] = std::min(common[axis], sound.data.shape[axis]);
  const Held kept = cropped(sound, common);
  if (common == extents) return kept;
  if (count_of(extents) == 0) return {sound.shape, extents, allocate(sound.data.dtype, extents), {}, sound.site};
  Held result = garbage(sound.data.dtype, extents, origin);
  result.shape = sound.shape;
  result.data = packed(result.data);
  copy_into(crop(result.data, common), kept.data);
  if (result.is_marked()) {
    result.marks = packed(result.marks);
    copy_into(crop(result.marks, common), marks_of(kept));
  }
  return result;
}

void State::run_out_of_time(Site site) {
  trace.ending = LaunchEnd::out_of_time;
  trace.samples.push_back(site);
}

Trace State::finish() {
  if (!options.tracks) return std::move(trace);
  for (RegionTrace& region : trace.regions) {
    region.read = as_set(std::move(region.read));
    region.written = as_set(std::move(region.written));
  }
  for (const Value parameter : graph.parameters) {
    const Cell& cell = *slots_[parameter].cell;
    record_taint(trace.regions[cell.argument->region], *cell.argument, cell.held.marks, marks);
  }
  return std::move(trace);
}

}  // namespace tileprobe::ir
