#pragma once

// What the gatherers of the page's data share. No other room includes this.

#include <nlohmann/json.hpp>
#include <string>
#include <unordered_map>
#include <vector>

#include "report/printable.h"

namespace tileprobe::view {

using Json = nlohmann::json;

/// JSON text that can stand in a script element, whatever its strings hold.
inline std::string inert(const Json& json) {
  std::string text;
  for (const char letter : json.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    if (letter == '<') {
      text += "\\u003c";
    } else {
      text += letter;
    }
  }
  return text;
}

inline std::string readable(std::string_view text) { return printable(to_utf8(text)); }

/// Numbers each distinct text, so that the page holds it once. The empty text is 0.
class Texts {
 public:
  std::size_t operator()(const std::string& text) {
    const auto [entry, is_new] = numbers_.try_emplace(text, all_.size());
    if (is_new) all_.push_back(text);
    return entry->second;
  }

  [[nodiscard]] const std::vector<std::string>& all() const { return all_; }

 private:
  std::unordered_map<std::string, std::size_t> numbers_{{"", 0}};
  std::vector<std::string> all_{""};
};

/// Adds a row to a table of facts: a line for each, with a tab after its name. An empty value adds nothing.
inline void add_fact(std::string& facts, std::string_view name, std::string_view value) {
  if (!value.empty()) facts += readable(name) + '\t' + readable(value) + '\n';
}

}  // namespace tileprobe::view
