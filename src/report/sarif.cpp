#include "report/sarif.h"

#include <fmt/core.h>

#include <cctype>
#include <nlohmann/json.hpp>

#include "report/lore.h"
#include "report/paths.h"
#include "report/printable.h"
#include "report/verdict.h"

namespace tileprobe {
namespace sarif {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kRoot = "SRCROOT";

std::string uri_of(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const unsigned char byte : path) {
    const bool is_plain = (byte < 0x80 && std::isalnum(byte) != 0) ||
                          std::string_view("/-._~").find(static_cast<char>(byte)) != std::string_view::npos;
    uri += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

/// Brackets would make a link of `x[3](...)`, and braces a placeholder.
Json message_of(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    if (letter == '[' || letter == ']') escaped += '\\';
    escaped.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  }
  return {{"text", escaped}};
}

class Log {
 public:
  explicit Log(const std::string& folder) : folder_(folder) {}

  Json rules = Json::array();
  Json results = Json::array();

  [[nodiscard]] Json place(const Location& location, std::string_view role = {}) const {
    const std::string path = shorten_path(location.file, folder_);
    Json place;
    Json& physical = place["physicalLocation"];
    physical["artifactLocation"]["uri"] = uri_of(path);
    if (!path.starts_with('/')) physical["artifactLocation"]["uriBaseId"] = kRoot;
    if (location.line > 0) physical["region"]["startLine"] = location.line;
    if (!role.empty()) place["message"] = message_of(role);
    return place;
  }

  /// One without a line of its own is put at `otherwise`, since code scanning shows no other.
  Json& add(const Finding& finding, std::string_view level, const std::optional<Location>& otherwise) {
    std::string text = finding.message + '.';
    for (const auto& [label, more] :
         {std::pair{"Seen", &finding.seen}, {"Fix", &finding.fix}, {"Confirmed", &finding.experiment}}) {
      if (!more->empty()) text += fmt::format(" {}: {}.", label, *more);
    }
    Json result{{"ruleId", name(finding.cause)},
                {"ruleIndex", rule_of(finding.cause)},
                {"level", level},
                {"message", message_of(text)}};
    if (const auto& location = finding.location ? finding.location : otherwise)
      result["locations"].push_back(place(*location, finding.label));
    for (const Related& related : finding.related) {
      Json other = place(related.location, related.role);
      other["id"] = result["relatedLocations"].size();
      result["relatedLocations"].push_back(std::move(other));
    }
    result["properties"]["confirmed"] = finding.confirmed;
    if (!finding.patch.empty()) result["properties"]["patch"] = finding.patch;
    return results.emplace_back(std::move(result));
  }

  void add(const ComparisonResult& failed) {
    constexpr const char* kRule = "mismatch";
    const std::size_t index = rule_of(kRule, "Two tensors differ, and no cause is known.", "");
    Json& result = results.emplace_back(Json{{"ruleId", kRule},
                                             {"ruleIndex", index},
                                             {"level", "error"},
                                             {"message", message_of(headline(failed.comparison))}});
    if (failed.location) result["locations"].push_back(place(*failed.location));
  }

 private:
  std::size_t rule_of(Cause cause) { return rule_of(name(cause), lore_of(cause).gist, lore_of(cause).story); }

  std::size_t rule_of(std::string_view id, std::string_view gist, std::string_view story) {
    for (std::size_t i = 0; i < rules.size(); ++i) {
      if (rules[i]["id"] == id) return i;
    }
    const Json full{{"text", story.empty() ? gist : story}};
    rules.push_back({{"id", id}, {"shortDescription", {{"text", gist}}}, {"fullDescription", full}, {"help", full}});
    return rules.size() - 1;
  }

  const std::string& folder_;
};

}  // namespace
}  // namespace sarif

std::string to_sarif(const Report& report, const std::string& folder, std::string_view version) {
  using sarif::Json;
  sarif::Log log(folder);
  const auto failed = std::ranges::find(report.comparisons, false, &ComparisonResult::passed);
  const std::optional<Location> compared = failed == report.comparisons.end() ? std::nullopt : failed->location;
  for (const Finding& finding : report.findings)
    log.add(finding, report.verdict == Verdict::bug ? "error" : "warning", compared);
  for (const Finding& note : report.notes) log.add(note, "note", compared);
  for (const Finding& finding : report.suppressed)
    log.add(finding, "warning", compared)["suppressions"].push_back({{"kind", "inSource"}});
  for (const ComparisonResult& result : report.comparisons) {
    if (report.findings.empty() && report.verdict != Verdict::pass && !result.passed()) log.add(result);
  }

  Json invocation{{"executionSuccessful", report.verdict != Verdict::inconclusive}};
  for (const Obstacle& obstacle : report.obstacles) {
    Json notification{
        {"level", "error"}, {"descriptor", {{"id", obstacle.kind}}}, {"message", sarif::message_of(obstacle.message)}};
    if (obstacle.location) notification["locations"].push_back(log.place(*obstacle.location));
    invocation["toolExecutionNotifications"].push_back(std::move(notification));
  }
  Json run{{"tool", {{"driver", {{"name", "tileprobe"}, {"version", version}, {"rules", log.rules}}}}},
           {"invocations", Json::array({invocation})},
           {"results", log.results},
           {"properties", {{"verdict", name(report.verdict)}, {"summary", printable(report.summary)}}}};
  if (!folder.empty())
    run["originalUriBaseIds"][sarif::kRoot]["uri"] = sarif::uri_of(folder.ends_with('/') ? folder : folder + '/');
  const Json whole{
      {"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
      {"version", "2.1.0"},
      {"runs", Json::array({run})}};
  return whole.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace tileprobe
