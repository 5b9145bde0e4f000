#pragma once

#include <filesystem>
#include <string_view>

namespace tileprobe {

/// The vendor splits its API over hundreds of headers. If a compiler's `output` says that one of those is missing, this
/// writes it into `folder`, to include the one of ours that declares the same names. False if there is none to write.
bool supply_vendor_header(std::string_view output, const std::filesystem::path& folder);

}  // namespace tileprobe
