// ACL graphs: the work that is queued between two calls is kept, and runs when the graph does.
#include <algorithm>

#include "acl/acl.h"
#include "ascendc/host/host.h"

using tileprobe::host;
using tileprobe::HostCall;

namespace {

auto find_graph(aclmdlRI graph) {
  return std::ranges::find(host().graphs, graph, [](tileprobe::CapturedWork& work) -> void* { return &work; });
}

}  // namespace

aclError aclmdlRICaptureBegin(aclrtStream /*stream*/, aclmdlRICaptureMode /*mode*/) {
  const HostCall call(__func__, __builtin_frame_address(0));
  if (host().capture != nullptr) return call.fail(ACL_ERROR_INVALID_PARAM, "a capture has already begun");
  host().capture = &host().graphs.emplace_back();
  return ACL_SUCCESS;
}

aclError aclmdlRICaptureGetInfo(aclrtStream /*stream*/, aclmdlRICaptureStatus* status, aclmdlRI* graph) {
  const std::lock_guard lock(host().mutex);
  if (status != nullptr)
    *status = host().capture != nullptr ? ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE : ACL_MODEL_RI_CAPTURE_STATUS_NONE;
  if (graph != nullptr) *graph = host().capture;
  return ACL_SUCCESS;
}

aclError aclmdlRICaptureEnd(aclrtStream /*stream*/, aclmdlRI* graph) {
  const HostCall call(__func__, __builtin_frame_address(0));
  if (host().capture == nullptr || graph == nullptr)
    return call.fail(ACL_ERROR_INVALID_PARAM, "no capture has begun, or the pointer is null");
  *graph = std::exchange(host().capture, nullptr);
  return ACL_SUCCESS;
}

aclError aclmdlRIExecuteAsync(aclmdlRI graph, aclrtStream /*stream*/) {
  const HostCall call(__func__, __builtin_frame_address(0));
  const auto found = find_graph(graph);
  if (found == host().graphs.end() || host().capture != nullptr)
    return call.fail(ACL_ERROR_INVALID_PARAM, "there is no such graph, or a capture has not ended");
  for (const std::function<void()>& work : *found) work();
  return ACL_SUCCESS;
}

aclError aclmdlRIDestroy(aclmdlRI graph) {
  const HostCall call(__func__, __builtin_frame_address(0));
  const auto found = find_graph(graph);
  if (found == host().graphs.end() || graph == host().capture)
    return call.fail(ACL_ERROR_INVALID_PARAM, "there is no such graph, or its capture has not ended");
  host().graphs.erase(found);
  return ACL_SUCCESS;
}
