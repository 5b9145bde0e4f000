#pragma once

#include <map>
#include <string>

#include "base/file.h"

namespace tileprobe::bundle {

using Entries = std::map<std::string, Bytes>;

/// A zip archive without compression or dates. Refuses one that would need zip64.
std::string zip_of(const Entries& entries);

/// The files of a zip archive, with their checksums verified. Refuses too large a manifest before it unpacks it.
Entries unzip(const Bytes& file);

}  // namespace tileprobe::bundle
