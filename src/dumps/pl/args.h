#pragma once

#include "base/file.h"
#include "dumps/catalog.h"

namespace tileprobe::dumps {

/// The manifest of the `pl` runtime's args dump. An argument is an input before its task, and an output after it.
bool is_args_dump(const std::string& path, std::string_view content);
void read_args_dump(const std::string& path, const Bytes& content, Catalog& catalog);

}  // namespace tileprobe::dumps
