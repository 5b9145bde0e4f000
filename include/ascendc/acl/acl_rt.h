// The ACL runtime: devices, streams, events and memory. Work is done when it is queued, in the order of the calls.
#pragma once

#include "acl_base.h"

enum aclrtRunMode { ACL_DEVICE, ACL_HOST };
enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL };
enum aclrtEventRecordedStatus { ACL_EVENT_RECORDED_STATUS_NOT_READY, ACL_EVENT_RECORDED_STATUS_COMPLETE };

enum aclrtDevAttr {
  ACL_DEV_ATTR_AICORE_CORE_NUM = 101,
  ACL_DEV_ATTR_CUBE_CORE_NUM = 102,
  ACL_DEV_ATTR_VECTOR_CORE_NUM = 201,
};

enum aclrtMemcpyKind {
  ACL_MEMCPY_HOST_TO_HOST,
  ACL_MEMCPY_HOST_TO_DEVICE,
  ACL_MEMCPY_DEVICE_TO_HOST,
  ACL_MEMCPY_DEVICE_TO_DEVICE,
  ACL_MEMCPY_DEFAULT,
};

enum aclrtMemMallocPolicy {
  ACL_MEM_MALLOC_HUGE_FIRST,
  ACL_MEM_MALLOC_HUGE_ONLY,
  ACL_MEM_MALLOC_NORMAL_ONLY,
  ACL_MEM_MALLOC_HUGE_FIRST_P2P,
  ACL_MEM_MALLOC_HUGE_ONLY_P2P,
  ACL_MEM_MALLOC_NORMAL_ONLY_P2P,
  ACL_MEM_TYPE_LOW_BAND_WIDTH = 0x0100,
  ACL_MEM_TYPE_HIGH_BAND_WIDTH = 0x1000,
};

#define ACL_EVENT_SYNC 0x1U
#define ACL_EVENT_CAPTURE_STREAM_PROGRESS 0x2U
#define ACL_EVENT_TIME_LINE 0x8U
#define ACL_STREAM_FAST_LAUNCH 0x1U
#define ACL_STREAM_FAST_SYNC 0x2U

TILEPROBE_ACL(aclError, aclrtSetDevice, (int32_t device));
TILEPROBE_ACL(aclError, aclrtResetDevice, (int32_t device));
TILEPROBE_ACL(aclError, aclrtGetDevice, (int32_t* device));
TILEPROBE_ACL(aclError, aclrtGetDeviceCount, (uint32_t* count));
TILEPROBE_ACL(aclError, aclrtGetDeviceInfo, (uint32_t device, aclrtDevAttr attribute, int64_t* value));
TILEPROBE_ACL(aclError, aclrtGetRunMode, (aclrtRunMode * mode));
TILEPROBE_ACL(aclError, aclrtGetLastError, (aclrtLastErrLevel level));
TILEPROBE_ACL(aclError, aclrtSynchronizeDevice, ());

TILEPROBE_ACL(aclError, aclrtCreateContext, (aclrtContext * context, int32_t device));
TILEPROBE_ACL(aclError, aclrtGetCurrentContext, (aclrtContext * context));
TILEPROBE_ACL(aclError, aclrtCreateStream, (aclrtStream * stream));
TILEPROBE_ACL(aclError, aclrtCreateEvent, (aclrtEvent * event));

TILEPROBE_ACL(aclError, aclrtMalloc, (void** memory, size_t bytes, aclrtMemMallocPolicy policy));
TILEPROBE_ACL(aclError, aclrtMallocHost, (void** memory, size_t bytes));
TILEPROBE_ACL(aclError, aclrtFree, (void* memory));
TILEPROBE_ACL(aclError, aclrtFreeHost, (void* memory));
TILEPROBE_ACL(aclError, aclrtMemcpy, (void* to, size_t room, const void* from, size_t bytes, aclrtMemcpyKind kind));
TILEPROBE_ACL(aclError, aclrtMemcpyAsync,
              (void* to, size_t room, const void* from, size_t bytes, aclrtMemcpyKind kind, aclrtStream stream));
TILEPROBE_ACL(aclError, aclrtMemcpy2d,
              (void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
               aclrtMemcpyKind kind));
TILEPROBE_ACL(aclError, aclrtMemset, (void* to, size_t room, int32_t value, size_t bytes));
TILEPROBE_ACL(aclError, aclrtMemsetAsync, (void* to, size_t room, int32_t value, size_t bytes, aclrtStream stream));
TILEPROBE_ACL(aclError, aclrtMemcpy2dAsync,
              (void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
               aclrtMemcpyKind kind, aclrtStream stream));

// Calls that are another under a different name, or that have nothing to do here.
inline aclError aclrtResetDeviceForce(int32_t device) { return aclrtResetDevice(device); }
inline aclError aclrtPeekAtLastError(aclrtLastErrLevel level) { return aclrtGetLastError(level); }
inline aclError aclrtSetOpExecuteTimeOut(uint32_t) { return ACL_SUCCESS; }
inline aclError aclrtSetCurrentContext(aclrtContext) { return ACL_SUCCESS; }
inline aclError aclrtDestroyContext(aclrtContext) { return ACL_SUCCESS; }

inline aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t, uint32_t) {
  return aclrtCreateStream(stream);
}
inline aclError aclrtSynchronizeStream(aclrtStream) { return aclrtSynchronizeDevice(); }
inline aclError aclrtSynchronizeStreamWithTimeout(aclrtStream, int32_t) { return aclrtSynchronizeDevice(); }
inline aclError aclrtSynchronizeDeviceWithTimeout(int32_t) { return aclrtSynchronizeDevice(); }
inline aclError aclrtDestroyStream(aclrtStream) { return aclrtSynchronizeDevice(), ACL_SUCCESS; }
inline aclError aclrtDestroyStreamForce(aclrtStream) { return ACL_SUCCESS; }

inline aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }
inline aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }
inline aclError aclrtRecordEvent(aclrtEvent, aclrtStream) { return ACL_SUCCESS; }
inline aclError aclrtResetEvent(aclrtEvent, aclrtStream) { return ACL_SUCCESS; }
inline aclError aclrtStreamWaitEvent(aclrtStream, aclrtEvent) { return ACL_SUCCESS; }
inline aclError aclrtSynchronizeEvent(aclrtEvent) { return aclrtSynchronizeDevice(); }
inline aclError aclrtDestroyEvent(aclrtEvent) { return ACL_SUCCESS; }
inline aclError aclrtQueryEventStatus(aclrtEvent, aclrtEventRecordedStatus* status) {
  *status = ACL_EVENT_RECORDED_STATUS_COMPLETE;
  return aclrtSynchronizeDevice();
}
// The simulator has no clock. Any two events are a millisecond apart, so that a program may divide by the time.
inline aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent, aclrtEvent) {
  *milliseconds = 1;
  return ACL_SUCCESS;
}

inline aclError aclrtMallocCached(void** memory, size_t bytes, aclrtMemMallocPolicy policy) {
  return aclrtMalloc(memory, bytes, policy);
}
inline aclError aclrtMallocAlign32(void** memory, size_t bytes, aclrtMemMallocPolicy policy) {
  return aclrtMalloc(memory, (bytes + 31) / 32 * 32, policy);
}

enum aclDeviceInfo { ACL_DEVICE_INFO_AI_CORE_NUM, ACL_DEVICE_INFO_VECTOR_CORE_NUM };
inline aclError aclGetDeviceCapability(uint32_t device, aclDeviceInfo asked, int64_t* value) {
  return aclrtGetDeviceInfo(
      device, asked == ACL_DEVICE_INFO_AI_CORE_NUM ? ACL_DEV_ATTR_AICORE_CORE_NUM : ACL_DEV_ATTR_VECTOR_CORE_NUM,
      value);
}

// Graphs. A capture takes all that is queued until it ends, on any stream.
using aclmdlRI = void*;
enum aclmdlRICaptureMode {
  ACL_MODEL_RI_CAPTURE_MODE_GLOBAL,
  ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL,
  ACL_MODEL_RI_CAPTURE_MODE_RELAXED,
};
enum aclmdlRICaptureStatus {
  ACL_MODEL_RI_CAPTURE_STATUS_NONE,
  ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE,
  ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED,
};
TILEPROBE_ACL(aclError, aclmdlRICaptureBegin, (aclrtStream stream, aclmdlRICaptureMode mode));
TILEPROBE_ACL(aclError, aclmdlRICaptureGetInfo, (aclrtStream stream, aclmdlRICaptureStatus* status, aclmdlRI* graph));
TILEPROBE_ACL(aclError, aclmdlRICaptureEnd, (aclrtStream stream, aclmdlRI* graph));
TILEPROBE_ACL(aclError, aclmdlRIExecuteAsync, (aclmdlRI graph, aclrtStream stream));
TILEPROBE_ACL(aclError, aclmdlRIDestroy, (aclmdlRI graph));
// The vendor's picture of the tasks on its streams has no counterpart here, so nothing is written.
inline aclError aclmdlRIDebugJsonPrint(aclmdlRI, const char* /*path*/, uint32_t /*flags*/) { return ACL_SUCCESS; }

inline aclError aclrtMemFlush(void*, size_t) { return ACL_SUCCESS; }
inline aclError aclrtMemInvalidate(void*, size_t) { return ACL_SUCCESS; }
