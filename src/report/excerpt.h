#pragma once

#include <vector>

#include "report/page.h"

namespace tileprobe {

/// A line of source, and what it does.
struct Label {
  Location location;
  std::string text;
  bool primary = false;  ///< The line at fault, which is underlined.
};

/// The line at fault, and those related to it.
std::vector<Label> labels_of(const Finding& finding);

/// Quotes the labelled lines, file by file in the order of the labels. A file that cannot be read is only named.
void add_excerpt(Page& page, std::vector<Label> labels, Ink ink);

}  // namespace tileprobe
