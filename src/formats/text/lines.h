#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace tileprobe::formats {

struct Line {
  std::string_view text;
  std::size_t number;  ///< From 1, as an editor shows it.
};

using Lines = std::vector<Line>;

/// The lines that hold more than separators, without their comments. LF, CRLF and CR each end a line.
Lines content_lines(std::string_view text);

/// Whether over half of the line's words are numbers, whatever separates them.
bool is_mostly_numbers(const Line& line);

/// Whether this is a title such as "shape: (2, 3)", whose numbers are not data.
bool states_shape(std::string_view text);

}  // namespace tileprobe::formats
