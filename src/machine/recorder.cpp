#include "machine/recorder.h"

#include <charconv>
#include <cmath>

#include "machine/core.h"
#include "machine/vector.h"
#include "tensor/layout.h"

namespace tileprobe {
namespace recorder {
namespace {

flow::Place next_place(Core& core, Site site) {
  if (core.executions.size() <= site) core.executions.resize(site + 1);
  return {site, core.machine.taping->launch, core.id, core.executions[site]++};
}

std::int64_t bits_in(const Values& values) { return values.count() * bits(values.dtype()); }

void deposit(Memory& memory, const Ranges& footprint, const flow::IdMap& ids) {
  walk(footprint,
       [&](Range range, std::int64_t offset) { memory.ids.copy(range.begin, ids, {offset, offset + range.size()}); });
}

double rounded(double value, DType dtype) {
  std::uint64_t code = 0;
  store(dtype, &code, 0, value);
  return load(dtype, &code);
}

/// Whether it uses so few of its type's bits that it was hardly rounded, as 1/64.
bool is_round(double value, DType dtype) {
  int exponent = 0;
  const double scaled = std::ldexp(std::frexp(value, &exponent), -std::ilogb(epsilon(dtype)) / 2);
  return value == std::trunc(value) || scaled == std::trunc(scaled);
}

double shortest_decimal(double value, DType dtype) {
  for (int digits = 1;; ++digits) {
    std::array<char, 32> text{};
    const char* end = std::to_chars(text.begin(), text.end(), value, std::chars_format::general, digits).ptr;
    double decimal = 0;
    std::from_chars(text.begin(), end, decimal);
    if (rounded(decimal, dtype) == value) return decimal;
  }
}

}  // namespace
}  // namespace recorder

std::unique_ptr<Recorder> Recorder::at(Core& core, Site site) {
  return core.machine.taping ? std::make_unique<Recorder>(core, site) : nullptr;
}

Recorder::Recorder(Core& core, Site site)
    : taping(*core.machine.taping), tape(taping.tape), place(recorder::next_place(core, site)), core_(core) {}

void Recorder::fetch(const Memory& memory, const Ranges& footprint, Values& values) {
  walk(footprint, [&](Range range, std::int64_t offset) { values.ids().copy(offset, memory.ids, range); });
}

void Recorder::load(const Region& region, const Ranges& footprint, Values& values) {
  fetch(region, footprint, values);
  values.ids() = moved(values, flow::Role::load, &region);
  has_results_ = true;
}

void Recorder::store(Region& region, const Ranges& footprint, const Values& values) {
  recorder::deposit(region, footprint, moved(values, flow::Role::store, &region));
}

void Recorder::store(const Ranges& footprint, const Values& values) {
  if (!values.has_ids()) return recorder::deposit(core_.ub, footprint, {});
  const bool needs_no_move = std::exchange(has_results_, false) || written_form(values) == kBits;
  recorder::deposit(core_.ub, footprint, needs_no_move ? values.ids() : moved(values, flow::Role::none, nullptr));
  flow::Event& last = tape.revise(tape.events().size() - 1);
  if (last.place.site == place.site && last.written.empty()) last.written = extent(footprint);
}

flow::IdMap Recorder::moved(const Values& values, flow::Role role, const Region* region, const Values* offsets) {
  Form form = written_form(values);
  if (form == kBits) form = {values.dtype()};
  flow::Event event{{flow::Kind::move, form.dtype}, place, role, recorder::bits_in(values) / form.width};
  event.operands.push_back(ids_as(values, form, event.count));
  if (region != nullptr) event.label = taping.labels[core_.machine.index_of(*region)];
  if (offsets != nullptr) {
    const flow::Ids choices = ids_of(*offsets);
    flow::Ids& choice_of_each = event.operands.emplace_back();
    for (std::int64_t i = 0; i < event.count; ++i) choice_of_each.append(choices.at(i * choices.size() / event.count));
  }
  flow::IdMap ids;
  ids.assign(0, form.width, tape.add(std::move(event)));
  return ids;
}

void Recorder::gathered(const Values& offsets, Values& values) {
  values.ids() = moved(values, flow::Role::none, nullptr, &offsets);
  has_results_ = true;
}

void Recorder::computed(flow::Recipe recipe, std::span<const Values> operands, Values& result) {
  const auto is_mask = [&](const Values& operand) { return written_form(operand) == kBits; };
  const bool is_logic = recipe.op == Op::bit_and || recipe.op == Op::bit_or || recipe.op == Op::bit_not;
  const bool is_on_masks = is_logic && std::ranges::all_of(operands, is_mask);
  flow::Event event{std::move(recipe)};
  for (const Values& operand : operands)
    event.operands.push_back(is_on_masks ? ids_of_bits(operand) : ids_of(operand, result.count()));
  if (is_on_masks && event.recipe.op == Op::bit_not) {
    event.recipe.op = Op::bit_xor;
    event.operands.push_back(tape.add_constant(1, DType::boolean, place, recorder::bits_in(result)));
  }
  add_result(std::move(event), is_on_masks ? kBits : Form{result.dtype()}, result);
}

void Recorder::compared(Relation relation, const Values& left, const Values& right, std::int64_t count, Values& bits) {
  add_result({.recipe = {.kind = flow::Kind::relate, .relation = relation},
              .operands = {ids_of(left, count), ids_of(right, count)}},
             kBits, bits);
}

void Recorder::selected(flow::Ids conditions, const Values& left, const Values& right, Values& result) {
  // The chip selects only floats, so other types pass for them.
  Form form = written_form(left);
  if (form != written_form(right) || form.width != bits(result.dtype())) form = {result.dtype()};
  add_result(
      {.recipe = {flow::Kind::select},
       .operands = {std::move(conditions), ids_as(left, form, result.count()), ids_as(right, form, result.count())}},
      form, result);
}

void Recorder::add_result(flow::Event event, Form form, Values& result) {
  event.recipe.dtype = form.dtype;
  result.ids().assign(0, form.width, add(std::move(event), elements_of(result, form)));
}

flow::Ids Recorder::add(flow::Event event, const Tensor& values) {
  event.place = place;
  has_results_ = true;
  return tape.add(std::move(event), values);
}

flow::Ids Recorder::add_source(const Values& values, flow::Role role) {
  return tape.add_source(elements_of(values, {values.dtype()}), place, role);
}

Tensor Recorder::elements_of(const Values& values, Form form) {
  const std::int64_t count = recorder::bits_in(values) / form.width;
  if (form != kBits) return Tensor::over(form.dtype, {count}, values.data());
  Tensor spread = allocate(DType::boolean, {count});
  const Values bytes = Values::over(DType::u8, divide_up(count, 8), values.data());
  for (std::int64_t i = 0; i < count; ++i) mutable_data<bool>(spread)[i] = bit_at(bytes, i);
  return spread;
}

flow::Id Recorder::first_id(const Values& values, int width) {
  flow::Ids first;
  values.ids().read(0, width, 1, first);
  return first.at(0);
}

Recorder::Form Recorder::written_form(const Values& values) const {
  for (const int width : {bits(values.dtype()), 32, 16, 8, 64, 4, 1}) {
    const flow::Id id = recorder::bits_in(values) % width == 0 ? first_id(values, width) : flow::kUnknown;
    if (id != flow::kUnknown) return {tape.event_of(id).recipe.dtype, width};
  }
  return {values.dtype()};
}

flow::Ids Recorder::identified(const Values& values, Form form) {
  const Tensor elements = elements_of(values, form);
  flow::Ids believed;
  values.ids().read(0, form.width, elements.count(), believed);
  return tape.identify(believed, elements, place, values.is_clean() ? flow::Role::lost : flow::Role::garbage);
}

flow::Ids Recorder::ids_as(const Values& values, Form form, std::int64_t count) {
  if (values.is_scalar()) {
    const flow::Id id = first_id(values, bits(values.dtype()));
    if (id != flow::kUnknown) return flow::Ids({id, 0, count});
    return tape.add_constant(unrounded(values.at(0), values.dtype()), values.dtype(), place, count);
  }
  const Form written = written_form(values);
  flow::Ids ids = identified(values, written);
  if (written == form) return ids;
  // Between signed and unsigned, the bits have a meaning that holds at any width.
  const bool is_cast = written.width == form.width && !is_float(written.dtype) && !is_float(form.dtype);
  return tape.add({.recipe = {.kind = is_cast ? flow::Kind::cast : flow::Kind::opaque,
                              .dtype = form.dtype,
                              .overflow = Overflow::wrap},
                   .place = place,
                   .operands = {std::move(ids)},
                   .length = std::max(1, form.width / written.width),
                   .kept = std::max(1, written.width / form.width)},
                  elements_of(values, form));
}

flow::Ids Recorder::ids_of(const Values& values, std::int64_t count) { return ids_as(values, {values.dtype()}, count); }

flow::Ids Recorder::ids_of_bits(const Values& bytes) { return ids_as(bytes, kBits, recorder::bits_in(bytes)); }

double Recorder::unrounded(double value, DType dtype) const {
  using recorder::rounded;
  if (!is_float(dtype) || !std::isfinite(value)) return value;
  if (dtype == DType::f64 && rounded(value, DType::f32) == value) dtype = DType::f32;
  for (const double argument : taping.exact_arguments) {
    if (value != 0 && rounded(argument, dtype) == value) return argument;
  }
  return recorder::is_round(value, dtype) ? value : recorder::shortest_decimal(value, dtype);
}

}  // namespace tileprobe
