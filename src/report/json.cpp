#include "report/json.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "report/schema.h"
#include "report/verdict.h"

namespace tileprobe {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kDeepestNesting = 64;

class Writer {
 public:
  explicit Writer(const std::string& folder) : folder_(folder) {}

  void operator()(const char* key, const auto& member) { object_[key] = write(member); }
  void unless_empty(const char* key, const std::string& text) { object_[key] = text.empty() ? Json() : Json(text); }
  void if_present(const char* key, const auto& member) {
    if (member) (*this)(key, member);
  }
  template <typename T>
  void if_present(const char* key, const std::vector<T>& list) {
    if (!list.empty()) (*this)(key, list);
  }
  /// Copies an entry of the evidence into an object that has been written.
  void repeated_in(const char* object, const char* key, const Evidence& evidence) {
    if (const Json all = write(evidence); all.contains(key)) object_[object][key] = all[key];
  }
  void derived(const char* key, const auto& value) { object_[key] = write(value); }
  void path(const char* key, const std::string& file) { object_[key] = shorten_path(file, folder_); }

  template <typename T>
  Json write(const T& value) const {
    if constexpr (std::is_enum_v<T>) {
      return name(value);
    } else if constexpr (std::is_integral_v<T> || std::is_same_v<T, std::string>) {
      return value;
    } else {
      Writer inner(folder_);
      schema::fields(inner, const_cast<T&>(value));  // The schema serves the reader too; a writer changes nothing.
      return std::move(inner.object_);
    }
  }

  static Json write(double value) {
    if (std::isnan(value)) return "nan";
    if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
    return value;
  }

  template <typename T>
  Json write(const std::optional<T>& value) const {
    return value ? write(*value) : Json();
  }

  template <typename T>
  Json write(const std::vector<T>& values) const {
    Json array = Json::array();
    for (const T& value : values) array.push_back(write(value));
    return array;
  }

  Json write(const Evidence& evidence) const {
    Json object = Json::object();
    for (const auto& [key, value] : evidence) {
      object[key] = std::visit([this](const auto& held) { return this->write(held); }, value);
    }
    return object;
  }

 private:
  const std::string& folder_;
  Json object_;
};

class Reader {
 public:
  Reader(const Json& object, const std::string& folder) : object_(object), folder_(folder) {}

  void operator()(const char* key, auto& member) {
    key_ = key;
    if (const auto found = object_.find(key); found != object_.end()) read(*found, member);
  }
  void unless_empty(const char* key, std::string& text) { (*this)(key, text); }
  void if_present(const char* key, auto& member) { (*this)(key, member); }
  void repeated_in(const char* /*object*/, const char* /*key*/, const Evidence& /*evidence*/) {}
  void derived(const char* /*key*/, const auto& /*value*/) {}
  void path(const char* key, std::string& file) {
    (*this)(key, file);
    file = lengthen_path(file, folder_);
  }

 private:
  void expect(bool holds, const char* what) const {
    if (!holds) refuse("the report's field `{}` is not {}", key_, what);
  }

  template <typename T>
  void read_name(const Json& json, T& value, std::optional<T> (*parse)(std::string_view)) const {
    expect(json.is_string(), "a name");
    const auto parsed = parse(json.get_ref<const std::string&>());
    if (!parsed) refuse("the report's field `{}` is {}, which this version does not know", key_, json.dump());
    value = *parsed;
  }
  void read(const Json& json, Verdict& value) const { read_name(json, value, parse_verdict); }
  void read(const Json& json, Cause& value) const { read_name(json, value, parse_cause); }
  void read(const Json& json, PatternKind& value) const { read_name(json, value, parse_pattern_kind); }
  void read(const Json& json, DType& value) const { read_name(json, value, parse_dtype); }

  void read(const Json& json, bool& value) const {
    expect(json.is_boolean(), "true or false");
    value = json.get<bool>();
  }

  void read(const Json& json, std::string& value) const {
    expect(json.is_string() || json.is_null(), "a string");
    if (json.is_string()) value = json.get<std::string>();
  }

  void read(const Json& json, double& value) const {
    expect(json.is_number() || json == "nan" || json == "inf" || json == "-inf", "a number");
    value = json.is_number() ? json.get<double>() : std::stod(json.get<std::string>());
  }

  template <typename T>
  void read(const Json& json, T& value) const {
    if constexpr (std::is_integral_v<T>) {
      expect(json.is_number_integer(), "a whole number");
      value = json.get<T>();
    } else {
      expect(json.is_object(), "an object");
      Reader inner(json, folder_);
      schema::fields(inner, value);
    }
  }

  template <typename T>
  void read(const Json& json, std::optional<T>& value) const {
    if (!json.is_null()) read(json, value.emplace());
  }

  template <typename T>
  void read(const Json& json, std::vector<T>& values) const {
    expect(json.is_array(), "a list");
    for (const Json& item : json) read(item, values.emplace_back());
  }

  void read(const Json& json, Evidence& evidence) const {
    expect(json.is_object(), "an object");
    for (const auto& [key, value] : json.get_ref<const Json::object_t&>()) {
      if (value.is_number_integer()) {
        evidence.emplace_back(key, value.get<std::int64_t>());
      } else if (value.is_number()) {
        evidence.emplace_back(key, value.get<double>());
      } else {
        evidence.emplace_back(key, value.is_string() ? value.get<std::string>() : value.dump());
      }
    }
  }

  const Json& object_;
  const std::string& folder_;
  const char* key_ = "";
};

// Indents like `dump(2)`, but keeps a list of numbers on one line: an error map would take a thousand.
void print(const Json& json, std::size_t indent, std::string& out) {
  const auto compact = [](const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); };
  if (!json.is_structured() || json.empty() || (json.is_array() && json.front().is_number())) {
    out += compact(json);
    return;
  }
  out += json.is_array() ? '[' : '{';
  for (auto item = json.begin(); item != json.end(); ++item) {
    out.append(item == json.begin() ? "\n" : ",\n").append(indent + 2, ' ');
    if (json.is_object()) out.append(compact(item.key())).append(": ");
    print(*item, indent + 2, out);
  }
  out.append("\n").append(indent, ' ').append(json.is_array() ? "]" : "}");
}

std::string printed(const Json& json) {
  std::string out;
  print(json, 0, out);
  return out + '\n';
}

Json parse(std::string_view text) {
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > kDeepestNesting) refuse("the report is nested more than {} deep", kDeepestNesting);
    return true;
  };
  Json json = Json::parse(text, limit_depth, /*allow_exceptions=*/false);
  if (json.is_discarded()) refuse("the report is not valid JSON");
  return json;
}

}  // namespace

std::string to_json(const Report& report, const std::string& folder) { return printed(Writer(folder).write(report)); }

std::string to_json(const ComparisonResult& result) { return printed(Writer(working_folder()).write(result)); }

Report report_from_json(std::string_view text, const std::string& folder) {
  const Json json = parse(text);
  std::int64_t version = 0;
  Reader reader(json, folder);
  reader("schema", version);
  if (version > schema::kVersion) {
    refuse("the report has schema {}, and this version of tileprobe reads up to schema {}", version, schema::kVersion);
  }
  if (version < 1 || !json.contains("verdict"))
    refuse("this is not a tileprobe report: it lacks a schema or a verdict");
  Report report;
  schema::fields(reader, report);
  return report;
}

}  // namespace tileprobe
