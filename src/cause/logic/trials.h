#pragma once

#include "cause/logic/study.h"

namespace tileprobe::cause::logic {

/// The likeliest single edit that mends every sample. Others that do as well are related lines of its finding.
std::optional<Explanation> mending_edit(Study& study, std::int64_t work);

/// Edits that mend some samples, or bring more steps into agreement with the reference: the best first.
std::vector<Explanation> promising_edits(Study& study);

}  // namespace tileprobe::cause::logic
