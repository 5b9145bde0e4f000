#pragma once

#include "diagnose/result.h"

namespace tileprobe {

/// The words of `tileprobe cast`.
struct CastQuestion {
  std::vector<std::string> types;
  std::string round;
  std::string overflow;
  std::string soc;
};

/// Whether a chain of casts equals the direct cast. Two types stand for the chain that the platform takes between them.
Report cast_report(const CastQuestion& question);

}  // namespace tileprobe
