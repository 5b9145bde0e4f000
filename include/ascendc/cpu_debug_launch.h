// With the vendor's tools, this makes `<<<>>>` run on the CPU. Here every launch does.
#pragma once

#include "acl/acl.h"
#include "tikicpulib.h"
