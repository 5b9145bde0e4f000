#include "flow/recording.h"

#include "flow/host/values.h"
#include "tensor/layout.h"

namespace tileprobe::flow {
namespace {

std::unique_ptr<Recording> present_recording;

}  // namespace

Ids Recording::ids_of(const Tensor& array, Site site, Role role) {
  // An element that is broadcast is one element, and gets one id.
  Tensor distinct = array;
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    if (array.strides[axis] == 0) distinct.shape[axis] = std::min<std::int64_t>(array.shape[axis], 1);
  }
  Ids ids = host.read(distinct);
  if (!tape.keeps_bytes_of(ids, distinct) && !flow::host::holds(tape, ids, distinct)) {
    std::optional<Ids> found = lookalikes.find(tape, distinct, site);
    ids = found ? std::move(*found) : tape.identify(ids, distinct, {site}, role);
    host.assign(distinct, ids);
  }
  return distinct.shape == array.shape ? ids : host.read(array);
}

Recording* recording() { return present_recording.get(); }
Recording& start_recording() { return *(present_recording = std::make_unique<Recording>()); }
void stop_recording() { present_recording.reset(); }

}  // namespace tileprobe::flow
