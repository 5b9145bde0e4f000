#include "device/graph_flow.h"

namespace tileprobe {
namespace {

std::vector<Tensor> initial_ids(const LaunchRecord& record) {
  std::vector<Tensor> ids;
  for (const TensorFlow& tensor : record.flow.tensors)
    ids.push_back(ir::tensor_of(tensor.initial, {tensor.initial.size()}));
  return ids;
}

/// An argument that overlaps one of another width has no ids to share with it.
std::vector<ir::Argument> id_arguments(const LaunchRecord& record, const std::vector<Tensor>& ids) {
  std::vector<ir::Argument> arguments;
  for (const GmArgument& passed : record.launch.arguments) {
    const std::size_t region = record.region_of(passed);
    const int width = bits(record.flow.tensors[region].dtype);
    const Box part{{(passed.data - record.tensors[region].data) * 8 / width}, {count_of(passed.shape)}};
    arguments.push_back({bits(passed.dtype.value_or(DType::u8)) == width
                             ? reshaped(slice(ids[region], part), passed.shape)
                             : packed(repeated_code(ir::kIdType, passed.shape, flow::kUnknown)),
                         region});
  }
  return arguments;
}

}  // namespace

GraphFlow::GraphFlow(LaunchRecord& record)
    : record_(record),
      ids_(initial_ids(record)),
      taper_(*record.launch.graph, id_arguments(record, ids_), flow::recording()->tape, record.number) {}

void GraphFlow::hand_back() {
  for (std::size_t i = 0; i < ids_.size(); ++i) {
    if (!record_.trace.regions[i].written.empty()) record_.flow.tensors[i].final = ir::list_of(ids_[i]);
  }
}

}  // namespace tileprobe
