#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tileprobe {

/// Whether a name is spelt like one of CANN's that lie outside its namespaces: `aclrtFoo`, `GET_TILING_DATA`.
bool is_vendor_name(std::string_view name);

/// The other chips that a missing name or header is for, if we know them.
std::optional<std::string_view> chips_that_have(std::string_view missing);

/// The header that a compiler's error says is missing.
std::optional<std::string_view> missing_header(std::string_view error);

/// If a compiler's error says that a name or header of the vendor's is unknown: that name, as a message would put it.
/// `unqualified_too` takes any unknown name in CamelCase for one.
std::optional<std::string> missing_vendor_name(std::string_view error, bool unqualified_too);

}  // namespace tileprobe
