#include "ir/forms/json_document.h"

#include <algorithm>
#include <sstream>
#include <utility>

#include <nlohmann/json.hpp>

#include "ir/forms/reading.h"
#include "ir/spelling.h"

namespace tileprobe::ir {
namespace {

/// Builds the tree from the parser's events, since the library's own tree knows neither lines nor a limit of depth.
class TreeBuilder {
 public:
  TreeBuilder(std::string_view text, std::size_t max_depth)
      : text_(text), stream_(std::string(text)), max_depth_(max_depth) {}

  JsonValue build() {
    nlohmann::json::sax_parse(stream_, this);
    return std::move(open_[0].children[0]);
  }

  bool null() { return add({.kind = Kind::null}); }
  bool boolean(bool value) { return add({.kind = Kind::boolean, .whole = value ? 1 : 0}); }
  bool number_integer(std::int64_t value) { return add({.kind = Kind::integer, .whole = value}); }
  bool number_unsigned(std::uint64_t value) {
    const auto whole = static_cast<std::int64_t>(value);
    return whole >= 0 ? number_integer(whole)
                      : add({.kind = Kind::real, .whole = whole, .real = static_cast<double>(value)});
  }
  bool number_float(double value, const std::string& /*text*/) { return add({.kind = Kind::real, .real = value}); }
  bool string(std::string& text) { return add({.kind = Kind::string, .characters = std::move(text)}); }
  static bool binary(nlohmann::json::binary_t& /*bytes*/) { return false; }

  bool start_object(std::size_t /*size*/) { return open(Kind::object); }
  bool start_array(std::size_t /*size*/) { return open(Kind::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(std::string& name) {
    key_ = std::move(name);
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const std::exception& error) {
    // The library's message begins with its own code and position, and may end with any amount of the text.
    std::string_view cause = error.what();
    const std::size_t dash = cause.find(" - ");
    cause.remove_prefix(dash != std::string_view::npos ? dash + 3 : cause.find(' ') + 1);
    refuse_line(line(),
                fmt::format("it is not JSON: {}", escaped(cause.substr(0, std::min(cause.find("; last"), kLongest)))));
  }

 private:
  using Kind = JsonValue::Kind;
  static constexpr std::size_t kLongest = 120;

  /// Of the last character that the parser took.
  std::size_t line() {
    const auto taken = static_cast<std::size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    for (; counted_ + 1 < taken; ++counted_) line_ += text_[counted_] == '\n' ? 1 : 0;
    return line_;
  }

  JsonValue placed(JsonValue value) {
    value.line = line();
    value.key = std::exchange(key_, {});
    return value;
  }

  bool add(JsonValue value) {
    open_.back().children.push_back(placed(std::move(value)));
    return true;
  }

  bool open(Kind kind) {
    if (open_.size() > max_depth_)
      refuse_line(line(), fmt::format("it is nested deeper than the limit of {}", max_depth_));
    open_.push_back(placed({.kind = kind}));
    return true;
  }

  bool close() {
    open_[open_.size() - 2].children.push_back(std::move(open_.back()));
    open_.pop_back();
    return true;
  }

  std::string_view text_;
  std::istringstream stream_;
  std::size_t max_depth_;
  std::vector<JsonValue> open_{1};  // The first receives the root.
  std::string key_;
  std::size_t counted_ = 0;
  std::size_t line_ = 1;
};

}  // namespace

std::int64_t JsonValue::integer() const {
  require(Kind::integer);
  return whole;
}

const std::string& JsonValue::string() const {
  require(Kind::string);
  return characters;
}

const std::vector<JsonValue>& JsonValue::items() const {
  require(Kind::array);
  return children;
}

const JsonValue* JsonValue::find(std::string_view name) const {
  require(Kind::object);
  const auto found = std::ranges::find(children, name, &JsonValue::key);
  return found != children.end() ? &*found : nullptr;
}

const JsonValue& JsonValue::at(std::string_view name) const {
  if (const JsonValue* member = find(name)) return *member;
  fail(fmt::format("an object lacks {}", in_quotes(name)));
}

void JsonValue::allow_only(std::initializer_list<std::string_view> names) const {
  require(Kind::object);
  for (const JsonValue& member : children) {
    if (std::ranges::count(names, member.key) == 0) member.fail(start_in_quotes(member.key) + " does not belong here");
    if (find(member.key) != &member) member.fail(start_in_quotes(member.key) + " is given twice");
  }
}

void JsonValue::require(Kind wanted) const {
  constexpr std::string_view kNames[] = {"null",     "a boolean", "a 64-bit integer", "a real number",
                                         "a string", "an array",  "an object"};
  if (kind == wanted) return;
  fail(fmt::format("{} is {}, not {}", key.empty() ? "a value" : start_in_quotes(key), kNames[static_cast<int>(kind)],
                   kNames[static_cast<int>(wanted)]));
}

void JsonValue::fail(std::string_view cause) const { refuse_line(line, cause); }

JsonValue parse_json(std::string_view text, std::size_t max_depth) { return TreeBuilder(text, max_depth).build(); }

}  // namespace tileprobe::ir
