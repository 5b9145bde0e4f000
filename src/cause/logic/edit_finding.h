#pragma once

#include "cause/logic/study.h"

namespace tileprobe::cause::logic {

/// The fault that an edit undoes. The mates before and after it lead to the reference's line.
Finding finding_for(Study& study, const Edit& edit, const Mates& before, const Mates& after);

}  // namespace tileprobe::cause::logic
