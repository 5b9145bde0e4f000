#pragma once

// JSON, written straight into text: a tree of a large graph would take ten times the memory.

#include <string>
#include <string_view>
#include <type_traits>

namespace tileprobe::graphs {

/// A value that is spelt already.
struct Json {
  std::string text;

  Json() : text("null") {}
  template <typename Number>
    requires std::is_integral_v<Number> || std::is_enum_v<Number>
  Json(Number number) {  // NOLINT(google-explicit-constructor)
    if constexpr (std::is_same_v<Number, bool>) {
      text = number ? "true" : "false";
    } else if constexpr (std::is_enum_v<Number>) {
      text = std::to_string(static_cast<int>(number));
    } else {
      text = std::to_string(number);
    }
  }
  /// A byte that is not UTF-8 becomes the replacement character.
  static Json string(std::string_view content);
  static Json spelt(std::string text);
};

class JsonArray {
 public:
  /// With a line for each item, if it is a `column`.
  explicit JsonArray(bool is_column = false) : is_column_(is_column) {}
  template <typename Items>
  static JsonArray of(const Items& items) {
    JsonArray array;
    for (const auto& item : items) array.add(item);
    return array;
  }

  JsonArray& add(const Json& item);
  operator Json() const { return Json::spelt('[' + items_ + ']'); }  // NOLINT(google-explicit-constructor)

 private:
  bool is_column_;
  std::string items_;
};

class JsonObject {
 public:
  JsonObject& add(std::string_view key, const Json& value);
  [[nodiscard]] bool empty() const { return members_.empty(); }
  operator Json() const { return Json::spelt('{' + members_ + '}'); }  // NOLINT(google-explicit-constructor)

 private:
  std::string members_;
};

}  // namespace tileprobe::graphs
