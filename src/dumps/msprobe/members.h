#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace tileprobe::dumps::msprobe {

using Json = nlohmann::ordered_json;
using MemberVisitor = std::function<void(const std::string& key, const Json& value)>;

/// Visits the members of one object in JSON as Python writes it, holding only one at a time. The object is the whole
/// text if `within` is empty, and otherwise its member of that name. A bare NaN or Infinity arrives as a string.
/// Refuses with a clause where the text goes wrong, after the members before that place.
void for_each_member(std::string_view text, std::string_view within, const MemberVisitor& visit);

}  // namespace tileprobe::dumps::msprobe
