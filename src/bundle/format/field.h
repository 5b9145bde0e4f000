#pragma once

#include <nlohmann/json.hpp>

#include "base/error.h"

namespace tileprobe::bundle {

/// A value of the manifest that knows its place. Each accessor refuses a value of another kind, and names that place.
class Field {
 public:
  Field(const nlohmann::json& json, std::string place) : json_(json), place_(std::move(place)) {}

  void require(bool holds, std::string_view what) const {
    if (!holds) refuse("`{}` in its manifest is not {}", place_, what);
  }

  [[nodiscard]] bool has(const char* key) const { return json_.contains(key) && !json_[key].is_null(); }

  Field operator[](const char* key) const {
    require(json_.is_object(), "an object");
    const std::string place = place_.empty() ? key : fmt::format("{}.{}", place_, key);
    if (!json_.contains(key)) refuse("its manifest lacks `{}`", place);
    return {json_[key], place};
  }

  /// What `read` makes of each item of a list.
  template <typename Read>
  auto list(Read read) const {
    require(json_.is_array(), "a list");
    std::vector<std::invoke_result_t<Read, const Field&>> items;
    for (const nlohmann::json& item : json_)
      items.push_back(std::invoke(read, Field(item, fmt::format("{}[{}]", place_, items.size()))));
    return items;
  }

  [[nodiscard]] bool flag() const {
    require(json_.is_boolean(), "true or false");
    return json_.get<bool>();
  }

  [[nodiscard]] std::string text() const {
    require(json_.is_string(), "a string");
    return json_.get<std::string>();
  }

  [[nodiscard]] std::uint64_t natural() const {
    require(json_.is_number_unsigned(), "a whole number from 0 up");
    return json_.get<std::uint64_t>();
  }

  [[nodiscard]] std::int64_t within(std::int64_t least, std::int64_t most) const {
    const bool is_whole = json_.is_number_unsigned() ? natural() <= INT64_MAX : json_.is_number_integer();
    const std::int64_t number = is_whole ? json_.get<std::int64_t>() : 0;
    require(is_whole && least <= number && number <= most, fmt::format("a whole number from {} to {}", least, most));
    return number;
  }

 private:
  const nlohmann::json& json_;
  std::string place_;
};

}  // namespace tileprobe::bundle
