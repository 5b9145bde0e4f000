#include <cstdio>

#include "acl/acl.h"
#include "aclnn_scale.h"

int main() {
  const int64_t shape[] = {5, 8};
  float values[40];
  for (int i = 0; i < 40; ++i) values[i] = i + 1;
  void *x, *y;
  aclrtMalloc(&x, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc(&y, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(x, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE);
  aclTensor* input = aclCreateTensor(shape, 2, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, shape, 2, x);
  aclTensor* output = aclCreateTensor(shape, 2, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, shape, 2, y);
  uint64_t bytes;
  aclOpExecutor* executor;
  if (aclnnScaleGetWorkspaceSize(input, 0.5, output, &bytes, &executor) != ACL_SUCCESS) return 2;
  if (aclnnScale(nullptr, bytes, executor, nullptr) != ACL_SUCCESS) return 3;
  aclrtSynchronizeStream(nullptr);
  aclrtMemcpy(values, sizeof values, y, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST);
  aclDestroyTensor(input);
  aclDestroyTensor(output);
  aclrtFree(x);
  aclrtFree(y);
  printf("last: %g\n", values[39]);
  return values[39] == 20 ? 0 : 1;
}
