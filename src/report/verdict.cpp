#include "report/verdict.h"

#include <algorithm>
#include <array>

namespace tileprobe {
namespace {

struct Row {
  Verdict verdict;
  std::string_view name;
  int exit_status;
};

constexpr auto kVerdicts = std::to_array<Row>({
    {Verdict::pass, "pass", 0},
    {Verdict::acceptable, "acceptable", 0},
    {Verdict::bug, "bug", 1},
    {Verdict::inconclusive, "inconclusive", 3},
});

const Row& row_of(Verdict verdict) { return *std::ranges::find(kVerdicts, verdict, &Row::verdict); }

}  // namespace

std::string_view name(Verdict verdict) { return row_of(verdict).name; }

std::optional<Verdict> parse_verdict(std::string_view text) {
  const auto* found = std::ranges::find(kVerdicts, text, &Row::name);
  if (found == kVerdicts.end()) return std::nullopt;
  return found->verdict;
}

int exit_status(Verdict verdict) { return row_of(verdict).exit_status; }

}  // namespace tileprobe
