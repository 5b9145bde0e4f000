// Stands for every aclrtlaunch_NAME.h. The rewriter gives each `aclrtlaunch_NAME` its meaning.
#pragma once

#include "acl/acl_base.h"

#ifndef ACLRT_LAUNCH_KERNEL
#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
#endif
