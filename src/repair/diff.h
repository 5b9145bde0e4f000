#pragma once

#include <string>

#include "repair/syntax/words.h"

namespace tileprobe::repair {

/// A unified diff for `patch -p0`. A report holds only UTF-8, so the context stops short of other bytes, and the diff
/// is empty if a changed line has some.
std::string unified_diff(Text name, Text before, Text after);

/// The line of `before` that a line of `after` was, or whose place it took.
int line_before(Text before, Text after, int line);

}  // namespace tileprobe::repair
