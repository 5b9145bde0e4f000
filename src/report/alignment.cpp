#include "report/alignment.h"

#include <fmt/core.h>

#include <set>

#include "report/printable.h"

namespace tileprobe {
namespace {

std::set<std::int64_t> rows_worth_showing(const Aligned& network) {
  constexpr std::int64_t kSamples = 8, kAround = 2, kAllUpTo = 24;
  const std::int64_t count = std::ssize(network.operators);
  std::set<std::int64_t> shown;
  for (std::int64_t i = 0; i < count; i += count <= kAllUpTo ? 1 : count / kSamples) shown.insert(i);
  shown.insert(count - 1);
  for (const auto& place : {network.first_wrong, network.first_unmet, network.first_nan, network.first_infinity}) {
    for (std::int64_t step = -kAround; place && *place >= 0 && *place < count && step <= kAround; ++step)
      shown.insert(*place + step);
  }
  std::erase_if(shown, [&](std::int64_t i) { return i < 0 || i >= count; });
  return shown;
}

}  // namespace

void add_alignment(Page& page, const Aligned& network) {
  page.heading("operators", Ink::blue, "relative errors in the order of the run; the JSON report lists all");
  page.line(page.paint(Ink::faint, fmt::format("  {:>6}  {:>8}  {:>8}  {:<11}  name", "", "inputs", "outputs", "")));
  const auto figure = [](const std::optional<double>& error) { return error ? fmt::format("{:.2g}", *error) : "-"; };
  const std::string* part = nullptr;
  for (const std::int64_t i : rows_worth_showing(network)) {
    const Aligned::Row& row = network.operators[i];
    if (!row.part.empty() && (part == nullptr || *part != row.part)) page.line("  " + printable(row.part));
    part = &row.part;
    std::string names = row.actual.empty() ? row.golden + " (golden)" : row.actual;
    if (!row.actual.empty() && !row.golden.empty() && row.golden != row.actual) names += " = " + row.golden;
    const Ink ink = row.result.starts_with("wrong") ? Ink::red : row.result == "suspect" ? Ink::yellow : Ink::plain;
    page.line(page.paint(ink, fmt::format("  {:>6}  {:>8}  {:>8}  {:<11}  {}", i, figure(row.input_error),
                                          figure(row.output_error), printable(row.result), printable(names))));
  }
}

}  // namespace tileprobe
