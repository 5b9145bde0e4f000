#include <cstdio>

#include "acl/acl.h"
#include "aclrtlaunch_fill.h"

struct Ramp {
  int32_t count, step;
};

int main() {
  void* out = nullptr;
  aclrtMalloc(&out, 12, ACL_MEM_MALLOC_HUGE_FIRST);
  Ramp ramp{3, 10};
  const uint32_t error = ACLRT_LAUNCH_KERNEL(fill)(1, nullptr, out, 0.5, short{-2}, &ramp, NULL);  // launches
  aclrtSynchronizeDevice();
  float got[3];
  aclrtMemcpy(got, 12, out, 12, ACL_MEMCPY_DEVICE_TO_HOST);
  aclrtFree(out);
  std::printf("%u: %g %g %g\n", error, got[0], got[1], got[2]);
}
