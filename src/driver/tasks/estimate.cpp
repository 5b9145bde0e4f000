#include "driver/tasks/estimate.h"

#include "bisect/run.h"
#include "device/device.h"
#include "driver/tasks/swimlane.h"

namespace tileprobe::driver {

void write_estimate(const ir::Graph& captured, const Chip& chip, std::span<const Tensor> inputs, std::uint64_t seed,
                    const std::string& folder) {
  verify::StagedFolder output(folder);
  const Compilation compilation = compile(captured, chip, {}, false);
  const ir::Graph& graph = compilation.failure ? captured : *compilation.stages.back().graph;
  const TaskNames names(graph, chip);
  Swimlane swimlane(names);
  const auto schedule = [&](const ir::Graph&, std::span<const ir::Argument> arguments, const ir::RunOptions&) {
    const auto may_go_on = [&device = Device::instance()] {
      if (device.options().poll) device.options().poll();
      return device.seconds_left() > 0;
    };
    return runtime::run(graph, arguments,
                        {.chip = chip,
                         .seed = seed,
                         .observers = {&swimlane},
                         .may_go_on = may_go_on,
                         .tracks = false,
                         .computes = false});
  };
  swimlane.obstacle = compilation.failure
                          ? compilation.failure->message
                          : bisect::run_on_copies(graph, schedule, bisect::Placement(inputs), {}).obstacle;
  swimlane.write(output);
  output.commit();
}

}  // namespace tileprobe::driver
