#pragma once

#include <string>
#include <string_view>

namespace tileprobe {

/// Empty for what is not an ordinary source file: a report may name anything, and reading a pipe would hang.
std::string source_of(const std::string& file);

/// Without the blanks at its end; empty if there is no such line.
std::string_view line_in(std::string_view source, int number);

}  // namespace tileprobe
