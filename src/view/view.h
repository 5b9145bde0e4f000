#pragma once

// One HTML page that needs nothing else. See docs/viewer.md.

#include <string>
#include <vector>

namespace tileprobe {
struct Report;
}

namespace tileprobe::view {

/// From now on, failed comparisons leave pictures for `page_of`, also those made in a process forked later.
void keep_pictures();

/// Files under `folder` are named relative to it.
std::string page_of(const Report& report, const std::string& folder);

/// Each path is a report, a graph file, a trace, or a folder of them. Refuses any other by its name.
std::string page_of(const std::vector<std::string>& paths);

}  // namespace tileprobe::view
