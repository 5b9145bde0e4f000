#pragma once

#include "report/page.h"

namespace tileprobe {

/// It fails, or meets a standard that hides a pattern.
bool needs_attention(const ComparisonResult& result);

/// One line for a comparison that passed. For one that failed, the statistics, the patterns, the map, where the first
/// wrong element came from, and the suspects.
void add_analysis(Page& page, const ComparisonResult& result);

/// One line for either.
void add_brief_analysis(Page& page, const ComparisonResult& result);

}  // namespace tileprobe
