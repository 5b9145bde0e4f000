#pragma once

// A launch that is run once more and recorded, perhaps on the device's inputs. The test's tensors stay as they were.

#include <map>

#include "device/record.h"
#include "tensor/layout.h"

namespace tileprobe::onboard {

/// Values for some elements of one of the launch's tensors.
struct Patch {
  std::size_t region = 0;
  Ranges elements;  ///< In the order of the values.
  Tensor values;
  double text_error = 0;
};
using Feed = std::vector<Patch>;

/// What one task of a `pl` program wrote into one tensor.
struct TaskWrites {
  Shape shape;
  Box bounds;     ///< Of what it wrote.
  flow::Ids ids;  ///< Of the whole tensor; unknown where it wrote nothing.
  std::size_t last_store = 0;
};

/// There is one at a time, as it holds the process's tape.
class Rerun {
 public:
  Rerun(const LaunchRecord& original, std::span<const Snapshot> before, const Feed& feed);
  Rerun(const Rerun&) = delete;
  Rerun& operator=(const Rerun&) = delete;
  ~Rerun();

  flow::Tape& tape;
  LaunchRecord record;
  std::map<std::size_t, Shape> shapes;  ///< Of the results of a graph's events.
  std::vector<TaskWrites> task_writes;

  [[nodiscard]] const TensorFlow& tensor(std::size_t region) const { return record.flow.tensors[region]; }
  [[nodiscard]] bool reads(std::size_t region) const { return !record.trace.regions[region].read.empty(); }
  [[nodiscard]] bool writes(std::size_t region) const { return tensor(region).final.size() > 0; }
  /// The ids of what it wrote into a tensor; unknown elsewhere.
  [[nodiscard]] flow::Ids results(std::size_t region) const;
};

/// The ids at some positions of a list, in their order.
flow::Ids pick(const flow::Ids& ids, const Ranges& positions);
/// The list, with unknown ids but at a set of positions.
flow::Ids keep_only(const flow::Ids& ids, const Ranges& positions);

}  // namespace tileprobe::onboard
