// The marks that a program leaves for the vendor's profiler. There is none here, so they change nothing.
#pragma once

#include "acl.h"

// The vendor's older releases lack the struct, so programs define it themselves.
struct aclprofEventAttributes;

inline uint64_t aclprofStr2Id(const char* text) {
  uint64_t id = 0;
  while (text != nullptr && *text != '\0') id = id * 131 + static_cast<unsigned char>(*text++);
  return id;
}

inline aclError aclprofRangePushEx(aclprofEventAttributes*) { return ACL_SUCCESS; }
inline aclError aclprofRangePop() { return ACL_SUCCESS; }
