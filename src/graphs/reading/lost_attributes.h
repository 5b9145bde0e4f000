#pragma once

#include "graphs/reading/translation.h"

namespace tileprobe::graphs::reading {

/// The vendor's JSON lacks attributes that are symbolic or not finite. The text form beside it, `.tifwkgr`, has them.
class LostAttributes {
 public:
  /// An attribute of the operation, from either file. Refuses one that neither has.
  model::Attribute get(const Source& source, std::string_view key);

 private:
  std::map<const Sheet*, std::string> texts_;
};

}  // namespace tileprobe::graphs::reading
