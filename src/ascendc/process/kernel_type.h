#pragma once

#include "machine/core_mix.h"
#include "tileprobe/qualifiers.h"

namespace tileprobe {

class NativeKernel;

CoreMix mix_of(KernelMetaType type);

/// The cores that the launch asks for; else those that the kernel states; else those whose calls it makes.
CoreMix find_mix(const NativeKernel& kernel);

}  // namespace tileprobe
