#include "repair/diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "report/printable.h"

namespace tileprobe::repair {
namespace {

constexpr std::size_t kContextLines = 3;

using TextLines = std::vector<Text>;

/// Lines `[from, from_end)` give way to the new text's lines `[to, to_end)`.
struct Difference {
  std::size_t from, from_end, to, to_end;
};

TextLines split_lines(Text text) {
  TextLines lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

/// Myers's shortest diff. A path is kept for each diagonal, since the edits made here are few.
std::vector<Difference> differences(const TextLines& a, const TextLines& b) {
  struct Path {
    std::size_t from = 0, to = 0;
    std::vector<Difference> found;
  };
  const auto extended = [](Path path, std::size_t removed, std::size_t added) {
    if (path.found.empty() || path.found.back().from_end != path.from || path.found.back().to_end != path.to)
      path.found.push_back({path.from, path.from, path.to, path.to});
    path.found.back().from_end = path.from += removed;
    path.found.back().to_end = path.to += added;
    return path;
  };
  for (std::vector<Path> paths(1);;) {
    for (Path& path : paths) {
      while (path.from < a.size() && path.to < b.size() && a[path.from] == b[path.to]) ++path.from, ++path.to;
      if (path.from == a.size() && path.to == b.size()) return path.found;
    }
    std::vector<Path> longer;
    for (std::size_t k = 0; k <= paths.size(); ++k) {
      const bool adds = k == 0 || (k < paths.size() && paths[k].from > paths[k - 1].from);
      longer.push_back(adds ? extended(paths[k], 0, 1) : extended(paths[k - 1], 1, 0));
    }
    paths = std::move(longer);
  }
}

bool is_utf8(Text line) { return to_utf8(line) == line && !contains(printable(line), "\xEF\xBF\xBD"); }

void add_lines(std::string& diff, char mark, const TextLines& lines, std::size_t first, std::size_t end) {
  for (const Text line : std::span(lines).subspan(first, end - first))
    diff += fmt::format("{}{}{}", mark, line, line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
}

std::string hunk(const TextLines& a, const TextLines& b, std::span<const Difference> run, std::size_t context) {
  const std::size_t lead = std::min(context, run.front().from),
                    trail = std::min(context, a.size() - run.back().from_end);
  const auto range = [&](std::size_t first, std::size_t end) {
    const std::size_t count = end - first + lead + trail;
    return fmt::format("{},{}", first - lead + (count > 0 ? 1 : 0), count);
  };
  std::string text = fmt::format("@@ -{} +{} @@\n", range(run.front().from, run.back().from_end),
                                 range(run.front().to, run.back().to_end));
  std::size_t at = run.front().from - lead;
  for (const Difference& each : run) {
    add_lines(text, ' ', a, at, each.from);
    add_lines(text, '-', a, each.from, each.from_end);
    add_lines(text, '+', b, each.to, each.to_end);
    at = each.from_end;
  }
  add_lines(text, ' ', a, at, at + trail);
  return text;
}

}  // namespace

std::string unified_diff(Text name, Text before, Text after) {
  const TextLines a = split_lines(before), b = split_lines(after);
  const std::vector<Difference> all = differences(a, b);
  for (std::size_t context = kContextLines + 1; context-- > 0;) {
    std::string diff = fmt::format("--- {0}{1}\n+++ {0}{1}\n", name, contains(name, " ") ? "\t" : "");
    for (std::size_t first = 0, end = 1; end <= all.size(); ++end) {
      if (end < all.size() && all[end].from - all[end - 1].from_end <= 2 * context) continue;
      diff += hunk(a, b, std::span(all).subspan(first, end - first), context);
      first = end;
    }
    if (is_utf8(diff)) return diff;
  }
  return {};
}

int line_before(Text before, Text after, int line) {
  const auto at = static_cast<std::size_t>(line - 1);
  std::size_t old = at;
  for (const Difference& each : differences(split_lines(before), split_lines(after))) {
    if (each.to <= at) old = at < each.to_end ? each.from : each.from_end + (at - each.to_end);
  }
  return static_cast<int>(old) + 1;
}

}  // namespace tileprobe::repair
