#pragma once

#include "cause/logic/study.h"

namespace tileprobe::cause::logic {

/// The fault that an edit undoes. The mates before and after it lead to the reference's line.
Finding finding_for(Study& study, const Edit& edit, const Mates& before, const Mates& after);

/// Whether a node ends `number / tensor`, which a front end records as the product of a reciprocal.
bool is_reflected_quotient(const Program& program, const Slice& slice, const Node& node);

}  // namespace tileprobe::cause::logic
