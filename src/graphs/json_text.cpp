#include "graphs/json_text.h"

#include <fmt/core.h>

#include "base/utf8.h"

namespace tileprobe::graphs {

Json Json::spelt(std::string text) {
  Json json;
  json.text = std::move(text);
  return json;
}

Json Json::string(std::string_view content) {
  std::string text = "\"";
  while (!content.empty()) {
    const auto first = static_cast<unsigned char>(content.front());
    const std::size_t length = printable_length(content);
    if (first == '"' || first == '\\') text += '\\';
    if (length > 0) {
      text += content.substr(0, length);
    } else {
      text += fmt::format("\\u{:04x}", first < 0x80 ? first : 0xFFFD);
    }
    content.remove_prefix(length > 0 ? length : 1);
  }
  return spelt(std::move(text += '"'));
}

JsonArray& JsonArray::add(const Json& item) {
  if (!items_.empty()) items_ += ',';
  if (is_column_) items_ += '\n';
  items_ += item.text;
  return *this;
}

JsonObject& JsonObject::add(std::string_view key, const Json& value) {
  if (!members_.empty()) members_ += ',';
  members_.append(Json::string(key).text).append(":") += value.text;
  return *this;
}

}  // namespace tileprobe::graphs
