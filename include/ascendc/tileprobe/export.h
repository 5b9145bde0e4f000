#pragma once

// A function of the simulator that compiled kernels call. They link nothing of ours: the loader binds these names.
#define TILEPROBE_API extern "C" __attribute__((visibility("default")))
