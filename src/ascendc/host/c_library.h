#pragma once

#include <string>
#include <vector>

namespace tileprobe {

/// The functions of the C and C++ libraries that end a program or allocate for it, for BuildRequest::routed.
std::vector<std::string> c_library_names();

/// Runs the program's atexit functions and static destructors, the latest first.
void run_exit_handlers();

}  // namespace tileprobe
