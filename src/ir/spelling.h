#pragma once

// How the small parts of a graph are spelt, for both forms and for messages.

#include <optional>
#include <string>
#include <string_view>

#include "ir/graph.h"

namespace tileprobe::ir {

/// Both forms begin with these. A reader takes this version and every earlier one.
inline constexpr std::string_view kFormSignature = "tileprobe_ir";
inline constexpr std::int64_t kFormVersion = 1;
void require_known_version(std::int64_t version);

/// Printable UTF-8 in which `\"`, `\\`, `\n` and `\xNN` stand for whatever else the text holds.
std::string escaped(std::string_view text);
std::string in_quotes(std::string_view text);
/// The start of the text in quotes, for a message.
std::string start_in_quotes(std::string_view text);

/// The shortest text that gives the same bits and is no integer: "1.0", "-0.0", "1e-07", "-inf", "nan", "nan(0x1)".
std::string spelling(double value);
std::optional<double> parse_real(std::string_view text);

/// "scalar", "fp32[?, 64]", "fp16[16, 16] in l0a at 512"
std::string spelling(const Type& type);

std::string_view name(Space space);

// Each refuses a name that it does not know.
Space space_named(std::string_view text);
DType dtype_named(std::string_view text);
const Operation& operation_named(std::string_view text);

}  // namespace tileprobe::ir
