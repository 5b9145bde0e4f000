#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace tileprobe {

/// The vendor's build generates two host functions for each kernel. This drops their declarations from preprocessed
/// text, and turns their uses into the launches of tileprobe/stubs.h. The kernels are in `sources`. No line moves.
///
///     aclrtlaunch_scale(8, stream, x)      =>   Stub<"scale">::on_stream(8, stream, x)
///     scale(8, nullptr, stream, x)         =>   Stub<"scale">::direct(8, nullptr, stream, x)
std::string with_launch_stubs(std::string text, std::span<const std::filesystem::path> sources);

}  // namespace tileprobe
