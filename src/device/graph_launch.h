#pragma once

// Launching a graph: the interpreter runs it in this process, on the test's own memory.

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "device/record.h"
#include "ir/run/interpreter.h"

namespace tileprobe {

struct GraphArgument {
  Tensor tensor;
  bool writable = true;
};

enum class Purpose : std::uint8_t {
  result,
  rehearsal,  ///< Verification's own run, on copies, of a launch that follows.
};

/// Makes the first run of a launch in place of `ir::interpret`.
using Route = std::function<Trace(std::span<const ir::Argument>, const ir::RunOptions&)>;

/// Polls the device's host, which may throw, and says whether any time is left.
bool device_may_go_on();

/// The observers and the route serve the first run only, and must outlast it. Refuses arguments that the graph cannot
/// take.
Launch launch_of(std::shared_ptr<const ir::Graph> graph, std::span<const GraphArgument> arguments,
                 std::vector<ir::Observer*> observers, std::optional<Location> location,
                 Purpose purpose = Purpose::result, Route route = {});

bool is_rehearsal(const Launch& launch);

/// The position of the parameter whose name a node gives to another tensor, if it does.
std::optional<std::size_t> shadowed_by(const ir::Node& node, const ir::Graph& graph);

struct RerunOptions {
  std::optional<std::uint32_t> garbage;  ///< What undefined memory holds, in place of the seed's poison.
  bool tracks = false;
  std::vector<ir::Observer*> observers;
};

struct Rerun {
  std::vector<Snapshot> tensors;  ///< The bytes of each afterwards.
  Trace trace;
};

/// Runs the launch's graph, or an edited one with the same parameters, on the inputs that were kept. Empty if they
/// were not, or if the run does not complete.
std::optional<Rerun> rerun(const LaunchRecord& record, const ir::Graph& graph, const RerunOptions& options = {});

}  // namespace tileprobe
