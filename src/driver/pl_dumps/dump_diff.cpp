#include "driver/pl_dumps/dump_diff.h"

#include <fmt/core.h>

#include <algorithm>

namespace tileprobe::driver {
namespace {

constexpr std::ptrdiff_t kRowsAround = 2;
constexpr std::ptrdiff_t kFewChanges = 6;
constexpr std::size_t kLargestTable = 1 << 25;

using DumpLines = std::vector<std::string_view>;

/// A line of each dump, counted from 0, or of one of them.
struct DiffRow {
  std::size_t before = 0, after = 0;
  bool has_before = false, has_after = false;
};

DumpLines lines_of(std::string_view text) {
  DumpLines lines;
  while (!text.empty()) {
    std::string_view& line = lines.emplace_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
  }
  return lines;
}

/// "acc" of `acc__tile_1: ... = ...`, or the first words of another statement.
std::string_view subject_of(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return line.substr(0, std::min(line.find_first_of(":=(,"), line.find("__")));
}

/// Lines that are the same count for more than lines of one name, and those for more than lines of one subject.
int likeness(std::string_view a, std::string_view b, bool has_one_subject) {
  if (!has_one_subject) return 0;
  return a == b ? 4 : a.substr(0, a.find(':')) == b.substr(0, b.find(':')) ? 2 : 1;
}

/// The pairing with the greatest likeness. Past a limit, what lies between the common start and end is not paired.
std::vector<DiffRow> paired(const DumpLines& a, const DumpLines& b) {
  const std::size_t lead = std::ranges::mismatch(a, b).in1 - a.begin();
  const std::size_t tail = std::mismatch(a.rbegin(), a.rend() - static_cast<std::ptrdiff_t>(lead), b.rbegin(),
                                         b.rend() - static_cast<std::ptrdiff_t>(lead))
                               .first -
                           a.rbegin();
  const std::size_t rows = a.size() - lead - tail, columns = b.size() - lead - tail;
  const bool is_small = rows * columns <= kLargestTable;
  DumpLines subjects(columns);
  for (std::size_t j = 0; j < columns; ++j) subjects[j] = subject_of(b[lead + j]);
  std::vector<std::vector<int>> best(is_small ? rows + 1 : 0, std::vector<int>(columns + 1));
  for (std::size_t i = is_small ? rows : 0; i-- > 0;) {
    const std::string_view subject = subject_of(a[lead + i]);
    for (std::size_t j = columns; j-- > 0;) {
      const int both = best[i + 1][j + 1] + likeness(a[lead + i], b[lead + j], subject == subjects[j]);
      best[i][j] = std::max({both, best[i + 1][j], best[i][j + 1]});
    }
  }
  std::vector<DiffRow> pairs;
  for (std::size_t at = 0; at < lead; ++at) pairs.push_back({at, at, true, true});
  for (std::size_t i = 0, j = 0; i < rows || j < columns;) {
    const bool drops = i < rows && (j == columns || !is_small || best[i][j] == best[i + 1][j]);
    const bool adds = !drops && (i == rows || best[i][j] == best[i][j + 1]);
    pairs.push_back({lead + i, lead + j, !adds, !drops});
    i += adds ? 0 : 1;
    j += drops ? 0 : 1;
  }
  for (std::size_t left = tail; left > 0; --left) pairs.push_back({a.size() - left, b.size() - left, true, true});
  return pairs;
}

bool is_change(const DiffRow& row, const DumpLines& a, const DumpLines& b) {
  return !row.has_before || !row.has_after || a[row.before] != b[row.after];
}

std::string hunk_of(std::span<const DiffRow> rows, const DumpLines& a, const DumpLines& b) {
  const auto olds = std::ranges::count_if(rows, &DiffRow::has_before);
  const auto news = std::ranges::count_if(rows, &DiffRow::has_after);
  std::string text = fmt::format("@@ -{},{} +{},{} @@\n", rows.front().before + (olds > 0 ? 1 : 0), olds,
                                 rows.front().after + (news > 0 ? 1 : 0), news);
  for (const DiffRow& row : rows) {
    const bool differs = is_change(row, a, b);
    if (row.has_before) text += fmt::format("{}{}\n", differs ? '-' : ' ', a[row.before]);
    if (row.has_after && differs) text += fmt::format("+{}\n", b[row.after]);
  }
  return text;
}

}  // namespace

std::string diff_around(const Dump& before, const Dump& after, std::span<const Location> focus) {
  const DumpLines a = lines_of(before.text), b = lines_of(after.text);
  const std::vector<DiffRow> rows = paired(a, b);
  const bool shows_all =
      std::ranges::count_if(rows, [&](const DiffRow& row) { return is_change(row, a, b); }) <= kFewChanges;
  std::vector<bool> is_shown(rows.size());
  for (std::ptrdiff_t at = 0; at < std::ssize(rows); ++at) {
    const DiffRow& row = rows[at];
    const auto is_here = [&](const Location& place) {
      return (row.has_after && place == Location{after.path, static_cast<int>(row.after) + 1}) ||
             (row.has_before && place == Location{before.path, static_cast<int>(row.before) + 1});
    };
    const bool is_main = !focus.empty() && is_here(focus.front());
    if (!std::ranges::any_of(focus, is_here) && !(shows_all && is_change(row, a, b))) continue;
    const std::ptrdiff_t reach = is_main ? kRowsAround : 0;
    std::fill(is_shown.begin() + std::max<std::ptrdiff_t>(at - reach, 0),
              is_shown.begin() + std::min(at + reach + 1, std::ssize(rows)), true);
  }
  std::string hunks;
  for (std::size_t first = 0, end = 0; first < rows.size(); first = end + 1) {
    for (end = first; end < rows.size() && is_shown[end];) ++end;
    if (end > first) hunks += hunk_of(std::span(rows).subspan(first, end - first), a, b);
  }
  return hunks.empty() ? "" : fmt::format("--- {}.py\n+++ {}.py\n{}", before.stem, after.stem, hunks);
}

}  // namespace tileprobe::driver
