#pragma once

#include "cause/logic/study.h"

namespace tileprobe::cause::logic {

/// A load whose wrong elements come right when it reads elsewhere in its tensor. It needs no reference: it tries other
/// offsets, and takes one only if the neighbours of a sample come right too.
std::optional<Explanation> shifted_load(Study& study);

}  // namespace tileprobe::cause::logic
