#include "device/launch_flow.h"

#include "device/record.h"
#include "tensor/layout.h"

namespace tileprobe {
namespace {

/// A kernel that takes floats for other floats, or integers for others, has mistaken the type. One that copies them as
/// bytes or words has not.
DType dtype_as_seen(const LaunchRecord& record, std::size_t region) {
  if (region >= record.trace.regions.size()) return record.tensors[region].dtype.value_or(DType::u8);
  const DType passed = record.dtype_of(region);
  const DType viewed = parse_dtype(record.trace.regions[region].viewed_as).value_or(passed);
  return is_float(viewed) == is_float(passed) && bits(viewed) > 8 ? viewed : passed;
}

Tensor elements_of(const LaunchTensor& tensor, DType dtype) {
  return Tensor::over(dtype, {static_cast<std::int64_t>(tensor.bytes) * 8 / bits(dtype)}, tensor.data);
}

/// The elements that still hold the poison of fresh memory.
Ranges unwritten_elements(const LaunchTensor& tensor, DType dtype, std::uint64_t seed) {
  Ranges elements;
  if (!tensor.may_be_unwritten) return elements;
  const std::int64_t size = tensor.addresses().size();
  for (const Range run : find_word(tensor.data, {0, size}, poison_word(seed))) {
    const Range whole{divide_up(run.begin * 8, bits(dtype)), run.end * 8 / bits(dtype)};
    if (!whole.empty() && !is_poison_by_chance(run, size)) append(elements, whole);
  }
  return elements;
}

flow::Ids host_ids(const Tensor& elements, const Ranges& unwritten, flow::Place place, flow::Recording& recording) {
  flow::Ids ids;
  const auto part_up_to = [&](std::int64_t end) { return slice(elements, {{ids.size()}, {end - ids.size()}}); };
  for (const Range run : unwritten) {
    if (ids.size() < run.begin) ids.append(recording.ids_of(part_up_to(run.begin), place.site));
    ids.append(recording.tape.add_source(part_up_to(run.end), place, flow::Role::garbage));
  }
  if (ids.size() < elements.count()) ids.append(recording.ids_of(part_up_to(elements.count()), place.site));
  return ids;
}

}  // namespace

void record_arguments(LaunchRecord& record, std::span<const double> numbers) {
  flow::Recording* recording = flow::recording();
  if (recording == nullptr) return;
  const std::optional<Location> line = record.location();
  const flow::Place place{line ? recording->tape.sites.intern(std::vector{*line}, record.launch.kernel) : kNoSite,
                          record.number};
  record.flow = {place};
  for (const double number : numbers) {
    const flow::Recipe recipe{.kind = flow::Kind::constant, .dtype = DType::f64, .constant = number};
    recording->tape.add({recipe, place, flow::Role::parameter}, repeated(DType::f64, {1}, number));
  }
  for (const LaunchTensor& tensor : record.tensors) {
    const DType dtype = dtype_as_seen(record, record.flow.tensors.size());
    const Tensor elements = elements_of(tensor, dtype);
    const bool has_shape = !tensor.shape.empty() && count_of(tensor.shape) == elements.count();
    const auto label =
        std::make_shared<const flow::Label>(flow::Label{tensor.name, has_shape ? tensor.shape : elements.shape});
    flow::Ids found = host_ids(elements, unwritten_elements(tensor, dtype, record.options.seed), place, *recording);
    record.flow.tensors.push_back(
        {dtype, label, recording->tape.add_move(std::move(found), dtype, place, flow::Role::argument, label)});
  }
}

void record_results(LaunchRecord& record) {
  flow::Recording* recording = flow::recording();
  for (std::size_t i = 0; recording != nullptr && i < record.flow.tensors.size(); ++i) {
    const TensorFlow& tensor = record.flow.tensors[i];
    const Tensor elements = elements_of(record.tensors[i], tensor.dtype);
    if (tensor.final.size() == 0 && record.trace.regions[i].written.empty()) continue;
    flow::Ids ids = tensor.final;
    if (ids.size() != elements.count()) ids = flow::Ids({flow::kUnknown, 0, elements.count()});
    ids = recording->tape.identify(ids, elements, record.flow.place, flow::Role::lost);
    ids = recording->tape.add_move(std::move(ids), tensor.dtype, record.flow.place, flow::Role::result, tensor.label);
    recording->host.assign(address_of(elements.data), tensor.dtype, ids);
  }
}

}  // namespace tileprobe
