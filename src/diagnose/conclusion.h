#pragma once

#include "diagnose/ledger.h"

namespace tileprobe {

/// Puts what is known of the launches and the comparisons into one report, with its verdict.
Report conclusion_of(Ledger& ledger, const TestOutcome& outcome);

}  // namespace tileprobe
