#include "diagnose/suppression.h"

#include <algorithm>

#include "base/source.h"
#include "cause/root_cause.h"

namespace tileprobe {
namespace suppression {
namespace {

constexpr std::string_view kBlanks = " \t";

bool skip(std::string_view& text, std::string_view word) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  if (!text.starts_with(word)) return false;
  text.remove_prefix(word.size());
  return true;
}

bool lists(std::string_view causes, Cause cause) {
  for (std::size_t at = 0, end = 0; at < causes.size(); at = end + 1) {
    end = std::min(causes.find_first_of(", \t", at), causes.size());
    if (causes.substr(at, end - at) == name(cause)) return true;
  }
  return false;
}

bool ignores(std::string_view line, Cause cause) {
  for (; !line.empty(); line.remove_prefix(1)) {
    std::string_view rest = line;
    const bool is_comment = skip(rest, "//") || skip(rest, "/*") || skip(rest, "#");
    if (!is_comment || !skip(rest, "tileprobe:") || !skip(rest, "ignore")) continue;
    if (!rest.empty() && std::string_view(" \t[*:").find(rest.front()) == std::string_view::npos) continue;
    return !skip(rest, "[") || lists(rest.substr(0, rest.find(']')), cause);
  }
  return false;
}

bool is_suppressed(const Finding& finding) {
  return finding.location && ignores(line_in(source_of(finding.location->file), finding.location->line), finding.cause);
}

}  // namespace
}  // namespace suppression

void suppress(Report& report) {
  for (std::vector<Finding>* list : {&report.findings, &report.notes}) {
    // What clears the kernel is no accusation, and the verdict rests on it.
    const auto stays = [&](const Finding& finding) {
      return (list == &report.findings && cause::is_harmless(finding.cause)) || !suppression::is_suppressed(finding);
    };
    const auto others = std::ranges::stable_partition(*list, stays);
    std::ranges::move(others, std::back_inserter(report.suppressed));
    list->erase(others.begin(), others.end());
  }
}

}  // namespace tileprobe
