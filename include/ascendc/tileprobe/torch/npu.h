// What torch_npu offers to host code. Work is done when it is queued, on the one simulated chip.
#pragma once

#include "acl/acl.h"
#include "tileprobe/torch/conversions.h"

namespace c10_npu {

inline aclError GetDevice(int32_t* device) { return aclrtGetDevice(device); }
inline aclError SetDevice(c10::DeviceIndex device) { return aclrtSetDevice(device); }
inline void set_device(c10::DeviceIndex device) { SetDevice(device); }
inline c10::DeviceIndex device_count() { return 1; }
inline c10::DeviceIndex current_device() {
  int32_t device = 0;
  return GetDevice(&device), device;
}
inline void device_synchronize() { aclrtSynchronizeDevice(); }
inline bool npuSynchronizeDevice(bool = true) { return aclrtSynchronizeDevice() == ACL_SUCCESS; }

struct NPUStream {
  aclrtStream stream(bool /*flush_queue*/ = true) const {
    static char the_stream;
    return &the_stream;
  }
  operator aclrtStream() const { return stream(); }
  void synchronize() const { device_synchronize(); }
  c10::DeviceIndex device_index() const { return current_device(); }
  c10::DeviceType device_type() const { return c10::kPrivateUse1; }
  c10::Device device() const { return {device_type(), device_index()}; }
  int64_t id() const { return 0; }
  bool query() const { return true; }
  NPUStream unwrap() const { return *this; }
};
inline NPUStream getCurrentNPUStream(c10::DeviceIndex = -1) { return {}; }
inline NPUStream getDefaultNPUStream(c10::DeviceIndex = -1) { return {}; }
inline NPUStream getNPUStreamFromPool(c10::DeviceIndex = -1) { return {}; }

using NPUGuard = c10::DeviceGuard;
using OptionalNPUGuard = c10::DeviceGuard;
using NPUStreamGuard = c10::DeviceGuard;

namespace NPUCachingAllocator {
inline void recordStream(const c10::Storage&, NPUStream) {}
}  // namespace NPUCachingAllocator

}  // namespace c10_npu

namespace torch_npu::utils {
inline c10::DeviceType get_npu_device_type() { return c10::kPrivateUse1; }
inline bool is_npu(const at::Tensor& tensor) { return tensor.defined() && tensor.is_privateuseone(); }
}  // namespace torch_npu::utils

namespace at_npu::native {

class OpCommand {
 public:
  OpCommand& Name(const std::string& name) { return name_ = name, *this; }
  OpCommand& SetCustomHandler(std::function<int()> handler) { return handler_ = std::move(handler), *this; }
  void Run() const {
    if (!handler_) tileprobe::python::ask("refuse", "the vendor's built-in operator " + name_);
    RunOpApi(name_, handler_);
  }

  template <typename Handler>
  static void RunOpApi(const std::string& name, Handler handler, bool /*wait*/ = false) {
    const int error = handler();
    TORCH_CHECK(error == 0, name, " failed with the error code ", error);
  }
  template <typename Handler>
  static void RunOpApiV2(const std::string& name, Handler handler, bool /*wait*/ = false) {
    RunOpApi(name, handler);
  }

 private:
  std::string name_;
  std::function<int()> handler_;
};

inline int64_t get_npu_format(const at::Tensor& tensor) {
  return tileprobe::python::ask<int64_t>("vendor_function", "get_npu_format", tensor);
}
inline at::Tensor npu_format_cast(const at::Tensor& tensor, int64_t format) {
  return tileprobe::python::ask<at::Tensor>("vendor_function", "npu_format_cast", tensor, format);
}
inline at::Tensor empty_with_format(at::IntArrayRef sizes, const at::TensorOptions& options, int64_t /*format*/ = 2,
                                    bool /*keep*/ = false) {
  return at::empty(sizes, options);
}

struct OpPreparation {
  static at::Tensor apply_tensor_without_format(const at::Tensor& like) {
    return at::empty(like.sizes(), like.options());
  }
  static at::Tensor apply_tensor_without_format(const at::Tensor& like, at::IntArrayRef sizes) {
    return at::empty(sizes, like.options());
  }
  static at::Tensor apply_tensor_without_format(at::IntArrayRef sizes, const at::TensorOptions& options) {
    return at::empty(sizes, options);
  }
};

}  // namespace at_npu::native

#define NPU_CHECK_ERROR(call, ...) TORCH_CHECK((call) == ACL_SUCCESS)
#define OPS_ERROR(code) ""
#define PTA_ERROR(code) ""
#define ASCEND_LOGD(...) (void)0
#define ASCEND_LOGI(...) (void)0
#define ASCEND_LOGW(...) (void)0
#define ASCEND_LOGE(...) (void)0
