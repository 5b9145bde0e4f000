#include "bisect/run.h"

#include <numeric>

#include "base/address.h"
#include "base/error.h"
#include "ir/usage.h"

namespace tileprobe::bisect {

Placement::Placement(std::span<const Tensor> tensors) : arguments(tensors.size()) {
  std::vector<std::size_t> order(tensors.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return address_of(tensors[i].data); });
  for (const std::size_t i : order) {
    const Tensor& tensor = tensors[i];
    const auto offset = [&] { return address_of(tensor.data) - address_of(memories.back().data); };
    if (memories.empty() || offset() >= memories.back().count())
      memories.push_back(Tensor::over(DType::u8, {0}, tensor.data, tensor.owner));
    std::int64_t& size = memories.back().shape.front();
    size = std::max(size, offset() + static_cast<std::int64_t>(bytes_of(tensor.dtype, tensor.count())));
    arguments[i] = {tensor, memories.size() - 1, offset()};
  }
}

std::vector<ir::Argument> Placement::copies_for(const ir::Graph& graph) const {
  if (graph.parameters.size() != arguments.size())
    refuse("`{}` takes {} tensors, and is given {}", graph.name, graph.parameters.size(), arguments.size());
  const ir::Usage usage(graph);
  std::vector<std::optional<Tensor>> copied(memories.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::size_t memory = arguments[i].region;
    if (usage.is_written[graph.parameters[i]] && !copied[memory] && memories[memory].count() > 0)
      copied[memory] = memories[memory].clone();
  }
  std::vector<ir::Argument> copies = arguments;
  for (ir::Argument& argument : copies) {
    if (const std::optional<Tensor>& memory = copied[argument.region]) {
      argument.tensor.data = memory->data + argument.region_offset;
      argument.tensor.owner = memory->owner;
    }
  }
  return copies;
}

Run run_on_copies(const ir::Graph& graph, const Runner& runner, const Placement& inputs,
                  const ir::RunOptions& options) {
  Run run;
  try {
    const std::vector<ir::Argument> arguments = inputs.copies_for(graph);
    run.trace = runner ? runner(graph, arguments, options) : ir::interpret(graph, arguments, options);
    for (const ir::Argument& argument : arguments) run.arguments.push_back(argument.tensor);
  } catch (const InputError& error) {
    run.obstacle = error.what();
  } catch (const std::logic_error& error) {
    run.obstacle = error.what();
  }
  if (run.trace.ending == LaunchEnd::out_of_time) run.obstacle = "the time ran out";
  if (run.trace.ending == LaunchEnd::unsupported)
    run.obstacle = "tileprobe does not support " + run.trace.obstacle.role;
  return run;
}

const Fault* new_fault(const Trace& trace, const Trace& other) {
  for (const Fault& fault : trace.faults.all()) {
    if (fault.stands() && !fault.check->is_note && !other.faults.has(*fault.check)) return &fault;
  }
  return nullptr;
}

}  // namespace tileprobe::bisect
