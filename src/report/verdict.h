#pragma once

#include <optional>
#include <string_view>

#include "diagnose/result.h"

namespace tileprobe {

std::string_view name(Verdict verdict);
std::optional<Verdict> parse_verdict(std::string_view text);

/// 0 for `pass` and `acceptable`, 1 for `bug`, 3 for `inconclusive`.
int exit_status(Verdict verdict);

}  // namespace tileprobe
