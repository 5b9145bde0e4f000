// The ACL host interface, as far as programs that launch their own kernels use it.
#pragma once

#include "acl_rt.h"

inline aclError aclInit(const char* /*configuration_file*/) { return ACL_SUCCESS; }
inline aclError aclFinalize() { return ACL_SUCCESS; }

/// Why the last call failed, or null if none has.
TILEPROBE_ACL(const char*, aclGetRecentErrMsg, ());
