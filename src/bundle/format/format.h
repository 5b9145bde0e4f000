#pragma once

// A bundle's file: a zip archive of a manifest, sources and raw elements. docs/reproducing.md describes it.

#include "bundle/bundle.h"

namespace tileprobe::bundle {

/// A reader takes this version and every earlier one.
inline constexpr std::int64_t kVersion = 1;
inline constexpr const char* kSignature = "tileprobe_bundle";
inline constexpr const char* kManifestEntry = "bundle.json";
inline constexpr const char* kGraphEntry = "graph.ir";
inline constexpr std::string_view kSourcesFolder = "sources/";

inline std::string memory_entry(std::size_t index) { return "memories/" + std::to_string(index) + ".bin"; }
inline std::string golden_entry(std::size_t index) { return "goldens/" + std::to_string(index) + ".bin"; }

/// Whole or not at all. Equal bundles give equal files.
void write_bundle(const Bundle& bundle, const std::string& path);

/// Refuses a later version, a damaged file, and a name or a view that leads outside the bundle. Runs nothing.
Bundle read_bundle(const std::string& path);

}  // namespace tileprobe::bundle
