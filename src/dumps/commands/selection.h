#pragma once

#include <string>

#include "dumps/catalog.h"

namespace tileprobe::dumps {

/// An entry is kept if it passes every part that is set.
struct Selection {
  /// A shell pattern for its operator, its type, or whole dotted parts of its label: "Add*", "output.0".
  std::optional<std::string> match;
  std::optional<std::string> role;
  std::optional<std::string> core;  ///< "AIV-2", or "2" for any kind of core.
  std::optional<std::int64_t> desc;
  std::optional<std::string> dtype;
};

/// Prints are kept by their core, unless something else is asked for. Refuses an unknown role or dtype.
void select(Catalog& catalog, const Selection& selection);

}  // namespace tileprobe::dumps
