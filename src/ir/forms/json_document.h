#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tileprobe::ir {

/// A JSON value that knows its line. Each accessor refuses, with that line, a value of another kind.
struct JsonValue {
  enum class Kind : std::uint8_t { null, boolean, integer, real, string, array, object };

  Kind kind = Kind::null;
  std::size_t line = 0;
  std::int64_t whole = 0;  ///< Of a boolean or an integer. One from 2^63 to 2^64 is a real, with its bits here.
  double real = 0;
  std::string characters;
  std::string key;                  ///< Its name, if it is a member of an object.
  std::vector<JsonValue> children;  ///< Of an array or an object.

  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] const std::string& string() const;
  [[nodiscard]] const std::vector<JsonValue>& items() const;
  /// Null if the object has no such member.
  [[nodiscard]] const JsonValue* find(std::string_view name) const;
  [[nodiscard]] const JsonValue& at(std::string_view name) const;
  /// Refuses an object with any other member, or with one twice.
  void allow_only(std::initializer_list<std::string_view> names) const;

  void require(Kind wanted) const;
  [[noreturn]] void fail(std::string_view cause) const;
};

/// Refuses with the line and the cause.
JsonValue parse_json(std::string_view text, std::size_t max_depth);

}  // namespace tileprobe::ir
