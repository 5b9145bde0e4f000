#include "machine/scalar_flow.h"

#include <bit>
#include <cmath>

#include "machine/core.h"
#include "numeric/same.h"
#include "tensor/layout.h"

namespace tileprobe {
namespace scalar_flow {
namespace {

using flow::Id;
using flow::Ids;

constexpr int kMostMatches = 16;
constexpr DType kScalarTypes[] = {DType::f64,  DType::i64, DType::f32, DType::i32, DType::u32, DType::f16,
                                  DType::bf16, DType::i16, DType::u16, DType::i8,  DType::u8};

std::uint64_t magnitude_of(double value) {
  return std::isnan(value) ? ~0ULL : std::bit_cast<std::uint64_t>(std::abs(value));
}

DType dtype_of(const flow::Tape& tape, Id id) { return tape.event_of(id).recipe.dtype; }

Id add_step(flow::Tape& tape, flow::Place place, flow::Recipe recipe, std::span<const Id> operands, double result) {
  flow::Event event{std::move(recipe), place};
  for (const Id operand : operands) event.operands.emplace_back(flow::Run{operand, 0, 1});
  const Tensor value = repeated(event.recipe.dtype, {1}, result);
  return tape.add(std::move(event), value).at(0);
}

Id add_literal(Recorder& recorder, std::uint32_t key, double exact, DType dtype, double value) {
  Id& id = recorder.taping.constants[{key, std::bit_cast<std::uint64_t>(value)}];
  if (id == flow::kUnknown)
    id = add_step(recorder.tape, recorder.place, {.kind = flow::Kind::constant, .dtype = dtype, .constant = exact}, {},
                  value);
  return id;
}

}  // namespace
}  // namespace scalar_flow

Habit& ScalarFlow::habit_of(std::uint32_t key) {
  Habits& habits = *core_.machine.habits;
  if (habits.size() <= key) habits.resize(key + 1);
  return habits[key];
}

void ScalarFlow::begin_step(Site site) {
  if (last_step_of_site_.size() <= site) last_step_of_site_.resize(site + 1);
  last_step_of_site_[site] = ++step_;
}

void ScalarFlow::remember(Number number) {
  std::int64_t& last = last_of_magnitude_.try_emplace(scalar_flow::magnitude_of(number.value), -1).first->second;
  number.earlier = std::exchange(last, std::ssize(numbers_));
  number.step = step_;
  numbers_.push_back(number);
}

void ScalarFlow::read(Site site, Recorder* recorder, const Values& element, bool is_typed) {
  using namespace scalar_flow;
  const int width = is_typed ? bits(element.dtype()) : static_cast<int>(element.count()) * 8;
  const Id written = recorder != nullptr ? Recorder::first_id(element, width) : flow::kUnknown;
  const double written_value = written != flow::kUnknown ? recorder->tape.value(written) : 0;
  begin_step(site);
  const std::size_t first = numbers_.size();
  // The code may take the bits for any type of their width, as it does with the index of a maximum.
  const auto take_as = [&](DType dtype, bool is_meant) {
    const double value = load(dtype, element.data());
    const auto is_taken = [&](const Number& number) { return is_same_number(number.value, value); };
    if (bits(dtype) != width || std::ranges::any_of(std::span(numbers_).subspan(first), is_taken)) return;
    Id id = written != flow::kUnknown && is_same_number(written_value, value) ? written : flow::kUnknown;
    if (id == flow::kUnknown && is_meant && recorder != nullptr) id = recorder->ids_of(element).at(0);
    remember({value, {site}, id});
    if (id == flow::kUnknown) return;
    if (std::exchange(are_reads_used_, false)) reads_ = {};
    reads_.append(id);
    if (!is_float(dtype_of(recorder->tape, id))) integer_reads_.append(id);
  };
  if (is_typed) take_as(element.dtype(), true);
  for (const DType dtype : kScalarTypes) {
    if (bits(dtype) == width) take_as(dtype, false);
  }
}

flow::Id ScalarFlow::id_of(Number& number, flow::Tape& tape) {
  if (number.id != flow::kUnknown || number.choice < 0) return number.id;
  const Choice& choice = choices_[number.choice];
  const Op op = number.maker.way == Maker::Way::larger ? Op::max : Op::min;
  return number.id = scalar_flow::add_step(tape, choice.place, {flow::Kind::map, choice.dtype, op},
                                           std::array{choice.left, choice.right}, number.value);
}

flow::Id ScalarFlow::link(const Operand& operand, Recorder* recorder) {
  using namespace scalar_flow;
  std::vector<Match> matches;
  std::vector<Number*> matched;
  const auto last = last_of_magnitude_.find(magnitude_of(operand.value));
  std::int64_t index = last == last_of_magnitude_.end() ? -1 : last->second;
  for (int tried = 0; index >= 0 && tried < kMostMatches; ++tried, index = numbers_[index].earlier) {
    Number& number = numbers_[index];
    const Maker maker{number.maker.site, number.maker.way, !is_same_number(number.value, operand.value)};
    if (std::ranges::count(matches, maker, &Match::maker) > 0) continue;
    matches.push_back({maker, number.step == last_step_of_site_[maker.site], number.step == step_});
    matched.push_back(&number);
  }
  if (recorder == nullptr) {
    habit_of(operand.key()).observe(operand.value, matches);
    return flow::kUnknown;
  }

  flow::Tape& tape = recorder->tape;
  const auto is_possible = [&](const Number& number) {
    if (number.choice >= 0) {
      const Habit& comparison = habit_of(2 * number.maker.site);
      return comparison.was_larger && comparison.was_smaller;
    }
    if (number.id == flow::kUnknown) return false;
    // A size from the tiling data is better seen as the constant that it is.
    return habit_of(operand.key()).varies() || is_float(dtype_of(tape, number.id)) == is_float(operand.dtype);
  };
  Number* best = nullptr;
  std::int64_t strongest = 0;
  for (std::size_t i = 0; i < matches.size(); ++i) {
    const std::int64_t belief = habit_of(operand.key()).belief_in(matches[i], operand.value);
    if (belief <= strongest || !is_possible(*matched[i])) continue;
    strongest = belief;
    best = matched[i];
  }
  if (best == nullptr) return flow::kUnknown;
  const Id id = id_of(*best, tape);
  if (is_same_number(best->value, operand.value)) return id;
  // A change of sign is a change of one bit, which shows as no arithmetic.
  return add_step(tape, recorder->place, {flow::Kind::map, operand.dtype, Op::neg}, {&id, 1}, operand.value);
}

flow::Id ScalarFlow::unexplained(const Operand& operand, Recorder& recorder) {
  const auto [site, position, dtype, value] = operand;
  if (habit_of(operand.key()).is_literal(value))
    return scalar_flow::add_literal(recorder, operand.key(), recorder.unrounded(value, dtype), dtype, value);
  // Integer arithmetic is not seen. A whole number follows from the integers that were read, or from a loop's counter.
  const flow::Ids& reads = value == std::trunc(value) ? integer_reads_ : reads_;
  const Tensor held = repeated(dtype, {1}, value);
  if (reads.size() == 0) return recorder.tape.add_source(held, recorder.place, flow::Role::scalar).at(0);
  const flow::Event event{
      .recipe = {flow::Kind::opaque, dtype}, .place = recorder.place, .operands = {reads}, .length = reads.size()};
  return recorder.tape.add(event, held).at(0);
}

flow::Id ScalarFlow::resolve(const Operand& operand, Recorder* recorder) {
  const flow::Id id = link(operand, recorder);
  return id == flow::kUnknown && recorder != nullptr ? unexplained(operand, *recorder) : id;
}

void ScalarFlow::computed(Site site, const flow::Recipe& recipe, DType from, std::span<const double> operands,
                          double result) {
  using namespace scalar_flow;
  const std::unique_ptr<Recorder> recorder = Recorder::at(core_, site);
  const Operand first{site, 0, from, operands[0]};
  std::array<Id, 2> ids{link(first, recorder.get())};
  if (operands.size() > 1) ids[1] = resolve({site, 1, from, operands[1]}, recorder.get());
  begin_step(site);
  if (!recorder) return remember({result, {site}});
  if (ids[0] == flow::kUnknown) {
    // `half(0.1)` is one constant, and not a conversion that could be at fault.
    if (recipe.kind == flow::Kind::cast && is_float(recipe.dtype) && habit_of(first.key()).is_literal(first.value)) {
      const double exact = recorder->unrounded(first.value, from);
      return remember({result, {site}, add_literal(*recorder, first.key(), exact, recipe.dtype, result)});
    }
    ids[0] = unexplained(first, *recorder);
  }
  remember({result,
            {site},
            add_step(recorder->tape, recorder->place, recipe, std::span(ids).first(operands.size()), result)});
}

void ScalarFlow::compared(Site site, DType dtype, double left, double right) {
  const std::unique_ptr<Recorder> recorder = Recorder::at(core_, site);
  const flow::Id left_id = resolve({site, 0, dtype, left}, recorder.get());
  const flow::Id right_id = resolve({site, 1, dtype, right}, recorder.get());
  if (std::isnan(left) || std::isnan(right)) return;
  habit_of(2 * site).was_larger |= left > right;
  habit_of(2 * site).was_smaller |= left < right;
  if (recorder) choices_.push_back({recorder->place, dtype, left_id, right_id});
  begin_step(site);
  const std::int64_t choice = std::ssize(choices_) - 1;
  remember({.value = std::max(left, right), .maker = {site, Maker::Way::larger}, .choice = choice});
  remember({.value = std::min(left, right), .maker = {site, Maker::Way::smaller}, .choice = choice});
}

void ScalarFlow::use(Site site, Recorder* recorder, Values& scalar, bool is_second) {
  const DType dtype = scalar.dtype();
  flow::Id id = resolve({site, is_second ? 1U : 0U, dtype, scalar.at(0)}, recorder);
  are_reads_used_ = true;
  integer_reads_ = {};
  if (id == flow::kUnknown) return;
  if (scalar_flow::dtype_of(recorder->tape, id) != dtype)
    id = scalar_flow::add_step(recorder->tape, recorder->place, {flow::Kind::cast, dtype}, {&id, 1}, scalar.at(0));
  scalar.set_ids(flow::Ids({id, 0, 1}));
}

}  // namespace tileprobe
