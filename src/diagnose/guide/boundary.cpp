#include "diagnose/guide/boundary.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace tileprobe::guide {
namespace {

using Values = std::vector<std::string>;

// Blocks of 32 bytes and the usual tiles come first, since several steps may fit the same few sizes.
constexpr auto kAlignments = std::to_array<std::int64_t>({32, 64, 16, 128, 8, 256, 512, 1024, 2048, 4096, 4, 2});
constexpr std::size_t kMostValuesShown = 6;
constexpr std::size_t kMostRules = 2;

/// The values of one trait, by how the test did with them.
struct Split {
  Values failing;
  Values passing;
};

struct Rule {
  std::string clause;  ///< "N is not a multiple of 32"
  std::vector<Cause> favours;
};

std::optional<std::int64_t> whole_number(const std::string& text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// In order; empty unless all are whole numbers.
std::vector<std::int64_t> whole_numbers(const Values& values) {
  std::vector<std::int64_t> numbers;
  for (const std::string& value : values) {
    const auto number = whole_number(value);
    if (!number) return {};
    numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

void add_value(Values& values, const std::string& value) {
  if (std::ranges::count(values, value) == 0) values.push_back(value);
}

std::string listed(Values values, std::string_view conjunction = "and") {
  std::ranges::stable_sort(values, {}, whole_number);
  if (values.size() > kMostValuesShown) {
    values[kMostValuesShown - 1] = fmt::format("{} more", values.size() - kMostValuesShown + 1);
    values.resize(kMostValuesShown);
  }
  std::string text;
  for (std::size_t i = 0; i < values.size(); ++i)
    text += (i == 0 ? "" : i + 1 < values.size() ? ", " : fmt::format(" {} ", conjunction)) + values[i];
  return text;
}

bool is_half_type(const std::string& value) { return value.ends_with("16") || value.ends_with("half"); }

std::optional<Rule> rule_of_sizes(const std::string& name, const std::vector<std::int64_t>& failing,
                                  const std::vector<std::int64_t>& passing) {
  using enum Cause;
  const bool is_threshold = passing.back() < failing.front();
  const auto step = std::ranges::find_if(kAlignments, [&](std::int64_t alignment) {
    const auto is_aligned = [&](std::int64_t size) { return size % alignment == 0; };
    return std::ranges::all_of(passing, is_aligned) && std::ranges::none_of(failing, is_aligned);
  });
  const Rule large{fmt::format("{} is over {}", name, passing.back()), {wrong_offset, low_precision, integer_overflow}};
  if (step != kAlignments.end()) {
    Rule ragged{fmt::format("{} is not a multiple of {}", name, *step),
                {wrong_length, misaligned, padding, unwritten_output}};
    if (is_threshold) ragged.clause += fmt::format(", or where it is over {}: these sizes fit both", passing.back());
    return ragged;
  }
  if (is_threshold) return large;
  if (failing.back() < passing.front())
    return Rule{fmt::format("{} is under {}", name, passing.front()), {wrong_length, padding}};
  return std::nullopt;
}

/// What all failing values have and no passing one.
std::optional<Rule> rule_of(const std::string& name, const Split& split) {
  if (split.failing.empty() || split.passing.empty() ||
      std::ranges::find_first_of(split.failing, split.passing) != split.failing.end())
    return std::nullopt;
  const auto failing = whole_numbers(split.failing);
  const auto passing = whole_numbers(split.passing);
  if (!failing.empty() && !passing.empty()) return rule_of_sizes(name, failing, passing);
  Rule rule{fmt::format("{} is {}", name, listed(split.failing, "or"))};
  if (std::ranges::all_of(split.failing, is_half_type))
    rule.favours = {Cause::low_precision, Cause::overflow, Cause::round_mode};
  return rule;
}

std::string in_words(const std::string& name, const Split& split) {
  if (split.passing.empty()) return fmt::format("It fails with {} = {}.", name, listed(split.failing));
  if (split.failing.empty()) return fmt::format("It passes with {} = {}.", name, listed(split.passing));
  return fmt::format("It fails with {} = {}, and passes with {}.", name, listed(split.failing), listed(split.passing));
}

std::vector<std::pair<std::string, Split>> splits_of(const std::vector<Case>& cases) {
  std::vector<std::pair<std::string, Split>> splits;
  for (const Case& each : cases) {
    for (const auto& [name, value] : each.traits) {
      auto found = std::ranges::find(splits, name, &std::pair<std::string, Split>::first);
      if (found == splits.end()) found = splits.insert(found, {name, {}});
      add_value(each.failed ? found->second.failing : found->second.passing, value);
    }
  }
  return splits;
}

/// For failures that take two traits, such as a long row in fp16: one value that all have, and a rule within it.
std::optional<Rule> joint_rule(const std::vector<Case>& cases) {
  for (const auto& [name, split] : splits_of(cases)) {
    if (split.failing.size() != 1) continue;
    const std::pair shared(name, split.failing.front());
    std::vector<Case> within = cases;
    std::erase_if(within, [&](const Case& each) { return std::ranges::count(each.traits, shared) == 0; });
    for (const auto& [other, inner] : splits_of(within)) {
      if (auto rule = rule_of(other, inner))
        return Rule{fmt::format("{} is {} and {}", name, shared.second, rule->clause), rule->favours};
    }
  }
  return std::nullopt;
}

}  // namespace

Reading read_sizes(const Report& first, const std::string& name, const std::string& original,
                   const std::vector<Varied>& runs) {
  Split split;
  Values otherwise;
  for (const auto& [value, outcome] : runs)
    add_value(outcome == Likeness::same     ? split.failing
              : outcome == Likeness::passes ? split.passing
                                            : otherwise,
              value);
  Reading reading{.step = Step::sizes, .change = fmt::format("other values of {}", name)};
  if (first.verdict == Verdict::pass) {
    split.failing = std::exchange(otherwise, {});
    if (!split.failing.empty()) reading.warning = fmt::format("It fails with {} = {}.", name, listed(split.failing));
  }
  if (split.failing.empty() && split.passing.empty()) {
    reading.result = Result::not_applicable;
    reading.conclusion = otherwise.empty()
                             ? fmt::format("There is no smaller value of {} to try.", name)
                             : fmt::format("With {} = {} the test fails in another way.", name, listed(otherwise));
    return reading;
  }
  reading.result = split.passing.empty() ? Result::fails : split.failing.empty() ? Result::passes : Result::mixed;
  if (!original.empty()) add_value(first.verdict == Verdict::pass ? split.passing : split.failing, original);
  const auto failing = whole_numbers(split.failing);
  const auto passing = whole_numbers(split.passing);
  const std::optional<Rule> rule = rule_of(name, split);
  if (!failing.empty() && !passing.empty() && passing.back() + 1 == failing.front()) {
    reading.conclusion = fmt::format("Failure begins at {} = {}. ", name, failing.front());
  } else if (rule) {
    reading.conclusion = fmt::format("It fails only where {}. ", rule->clause);
  }
  reading.conclusion += in_words(name, split);
  if (!otherwise.empty()) reading.conclusion += fmt::format(" With {} it fails in another way.", listed(otherwise));
  if (rule) reading.favours = rule->favours;
  return reading;
}

std::vector<Case> cases_in(const Report& report) {
  const auto failed = failed_comparisons(report);
  std::vector<Case> cases;
  if (failed.empty() || report.launches < 2) return cases;
  for (const ComparisonResult& result : report.comparisons) {
    const Comparison& comparison = result.comparison;
    if (result.location != failed.front()->location || comparison.name != failed.front()->comparison.name) continue;
    Case& added = cases.emplace_back(Case{.failed = comparison.mismatches > 0});
    added.traits.emplace_back("the type", name(comparison.actual_dtype));
    for (std::size_t axis = 0; axis < comparison.shape.size(); ++axis) {
      added.traits.emplace_back(axis + 1 == comparison.shape.size() ? "the last axis" : fmt::format("axis {}", axis),
                                std::to_string(comparison.shape[axis]));
    }
  }
  return cases;
}

std::optional<Reading> read_suite(const std::vector<Case>& cases) {
  const auto failures = std::ranges::count_if(cases, &Case::failed);
  if (cases.size() < 2 || failures == 0) return std::nullopt;
  if (failures == std::ssize(cases))
    return Reading{Step::suite, Result::fails, fmt::format("All {} cases fail.", failures)};
  Reading reading{Step::suite, Result::mixed,
                  fmt::format("{} of {} cases {}.", failures, cases.size(), failures == 1 ? "fails" : "fail")};
  std::size_t rules = 0;
  const auto add = [&](const Rule& rule) {
    reading.conclusion += fmt::format(" It {}fails only where {}.", rules++ == 0 ? "" : "also ", rule.clause);
    reading.favours.insert(reading.favours.end(), rule.favours.begin(), rule.favours.end());
  };
  for (const auto& [name, split] : splits_of(cases)) {
    const auto rule = rule_of(name, split);
    if (!rule || rules == kMostRules) continue;
    add(*rule);
    reading.conclusion += fmt::format(" It passes with {}.", listed(split.passing));
  }
  if (const auto rule = rules == 0 ? joint_rule(cases) : std::nullopt) add(*rule);
  return reading;
}

}  // namespace tileprobe::guide
