#include "dumps/msprobe/members.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/error.h"

namespace tileprobe::dumps::msprobe {
namespace {

constexpr std::size_t kDeepestValue = 64;
constexpr std::size_t kMostKeys = 10'000;  // An ordered object searches its keys at each insertion.

/// Empty if there is none to quote, which saves the copy.
std::string with_nonfinite_quoted(std::string_view text) {
  std::string quoted;
  std::size_t copied = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') in_string = !in_string;
    if (in_string && text[at] == '\\') ++at;
    if (in_string || (text[at] != 'N' && text[at] != 'I' && text[at] != '-')) continue;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (!text.substr(at).starts_with(word)) continue;
      quoted.append(text.substr(copied, at - copied)).append("\"").append(word).append("\"");
      copied = at + word.size();
      at = copied - 1;
      break;
    }
  }
  return quoted.empty() ? quoted : quoted.append(text.substr(copied));
}

/// Builds the document from the parser's events, but hands over the wanted object's members in place of keeping them.
class MemberReader final : public nlohmann::json_sax<Json> {
 public:
  MemberReader(std::string_view text, std::string_view within, const MemberVisitor& visit)
      : text_(text), within_(within), visit_(visit) {}

  bool null() override { return leaf(nullptr); }
  bool boolean(bool value) override { return leaf(value); }
  bool number_integer(std::int64_t value) override { return leaf(value); }
  bool number_unsigned(std::uint64_t value) override { return leaf(value); }
  bool number_float(double value, const std::string& /*text*/) override { return leaf(value); }
  bool string(std::string& value) override { return leaf(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_array(std::size_t /*size*/) override { return open(Json::array(), false); }
  bool end_array() override { return close(); }
  bool end_object() override { return close(); }
  bool start_object(std::size_t /*size*/) override {
    return open(Json::object(), within_.empty() ? open_.empty() : open_.size() == 1 && open_[0].key == within_);
  }
  bool key(std::string& text) override {
    open_.back().key = std::move(text);
    return true;
  }
  bool parse_error(std::size_t read, const std::string& /*token*/, const Json::exception& /*error*/) override {
    if (read > text_.size()) refuse("it is cut short");
    refuse("it is not valid JSON at line {}", 1 + std::ranges::count(text_.substr(0, read - 1), '\n'));
  }

  bool was_found = false;

 private:
  struct Open {
    Json value;
    bool is_wanted = false;
    std::string key;
  };

  bool open(Json empty, bool is_wanted) {
    if (open_.size() == kDeepestValue) refuse("it is nested more than {} deep", kDeepestValue);
    was_found |= is_wanted;
    open_.push_back({std::move(empty), is_wanted});
    return true;
  }

  bool close() {
    Json value = std::move(open_.back().value);
    open_.pop_back();
    return leaf(std::move(value));
  }

  bool leaf(Json value) {
    if (open_.empty()) return true;
    Open& parent = open_.back();
    if (parent.is_wanted) {
      visit_(parent.key, value);
    } else if (parent.value.is_array()) {
      parent.value.push_back(std::move(value));
    } else {
      if (parent.value.size() == kMostKeys) refuse("one of its objects has more than {} keys", kMostKeys);
      parent.value[parent.key] = std::move(value);
    }
    return true;
  }

  std::string_view text_;
  std::string_view within_;
  const MemberVisitor& visit_;
  std::vector<Open> open_;
};

}  // namespace

void for_each_member(std::string_view text, std::string_view within, const MemberVisitor& visit) {
  const std::string quoted = with_nonfinite_quoted(text);
  if (!quoted.empty()) text = quoted;
  MemberReader reader(text, within, visit);
  Json::sax_parse(text, &reader);
  if (!reader.was_found) refuse("it holds no object{}{}", within.empty() ? "" : " named ", within);
}

}  // namespace tileprobe::dumps::msprobe
