#pragma once

#include <string>
#include <vector>

#include "diagnose/result.h"

namespace tileprobe {

struct FilePair {
  std::string name;  ///< The path within the folders, without its extension unless that is needed to tell it apart.
  std::string actual;
  std::string golden;
};

struct FolderPairing {
  std::vector<FilePair> pairs;       ///< By name, with numbers in order of value.
  std::vector<Obstacle> obstacles;   ///< Files without a partner, and what could not be listed.
  std::vector<std::string> skipped;  ///< Files that hold no tensor, by the look of them. Hidden ones are not listed.
};

/// Pairs the tensor files under two folders by their paths, and then by their paths without extensions.
FolderPairing pair_files(const std::string& actual_folder, const std::string& golden_folder);

}  // namespace tileprobe
