#pragma once

#include "cause/logic/grafts.h"

namespace tileprobe::cause::logic {

/// The element of these events that is what a witness wanted: the same input, or the same value made from the same
/// data. Unknown if there is none.
Id locate(const Study& study, const Witness& witness, std::span<const Event* const> events);

}  // namespace tileprobe::cause::logic
