#pragma once

#include "formats/elements.h"
#include "formats/read.h"

namespace tileprobe::formats {

/// The format has no magic number, so this looks for the start of its JSON header.
bool is_safetensors(std::string_view content);

/// In the order of their names.
std::vector<NamedTensor> read_safetensors(const Bytes& file, Copies& copies);

}  // namespace tileprobe::formats
