#pragma once

#include <map>
#include <vector>

#include "diagnose/output_map.h"

namespace tileprobe {

/// Runs launches again with other garbage, to learn which results depend on it. Taint alone cannot say: it is carried
/// in whole bytes, and through operations that may well ignore it.
class GarbageExperiments {
 public:
  /// The bytes of the output that change with what undefined memory holds.
  const Ranges& sensitive(const Output& output) { return changed(output, kNoSite); }

  /// The bytes that change with what the scalar read at this site finds.
  const Ranges& changed(const Output& output, Site read);

 private:
  std::map<std::pair<std::int32_t, Site>, std::vector<Ranges>> results_;
};

}  // namespace tileprobe
