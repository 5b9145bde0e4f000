#include "toolchain/diagnostics.h"

#include <algorithm>
#include <charconv>
#include <sstream>
#include <utility>

#include <fmt/core.h>

#include "toolchain/vendor_names.h"
#include "trace/user_code.h"

namespace tileprobe {
namespace {

using Kind = CompileProblem::Kind;

constexpr std::size_t kMostProblems = 10;
constexpr std::size_t kLongestMessage = 400;

bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// Messages quote the user's text, which must not drive a terminal.
std::string on_one_line(std::string_view text) {
  std::size_t length = std::min(text.size(), kLongestMessage);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  std::string shown(text.substr(0, length));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return length < text.size() ? shown + "..." : shown;
}

/// A line of output: "file:12:3: text".
struct Remark {
  std::optional<Location> location;
  std::string_view text;
};

Remark parse_remark(std::string_view line) {
  const char* const end = line.data() + line.size();
  for (std::size_t colon = line.find(':'); colon != line.npos; colon = line.find(':', colon + 1)) {
    int number = 0;
    const auto [after, error] = std::from_chars(line.data() + colon + 1, end, number);
    if (error != std::errc() || after == end || (*after != ':' && *after != ',')) continue;
    const std::string_view rest(after, end);
    const std::size_t text = std::min(rest.find_first_not_of(":,0123456789 "), rest.size());
    // The path may follow "In file included from ", or the linker's own name.
    const std::string_view head = line.substr(0, colon);
    const std::size_t before_path = head.find(head.starts_with('/') ? ": /" : " /");
    const std::size_t start = before_path == head.npos ? 0 : head.find('/', before_path);
    return {Location{tidy_path(head.substr(start)), number}, rest.substr(text)};
  }
  return {std::nullopt, line};
}

std::optional<std::string_view> error_text(const Remark& remark) {
  for (const std::string_view label : {"error: ", "fatal error: "}) {
    if (remark.location && remark.text.starts_with(label)) return remark.text.substr(label.size());
  }
  const std::size_t clash = remark.text.find("multiple definition of ");
  if (clash == remark.text.npos) return std::nullopt;
  return remark.text.substr(clash, remark.text.find(';', clash) - clash);
}

// An error inside a header is placed where the user's code led there. g++ says so before the error, once for all the
// errors of one function; clang++ says so in notes after it.
std::vector<CompileProblem> errors_at_users_lines(std::string_view output, const std::string& own_headers) {
  std::vector<CompileProblem> errors;
  std::optional<Location> required_from;
  std::optional<Location> included_from;
  bool in_header = false;  // The last error.
  bool wants_note = false;
  std::istringstream lines{std::string(output)};
  for (std::string line; std::getline(lines, line);) {
    const Remark remark = parse_remark(line);
    const bool is_users = remark.location && is_users_file(remark.location->file, own_headers);
    if (const auto text = error_text(remark)) {
      // Neither repeats itself, so a second error in a header is taken to have the origin of the first.
      if (!is_users && in_header) included_from = errors.back().location;
      in_header = !is_users;
      wants_note = in_header && !required_from;
      errors.push_back({.message = std::string(*text),
                        .location = is_users        ? remark.location
                                    : required_from ? required_from
                                                    : included_from});
    } else if (!remark.location) {
      if (contains(line, ": In ") || contains(line, ": At global scope")) required_from.reset();
    } else if (remark.text.empty()) {
      if (line.starts_with("In file") && !line.ends_with(':')) included_from.reset();
      if (is_users && (!included_from || line.starts_with("In file"))) included_from = remark.location;
    } else if (is_users && remark.text.starts_with("note: ")) {
      if (std::exchange(wants_note, false)) errors.back().location = remark.location;
    } else if (is_users && !required_from) {
      required_from = remark.location;
    }
  }
  return errors;
}

std::string lacking(std::string_view what) { return fmt::format("tileprobe does not support {}", what); }

void classify(CompileProblem& problem, const DiagnosticContext& context) {
  // A static_assert of our headers may say so in these words.
  const std::size_t own_words = problem.message.find(lacking(""));
  if (own_words != std::string::npos) {
    problem = {Kind::unsupported, problem.message.substr(own_words), problem.location};
    if (problem.message.ends_with('"')) problem.message.pop_back();
  } else if (const auto name = missing_vendor_name(problem.message, context.opens_vendor_namespace)) {
    const std::optional<std::string_view> chips = chips_that_have(*name);
    const std::string why =
        chips ? fmt::format(": it is for {}, and only Atlas A2 and A3 are simulated", *chips) : " (or it is misspelt)";
    problem = {Kind::unsupported, lacking(*name) + why, problem.location};
  }
  problem.message = on_one_line(problem.message);
}

// With no error at any line, the tool itself failed: a full disk, a flag that it lacks.
CompileProblem failure_of_tool(std::string_view output) {
  const std::string_view first_line = output.substr(0, output.find('\n'));
  return {.message = "the compiler failed: " + (first_line.empty() ? "it gave no reason" : on_one_line(first_line))};
}

}  // namespace

std::vector<CompileProblem> parse_diagnostics(std::string_view output, const DiagnosticContext& context) {
  std::vector<CompileProblem> problems;
  bool after_unsupported = false;
  for (CompileProblem& error : errors_at_users_lines(output, context.own_headers)) {
    classify(error, context);
    const bool unsupported = error.kind == Kind::unsupported;
    const bool repeats = std::ranges::any_of(problems, [&](const CompileProblem& earlier) {
      return unsupported ? earlier.message == error.message : earlier.location == error.location;
    });
    if (repeats || (after_unsupported && !unsupported)) continue;
    // An unknown template makes a compiler stumble on the line before it names the cause.
    std::erase_if(problems, [&](const CompileProblem& earlier) {
      return earlier.kind != Kind::unsupported && earlier.location == error.location;
    });
    after_unsupported = after_unsupported || unsupported;
    problems.push_back(std::move(error));
    if (problems.size() == kMostProblems) break;
  }
  if (problems.empty()) problems.push_back(failure_of_tool(output));
  return problems;
}

CompileProblem undefined_name(const std::string& name) {
  if (is_vendor_name(name)) return {.kind = Kind::unsupported, .message = lacking(on_one_line(name))};
  return {.message = fmt::format("{} is used, but none of the sources defines it", on_one_line(name))};
}

}  // namespace tileprobe
