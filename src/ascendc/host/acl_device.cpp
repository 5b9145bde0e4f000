// ACL's devices, contexts, streams, errors and number types.
#include <array>
#include <utility>

#include "acl/acl.h"
#include "ascendc/host/host.h"
#include "device/device.h"
#include "machine/chip.h"
#include "numeric/cast.h"
#include "tileprobe/platform.h"

using tileprobe::DType;
using tileprobe::host;

namespace {

// Every device number leads to the one simulated device.
thread_local int32_t current_device = 0;

template <typename T>
aclError give(T* out, T value) {
  if (out == nullptr) return ACL_ERROR_INVALID_PARAM;
  *out = value;
  return ACL_SUCCESS;
}

// Contexts, streams and events have no state, so a handle need only differ from null and from its neighbours.
aclError give_handle(void** out) {
  static std::array<char, 4096> handles;
  static std::size_t count = 0;
  const std::lock_guard lock(host().mutex);
  return give<void*>(out, &handles[count++ % handles.size()]);
}

tileprobe::Chip chip() { return tileprobe::find_chip(tileprobe::Device::instance().options().soc); }

}  // namespace

aclError aclrtSetDevice(int32_t device) {
  return device < 0 ? ACL_ERROR_RT_INVALID_DEVICEID : give(&current_device, device);
}

aclError aclrtResetDevice(int32_t device) { return device < 0 ? ACL_ERROR_RT_INVALID_DEVICEID : ACL_SUCCESS; }
aclError aclrtGetDevice(int32_t* device) { return give(device, current_device); }
aclError aclrtGetDeviceCount(uint32_t* count) { return give(count, 1U); }
aclError aclrtGetRunMode(aclrtRunMode* mode) { return give(mode, ACL_HOST); }
aclError aclrtCreateContext(aclrtContext* context, int32_t /*device*/) { return give_handle(context); }
aclError aclrtGetCurrentContext(aclrtContext* context) { return give<void*>(context, &current_device); }
aclError aclrtCreateStream(aclrtStream* stream) { return give_handle(stream); }
aclError aclrtCreateEvent(aclrtEvent* event) { return give_handle(event); }

aclError aclrtGetDeviceInfo(uint32_t /*device*/, aclrtDevAttr attribute, int64_t* value) {
  // Each AI core is one cube core and two vector cores.
  return give<int64_t>(value, chip().vector_cores / (attribute == ACL_DEV_ATTR_VECTOR_CORE_NUM ? 1 : 2));
}

const char* aclrtGetSocName() { return tileprobe::abi::tileprobe_platform_fact(0, "version", "SoC_version"); }

aclError aclrtSynchronizeDevice() {
  const std::lock_guard lock(host().mutex);
  host().unawaited_launch.reset();
  return host().device_failed ? ACL_ERROR_RT_VECTOR_CORE_EXCEPTION : ACL_SUCCESS;
}

aclError aclrtGetLastError(aclrtLastErrLevel /*level*/) {
  const std::lock_guard lock(host().mutex);
  return std::exchange(host().last_error, ACL_SUCCESS);
}

const char* aclGetRecentErrMsg() {
  thread_local std::string text;
  const std::lock_guard lock(host().mutex);
  text = std::exchange(host().last_error_text, "");
  return text.empty() ? nullptr : text.c_str();
}

float aclFloat16ToFloat(aclFloat16 value) { return static_cast<float>(tileprobe::load(DType::f16, &value)); }

aclFloat16 aclFloatToFloat16(float value) {
  aclFloat16 bits = 0;
  tileprobe::store(DType::f16, &bits, 0, value);
  return bits;
}

size_t aclDataTypeSize(aclDataType type) {
  switch (type) {
    case ACL_INT8:
    case ACL_UINT8:
    case ACL_BOOL:
      return 1;
    case ACL_FLOAT16:
    case ACL_BF16:
    case ACL_INT16:
    case ACL_UINT16:
      return 2;
    case ACL_FLOAT:
    case ACL_INT32:
    case ACL_UINT32:
      return 4;
    case ACL_DOUBLE:
    case ACL_INT64:
    case ACL_UINT64:
    case ACL_COMPLEX64:
      return 8;
    case ACL_COMPLEX128:
      return 16;
    default:
      return 0;
  }
}
