#include "flow/tape.h"

#include <array>
#include <cmath>
#include <cstring>

#include "base/error.h"
#include "numeric/cast.h"
#include "numeric/same.h"
#include "ops/elementwise.h"
#include "tensor/layout.h"

namespace tileprobe::flow {
namespace {

// A move this far from values gets its own, so that reading one never recurses deeply.
constexpr int kMaxMovesBehind = 16;
constexpr std::int64_t kComparedAtOnce = 1 << 14;

// A tape that has grown this large computes simple results again whenever they are read, and does not keep them.
constexpr std::size_t kBytesAlwaysKept = std::size_t{8} << 20;
// Those of the latest events stay, since the next events read them.
constexpr std::size_t kMostSpareBytes = std::size_t{4} << 20;
constexpr std::int64_t kFewestDerived = 64, kDerivedAtOnce = 512;
// In moves. So at most two ops follow each other without values.
constexpr int kStepsOfAnOp = 5, kMaxStepsBehindDerived = 14;

int steps_behind(const Tape& tape, const Ids& ids) {
  int steps = 0;
  tape.for_each_event_in(ids,
                         [&](std::size_t index) { steps = std::max<int>(steps, tape.events()[index].moves_behind); });
  return steps;
}

/// How far an event would lie from values if it had none of its own. Empty unless it is a simple op.
std::optional<int> steps_if_derived(const Tape& tape, const Event& event) {
  constexpr Op kSimple[] = {Op::copy, Op::abs, Op::neg, Op::add, Op::sub, Op::mul, Op::div, Op::max, Op::min};
  const Recipe& recipe = event.recipe;
  const bool is_simple = recipe.kind == Kind::map && std::ranges::count(kSimple, recipe.op) > 0 &&
                         std::ssize(event.operands) == arity(recipe.op);
  if (!is_simple && recipe.kind != Kind::cast) return std::nullopt;
  int steps = 0;
  for (const Ids& operand : event.operands) steps = std::max(steps, steps_behind(tape, operand));
  return steps + (is_simple ? kStepsOfAnOp : 1);
}

/// Some results of a simple op, from its operands.
void derive(const Tape& tape, const Event& event, Range results, double* out) {
  std::array<double, kDerivedAtOnce> second;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (std::int64_t first = results.begin; first < results.end; first += kDerivedAtOnce, out += kDerivedAtOnce) {
    const Range part{first, std::min(first + kDerivedAtOnce, results.end)};
    for (std::size_t slot = 0; slot < std::min<std::size_t>(event.operands.size(), 2); ++slot) {
      double* const into = slot == 0 ? out : second.data();
      event.operands[slot].visit(part, [&](Run run, std::int64_t at) { tape.read(run, into + at - first); });
    }
    const Input inputs[] = {{out}, {second.data()}};
    if (event.recipe.kind == Kind::map)
      apply(event.recipe.op, DType::f64, out, std::span(inputs).first(event.operands.size()), part.size());
    if (event.recipe.dtype == DType::f64) continue;
    if (part.size() == 1) {
      *out = static_cast<float>(*out);
      continue;
    }
    cast(DType::f32, second.data(), DType::f64, out, part.size());
    cast(DType::f64, out, DType::f32, second.data(), part.size());
  }
}

/// Whether computing an event again gives the very values that it has.
bool is_derivable(const Tape& tape, const Event& event) {
  const DType dtype = event.recipe.dtype;
  if (event.count < kFewestDerived || (dtype != DType::f32 && dtype != DType::f64)) return false;
  const std::optional<int> steps = steps_if_derived(tape, event);
  if (!steps || *steps > kMaxStepsBehindDerived) return false;
  std::array<double, kDerivedAtOnce> derived, own;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (std::int64_t first = 0; first < event.count; first += kDerivedAtOnce) {
    const std::int64_t count = std::min(kDerivedAtOnce, event.count - first);
    derive(tape, event, {first, first + count}, derived.data());
    cast(DType::f64, own.data(), dtype, static_cast<const std::byte*>(event.values.get()) + bytes_of(dtype, first),
         count);
    if (std::memcmp(derived.data(), own.data(), count * sizeof(double)) != 0) return false;
  }
  return true;
}

void check_operands(const Event& event, Id next) {
  const bool is_dot = event.recipe.kind == Kind::dot;
  invariant(event.count % (is_dot ? event.rows * event.columns : event.kept) == 0, "an event has whole lines");
  for (std::size_t i = 0; i < event.operands.size(); ++i) {
    invariant(event.operands[i].size() == event.line_of(i, event.count - 1).end,
              "an operand has a line for each result");
    for (const Run& run : event.operands[i].runs())
      invariant(run.first < next && run.at(run.count - 1) < next, "operands come before their event");
  }
}

}  // namespace

Ids Tape::add(Event event, const Tensor& values) {
  event.count = values.count();
  if (is_full()) return Ids({kUnknown, 0, event.count});
  const Tensor copy = allocate(event.recipe.dtype, values.shape);
  if (values.dtype == copy.dtype) {
    copy_into(copy, values);
  } else {
    values.read(0, event.count, copy.dtype, mutable_data(copy));
  }
  event.values = copy.owner;
  return add(std::move(event));
}

Ids Tape::add(Event event) {
  if (is_full() || event.count == 0) return Ids({kUnknown, 0, event.count});
  check_operands(event, next_id());
  event.moves_behind = 0;
  const bool has_spare_values = event.values && bytes_ > kBytesAlwaysKept && is_derivable(*this, event);
  if (has_spare_values || (!event.values && event.recipe.kind != Kind::move)) {
    const std::optional<int> steps = steps_if_derived(*this, event);
    invariant(steps.has_value(), "only a move or a simple op has no values");
    event.moves_behind = *steps;
  } else if (!event.values) {
    event.moves_behind = steps_behind(*this, event.operands.front()) + 1;
    if (event.moves_behind > kMaxMovesBehind) {
      const std::vector<double> moved = values(event.operands.front());
      const Tensor own = Tensor::over(DType::f64, {event.count}, moved.data());
      return add(std::move(event), own);
    }
  }
  bytes_ += sizeof(Event) + event.count / kStretch * sizeof stretches_[0];
  if (event.values && !has_spare_values) bytes_ += bytes_of(event.recipe.dtype, event.count);
  for (const Ids& operand : event.operands) bytes_ += operand.runs().size() * (sizeof(Run) + sizeof(Id));
  const Run made{event.first = next_id(), 1, event.count};
  event.index = static_cast<std::uint32_t>(events_.size());
  firsts_.push_back(made.first + made.count);
  stretches_.resize((next_id() - 1) / kStretch + 1, event.index);
  events_.push_back(std::move(event));
  if (has_spare_values) keep_briefly(events_.back());
  return Ids(made);
}

void Tape::keep_briefly(const Event& event) {
  spare_.push_back(event.index);
  spare_bytes_ += bytes_of(event.recipe.dtype, event.count);
  for (; spare_bytes_ > kMostSpareBytes; spare_.pop_front()) {
    Event& oldest = events_[spare_.front()];
    spare_bytes_ -= bytes_of(oldest.recipe.dtype, oldest.count);
    oldest.values.reset();
  }
}

std::span<const std::uint32_t> Tape::sources_of(std::size_t index) const {
  while (first_sources_.size() <= events_.size()) {
    for (const Ids& operand : events_[first_sources_.size() - 1].operands) {
      for_each_event_in(operand, [&](std::size_t from) {
        if (sources_.size() == first_sources_.back() || sources_.back() != from) sources_.push_back(from);
      });
    }
    first_sources_.push_back(sources_.size());
  }
  return {sources_.data() + first_sources_[index], sources_.data() + first_sources_[index + 1]};
}

bool Tape::keeps_bytes(Run run, DType dtype, const std::byte* bytes) const {
  bool keeps = run.first != kUnknown && (run.step == 1 || run.count == 1);
  if (!keeps) return false;
  split(run, [&](std::size_t index, Run part, std::int64_t done) {
    const Event& event = events_[index];
    const std::int64_t first = part.first - event.first;
    const std::byte* const own = bytes + bytes_of(dtype, done);
    if (event.values) {
      keeps = keeps && event.recipe.dtype == dtype &&
              std::memcmp(static_cast<const std::byte*>(event.values.get()) + bytes_of(dtype, first), own,
                          bytes_of(dtype, part.count)) == 0;
    } else if (keeps = keeps && event.recipe.kind == Kind::move; keeps) {
      event.operands.front().visit({first, first + part.count}, [&](Run from, std::int64_t position) {
        keeps = keeps && keeps_bytes(from, dtype, own + bytes_of(dtype, position - first));
      });
    }
  });
  return keeps;
}

bool Tape::keeps_bytes_of(const Ids& ids, const Tensor& array) const {
  bool keeps = bits(array.dtype) >= 8 && array.contiguous();
  ids.visit({0, ids.size()}, [&](Run run, std::int64_t position) {
    keeps = keeps && keeps_bytes(run, array.dtype, array.data + bytes_of(array.dtype, position));
  });
  return keeps;
}

Ids Tape::add_source(const Tensor& values, Place place, Role role) {
  return add({.recipe = {.dtype = values.dtype}, .place = place, .role = role}, values);
}

Ids Tape::add_move(Ids from, DType dtype, Place place, Role role, std::shared_ptr<const Label> label) {
  Event event{{Kind::move, dtype}, place, role, from.size()};
  event.operands.push_back(std::move(from));
  event.label = std::move(label);
  return add(std::move(event));
}

Ids Tape::add_constant(double exact, DType dtype, Place place, std::int64_t count) {
  const Ids one =
      add({{.kind = Kind::constant, .dtype = dtype, .constant = exact}, place}, repeated(dtype, {1}, exact));
  return Ids({one.at(0), 0, count});
}

Ids Tape::identify(const Ids& believed, const Tensor& values, Place place, Role role) {
  invariant(believed.size() == values.count(), "each value has an id");
  if (keeps_bytes_of(believed, values)) return believed;
  Ranges strange;
  std::vector<double> recorded, present;
  believed.visit({0, believed.size()}, [&](Run run, std::int64_t position) {
    Ranges differing;
    for (std::int64_t done = 0; run.first != kUnknown && done < run.count; done += kComparedAtOnce) {
      const std::int64_t count = std::min(kComparedAtOnce, run.count - done);
      recorded.resize(count);
      present.resize(count);
      read({run.at(done), run.step, count}, recorded.data());
      values.read(position + done, count, DType::f64, present.data());
      for (std::int64_t i = 0; i < count; ++i) {
        if (!is_same_number(recorded[i], present[i])) append(differing, {position + done + i, position + done + i + 1});
      }
    }
    // Where most differ, the memory has been used anew, and the rest agree by chance.
    if (run.first == kUnknown || 2 * total_size(differing) > run.count) differing = {{position, position + run.count}};
    for (const Range range : differing) append(strange, range);
  });
  if (strange.empty()) return believed;
  if (strange.front().size() == believed.size()) return add_source(values, place, role);

  const Tensor own = allocate(bits(values.dtype) < 8 ? DType::i8 : values.dtype, {total_size(strange)});
  Id fresh = is_full() ? kUnknown : next_id();
  std::int64_t copied = 0;
  Ids ids;
  for (const Range range : strange) {
    values.read(range.begin, range.size(), own.dtype, mutable_data(own) + bytes_of(own.dtype, copied));
    ids.append(believed, {ids.size(), range.begin});
    ids.append({fresh == kUnknown ? kUnknown : fresh + copied, 1, range.size()});
    copied += range.size();
  }
  ids.append(believed, {ids.size(), believed.size()});
  add_source(own, place, role);
  return ids;
}

void Tape::read(Run run, double* out) const {
  if (run.first == kUnknown) return void(std::fill_n(out, run.count, NAN));
  if (run.step == 0 && run.count > 1) return void(std::fill_n(out, run.count, value(run.first)));
  split(run, [&](std::size_t index, Run part, std::int64_t done) {
    const Event& event = events_[index];
    const std::int64_t first = part.first - event.first;
    const DType dtype = event.recipe.dtype;
    if (event.values && part.step == 1 && part.count > 1 && bits(dtype) >= 8) {
      cast(DType::f64, out + done, dtype, static_cast<const std::byte*>(event.values.get()) + bytes_of(dtype, first),
           part.count);
    } else if (event.values) {
      for (std::int64_t i = 0; i < part.count; ++i)
        out[done + i] = load(dtype, event.values.get(), first + i * part.step);
    } else if (event.recipe.kind != Kind::move) {
      const std::int64_t together = part.step == 1 ? part.count : 1;
      for (std::int64_t i = 0; i < part.count; i += together)
        derive(*this, event, {first + i * part.step, first + i * part.step + together}, out + done + i);
    } else if (part.step == 1) {
      event.operands.front().visit({first, first + part.count},
                                   [&](Run from, std::int64_t position) { read(from, out + done + position - first); });
    } else {
      for (std::int64_t i = 0; i < part.count; ++i)
        out[done + i] = value(event.operands.front().at(first + i * part.step));
    }
  });
}

double Tape::value(Id id) const {
  double found = 0;
  read({id, 0, 1}, &found);
  return found;
}

std::vector<double> Tape::values(const Ids& ids) const {
  std::vector<double> all(ids.size());
  ids.visit({0, ids.size()}, [&](Run run, std::int64_t position) { read(run, all.data() + position); });
  return all;
}

Id Tape::unmoved(Id id) const {
  while (id != kUnknown) {
    const Event& event = event_of(id);
    if (event.recipe.kind != Kind::move) break;
    id = event.operands.front().at(id - event.first);
  }
  return id;
}

std::vector<Ids> Tape::operands_of(Id id) const {
  const Event& event = event_of(id);
  std::vector<Ids> lines(event.operands.size());
  for (std::size_t i = 0; i < lines.size(); ++i) lines[i].append(event.operands[i], event.line_of(i, id - event.first));
  return lines;
}

}  // namespace tileprobe::flow
