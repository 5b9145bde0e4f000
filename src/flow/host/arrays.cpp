#include "flow/host/arrays.h"

#include "base/address.h"
#include "base/error.h"
#include "flow/host/steps.h"
#include "flow/host/values.h"
#include "tensor/layout.h"

namespace tileprobe::flow::host {
namespace {

bool is_one_constant(const Tape& tape, const Ids& ids) {
  return ids.runs().size() == 1 && ids.at(0) != kUnknown && ids.at(0) == ids.at(ids.size() - 1) &&
         tape.event_of(ids.at(0)).recipe.kind == Kind::constant;
}

std::int64_t address_at(const Tensor& array, std::int64_t position) {
  if (position < 0 || position >= array.count()) refuse("{} has no element {}", to_string(array.shape), position);
  return address_of(array.data) + array.offset_of(position) * bits(array.dtype) / 8;
}

/// Calls `visitor(address, range)` for each range of the list whose elements are neighbours in memory.
template <typename Visitor>
void visit_pieces(const Tensor& array, std::span<const std::int64_t> positions, Visitor&& visitor) {
  const bool is_contiguous = array.contiguous();
  for (std::int64_t begin = 0, end = 1; begin < std::ssize(positions); begin = end++) {
    while (is_contiguous && end < std::ssize(positions) && positions[end] == positions[end - 1] + 1) ++end;
    visitor(address_at(array, positions[begin]), Range{begin, end});
  }
}

/// Whether to go through all of an array's elements is as cheap as to handle so many pieces of it.
bool are_many(std::size_t pieces, std::int64_t count) {
  return pieces > 256 && 8 * static_cast<std::int64_t>(pieces) > count;
}

/// Ids that fall into many short runs are slow to use, and one move makes one run of them.
Term in_one_run(const Tensor& array, Ids ids, Site site) {
  Event move{{Kind::move, array.dtype}, {site}};
  move.operands.push_back(std::move(ids));
  const Ids whole = recording()->tape.add(std::move(move), array);
  recording()->host.assign(array, whole);
  return {whole, array.dtype, array.shape};
}

/// The ids by an array's addresses, but unknown where it holds other values by now.
std::vector<Id> still_valid(const Tensor& array) {
  constexpr std::int64_t kComparedAtOnce = 1 << 13;
  const Ids believed = recording()->host.read(array);
  std::vector<Id> ids(array.count());
  believed.expand(ids.data());
  std::vector<double> present(kComparedAtOnce);
  for (std::int64_t first = 0; first < array.count(); first += kComparedAtOnce) {
    Ids part;
    part.append(believed, {first, std::min(first + kComparedAtOnce, array.count())});
    const std::vector<double> recorded = recording()->tape.values(part);
    array.read(first, part.size(), DType::f64, present.data());
    for (std::int64_t i = 0; i < part.size(); ++i) {
      if (!is_same_number(recorded[i], present[i])) ids[first + i] = kUnknown;
    }
  }
  return ids;
}

/// An array's ids, of which the unknown become a source.
Ids with_sources(std::vector<Id> ids, const Tensor& array, Site site) {
  if (std::ranges::find(ids, kUnknown) == ids.end()) return Ids(ids);
  const Run source = recording()->tape.add_source(array, {site}, Role::lost).runs().front();
  for (std::int64_t i = 0; i < std::ssize(ids); ++i) ids[i] = ids[i] == kUnknown ? source.at(i) : ids[i];
  return Ids(ids);
}

/// Writes such as `out[..., 0::2] = x`, by way of all the memory that they span. False if that would not pay.
bool store_interleaved(const Tensor& array, const Ids& ids, Site site) {
  std::int64_t last = 0;
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    if (array.strides[axis] < 0) return false;
    last += (array.shape[axis] - 1) * array.strides[axis];
  }
  const std::int64_t pieces = Rows({&array, 1}).step(0) == 1 ? Rows({&array, 1}).count() : array.count();
  if (!are_many(pieces, last + 1)) return false;
  const Tensor span = Tensor::over(array.dtype, {last + 1}, array.data);
  std::vector<Id> all = still_valid(span), given(ids.size());
  ids.expand(given.data());
  copy_into({DType::i64, array.shape, array.strides, reinterpret_cast<const std::byte*>(all.data())},
            Tensor::over(DType::i64, array.shape, given.data()));
  in_one_run(span, with_sources(std::move(all), span, site), site);
  return true;
}

}  // namespace

Term term_of(const Tensor& array, Site site, Role role) {
  if (array.count() == 0) return {Ids(), array.dtype, array.shape};
  const Shape order = in_memory_order(array);
  Tensor distinct = permuted(array, order);
  for (std::size_t axis = 0; axis < order.size(); ++axis) {
    if (distinct.strides[axis] == 0) distinct.shape[axis] = 1;
  }
  Ids ids = recording()->ids_of(distinct, site, role);
  const bool is_in_pieces = distinct.contiguous() && are_many(ids.runs().size(), ids.size());
  const Term term =
      is_in_pieces ? in_one_run(distinct, std::move(ids), site) : Term(std::move(ids), array.dtype, distinct.shape);
  return term.permuted(inverse_of(order)).broadcast(array.shape);
}

Term settled(const Term& term, const Tensor& values, Site site) {
  const bool is_whole = term.count() == values.count();
  Term shaped = converted({site, values.dtype}, is_whole ? term.reshaped(values.shape) : term.broadcast(values.shape));
  if (shaped.accept(values)) return shaped;
  Tape& tape = recording()->tape;
  Event event{{Kind::move, values.dtype}, {site}, Role::none, values.count(), {shaped.ids()}};
  if (is_one_constant(tape, event.operands[0])) return shaped;
  event.values = stored_copy(tape, event.operands[0], values);
  const bool shares_values = event.values != nullptr;
  return {shares_values ? tape.add(std::move(event)) : tape.add(std::move(event), values), values.dtype, values.shape};
}

Term settled_number(const Term& term, const Tensor& value, Site site) {
  Term number = term.reshaped({});
  if (number.accept(value) || holds(recording()->tape, number.ids(), value)) return number;
  return settled(number, value, site);
}

void store(const Tensor& array, const Term& term, Site site) {
  if (array.count() == 0) return;
  const Shape order = in_memory_order(array);
  const Tensor ordered = permuted(array, order);
  const Ids ids = term.broadcast(array.shape).permuted(order).ids();
  if (!store_interleaved(ordered, ids, site)) recording()->host.assign(ordered, ids);
}

void forget(const Tensor& array) {
  recording()->host.assign(permuted(array, in_memory_order(array)), Ids({kUnknown, 0, array.count()}));
}

Term opaque(const Tensor& values, std::span<const Term> operands, bool is_elementwise, Site site) {
  Event event{{Kind::opaque, values.dtype}, {site}};
  if (is_elementwise) {
    for (const Term& operand : operands) event.operands.push_back(operand.broadcast(values.shape).ids());
  } else {
    Ids& all = event.operands.emplace_back();
    for (const Term& operand : operands) all.append(operand.ids());
    event.length = all.size();
    event.kept = values.count();
  }
  return {recording()->tape.add(std::move(event), values), values.dtype, values.shape};
}

Term taken(const Tensor& array, std::span<const std::int64_t> positions, const Tensor& values, Site site) {
  if (values.count() != std::ssize(positions)) refuse("these positions do not fit {}", to_string(values.shape));
  Ids ids;
  if (!are_many(positions.size(), array.count())) {
    visit_pieces(array, positions, [&](std::int64_t address, Range piece) {
      recording()->host.read(address, array.dtype, piece.size(), ids);
    });
    if (holds(recording()->tape, ids, values)) return {std::move(ids), array.dtype, values.shape};
  }
  const Ids all = term_of(array, site, Role::lost).ids();
  std::vector<Id> chosen(positions.size());
  std::ranges::transform(positions, chosen.begin(), [&](std::int64_t position) {
    return position >= 0 && position < all.size() ? all.at(position) : kUnknown;
  });
  return {Ids(chosen), array.dtype, values.shape};
}

void put(const Tensor& array, std::span<const std::int64_t> positions, const Term& term, Site site) {
  if (term.count() != std::ssize(positions)) refuse("these positions do not fit {}", to_string(term.shape()));
  const Tensor values = allocate(array.dtype, term.shape());
  const std::int64_t width = bits(array.dtype) / 8;
  visit_pieces(array, positions, [&](std::int64_t address, Range piece) {
    std::copy_n(array.data + (address - address_of(array.data)), piece.size() * width,
                mutable_data(values) + piece.begin * width);
  });
  const Ids ids = settled(term, values, site).ids();
  if (are_many(positions.size(), array.count())) {
    std::vector<Id> all = still_valid(array);
    for (std::size_t i = 0; i < positions.size(); ++i) all[positions[i]] = ids.at(static_cast<std::int64_t>(i));
    return void(in_one_run(array, with_sources(std::move(all), array, site), site));
  }
  visit_pieces(array, positions, [&](std::int64_t address, Range piece) {
    Ids part;
    part.append(ids, piece);
    recording()->host.assign(address, array.dtype, part);
  });
}

}  // namespace tileprobe::flow::host
