#pragma once

#include <optional>

#include "diagnose/evidence.h"
#include "diagnose/result.h"

namespace tileprobe {

/// The store that last wrote this byte; null if none did, or the list was full.
const Store* last_store_at(const Output& output, std::int64_t offset);

/// Traces the first wrong element to its tile, its core and the copy that wrote it.
std::optional<Provenance> provenance_of(const Compared& compared);

}  // namespace tileprobe
