#include "ir/taping/scribe.h"

#include "flow/meaning.h"

namespace tileprobe::ir {

Tensor tensor_of(const flow::Ids& ids, const Shape& shape) {
  Tensor tensor = allocate(kIdType, shape);
  ids.expand(mutable_data<flow::Id>(tensor));
  return tensor;
}

flow::Ids list_of(const Tensor& ids) {
  const Rows rows({&ids, 1});
  const auto length = static_cast<std::size_t>(rows.length());
  if (rows.step(0) != 0 && rows.step(0) != 1) return list_of(packed(ids));
  flow::Ids list;
  for (std::int64_t row = 0; row < rows.count(); ++row) {
    const flow::Id* first = data_as<flow::Id>(ids) + rows.offsets(row)[0];
    list.append(rows.step(0) == 0 ? flow::Ids({*first, 0, rows.length()}) : flow::Ids({first, length}));
  }
  return list;
}

flow::Ids Scribe::list(const Tensor& ids, const Tensor& values) {
  flow::Ids listed = list_of(ids);
  if (std::ranges::count(listed.runs(), flow::kUnknown, &flow::Run::first) == 0) return listed;
  return tape.identify(listed, values, place, flow::Role::garbage);
}

Tensor Scribe::add(flow::Event event, const Tensor& values) {
  event.place = place;
  return tensor_of(tape.add(std::move(event), values), values.shape);
}

Tensor Scribe::add_source(const Tensor& values, flow::Role role) {
  return tensor_of(tape.add_source(values, place, role), values.shape);
}

Tensor Scribe::add_constant(double exact, DType dtype, const Shape& shape) {
  return repeated_code(kIdType, shape, tape.add_constant(exact, dtype, place).at(0));
}

flow::Ids Scribe::add_computed(flow::Event event) {
  std::vector<std::vector<double>> operands;
  for (const flow::Ids& operand : event.operands) operands.push_back(tape.values(operand));
  const std::vector<double> results = flow::results_of(event, event.recipe, std::move(operands));
  event.place = place;
  const Tensor values = Tensor::over(DType::f64, {event.count}, results.data());
  return tape.add(std::move(event), values);
}

}  // namespace tileprobe::ir
