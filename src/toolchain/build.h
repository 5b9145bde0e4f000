#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "toolchain/source_files.h"
#include "trace/finding.h"

namespace tileprobe {

struct BuildRequest {
  std::vector<std::filesystem::path> sources;
  std::vector<std::filesystem::path> include_dirs;
  std::vector<std::string> defines;  ///< "NAME" or "NAME=VALUE"
  std::filesystem::path own_headers;
  /// Functions that the code must not reach, because the simulator has its own: `__tsan_read4` and `exit` become
  /// `tileprobe_tsan_read4` and `tileprobe_exit`.
  std::vector<std::string> routed;
  std::vector<Location> wide_lines;  ///< See `with_watched_scalars`.
  /// Called about ten times a second. It may throw, which ends the build (Ctrl-C).
  std::function<void()> poll;
  /// The other sources of the same library, which are built apart. Their kernels may be launched from these.
  std::vector<std::filesystem::path> siblings;
  bool binds_late = false;  ///< A function that the sources lack is sought at its first call: see late_binding.h.
};

/// A shared object, in memory.
struct Binary {
  std::string key;  ///< Equal keys mean equal code.
  std::string image;
  std::string own_headers;
  std::vector<std::string> texts;  ///< What was compiled, for each source.
  std::shared_ptr<const SourceFiles> files;
  /// The same sources as the vendor compiles them a second time, for cube cores. Null if that changes nothing.
  std::shared_ptr<const Binary> for_cubes;
};

/// The bounds of the table of a Binary's static initialisers. The loader does not run them, so that we can.
inline constexpr const char* kFirstInitializer = "tileprobe_initializers";
inline constexpr const char* kEndOfInitializers = "tileprobe_initializers_end";

/// Preprocesses and rewrites the sources, then compiles and links them unless the cache knows that very text.
/// Throws CompileError, and refuses a missing file or tool.
Binary build(const BuildRequest& request);

/// Whether one of the sources themselves, under any `#if`, uses one of these names or includes a header so called.
bool mentions(const BuildRequest& request, const std::vector<std::string>& names);

}  // namespace tileprobe
