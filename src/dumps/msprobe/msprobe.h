#pragma once

// The dump.json of an msprobe folder, with the stack.json, construct.json and tensor files beside it.

#include "dumps/kinds.h"

namespace tileprobe::dumps {

bool claims_msprobe(const std::string& path, std::string_view content);
void read_msprobe(const std::string& path, const Bytes& content, Catalog& catalog);

}  // namespace tileprobe::dumps
