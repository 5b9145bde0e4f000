#pragma once

#include "diagnose/result.h"
#include "tiling/slip.h"

namespace tileprobe::tiling {

/// A change of the host with which the test passes.
struct Cure {
  const Panel& panel;
  const Slip& slip;
  const Run& failing;
  const Run& mended;
};

/// Puts the host's line first. The report's findings become its consequences.
Report with_host_at_fault(Report report, const Cure& cure, const std::string& patch);

/// Only names the host's line, since the kernel is as likely to be wrong.
Report with_host_in_doubt(Report report, const Cure& cure);

}  // namespace tileprobe::tiling
