#pragma once

#include "graphs/reading/emitter.h"

namespace tileprobe::graphs::reading {

/// Of the files that the vendor's compiler writes.
void translate_vendors(const BodyDump& dump, std::span<const Parameter> parameters, Emitter& emitter);

}  // namespace tileprobe::graphs::reading
