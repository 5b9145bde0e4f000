#pragma once

// Where a launch joins the tape: an `argument` event for each tensor before it, and a `result` event for each after.

#include <memory>
#include <vector>

#include "flow/recording.h"

namespace tileprobe {

struct LaunchRecord;

/// One of a launch's tensors, as the contiguous elements of its memory.
struct TensorFlow {
  DType dtype = DType::u8;
  std::shared_ptr<const flow::Label> label;
  flow::Ids initial;  ///< Those of its `argument` event.
  /// The Executable sets these for a tensor that it wrote. Unknown or wrong ones become a `lost` source.
  flow::Ids final;
};

struct LaunchFlow {
  flow::Place place;                ///< The launching line.
  std::vector<TensorFlow> tensors;  ///< In the order of the record's. Empty unless the test is being recorded.
};

/// Fills `record.flow`, if the test is being recorded. An Executable calls it before it changes a tensor.
void record_arguments(LaunchRecord& record, std::span<const double> numbers = {});

/// Hands the final ids back to the host. The device calls it once the writes are committed.
void record_results(LaunchRecord& record);

}  // namespace tileprobe
