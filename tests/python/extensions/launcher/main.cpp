#include <cstdio>
#include <cstring>

#include "acl/acl.h"
#include "aclrtlaunch_fill.h"

struct Ramp {
  int32_t count, step;
};

int main() {
  void* out = nullptr;
  aclrtMalloc(&out, 12, ACL_MEM_MALLOC_HUGE_FIRST);
  const int32_t size = 3;
  Ramp ramp{size, 10};                                                                             // tiles
  const uint32_t error = ACLRT_LAUNCH_KERNEL(fill)(1, nullptr, out, 0.5, short{-2}, &ramp, NULL);  // launches
  aclrtSynchronizeDevice();
  float got[3];
  aclrtMemcpy(got, 12, out, 12, ACL_MEMCPY_DEVICE_TO_HOST);
  aclrtFree(out);
  std::printf("%u: %g %g %g\n", error, got[0], got[1], got[2]);
  const float golden[3] = {-1.5, 8.5, 18.5};
  return std::memcmp(got, golden, 12) != 0;
}
