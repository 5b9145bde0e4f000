#include "tiling/blame.h"

#include <fmt/core.h>

#include <algorithm>

#include "cause/root_cause.h"
#include "diagnose/retrial/retrial.h"
#include "diagnose/verdict.h"
#include "tiling/fairness.h"
#include "tiling/search.h"

namespace tileprobe::tiling {
namespace {

constexpr std::size_t kMostHandovers = 2;

/// The number that the host's statement gives, as it was and as it must be.
struct Number {
  std::string name;
  std::int64_t was = 0;
  std::int64_t wanted = 0;
};

std::string name_of(const Expr& root) {
  const Statement& statement = *root.statement;
  if (root.parent == nullptr && !statement.target.text.empty()) return std::string(statement.target.text);
  const bool is_sole_argument =
      root.parent != nullptr && root.parent->is(Form::call) && root.parent->arguments().size() == 1;
  return std::string(root.is(Form::number) && is_sole_argument ? root.parent->text : root.text);
}

std::optional<Number> number_of(const Cure& cure) {
  if (cure.slip.dial < 0) return std::nullopt;
  const int root = cure.panel.root_of(cure.slip.dial);
  const auto values = first_difference(cure.failing.readings[root], cure.mended.readings[root]);
  if (!values) return std::nullopt;
  return Number{name_of(cure.panel[root]), values->first, values->second};
}

template <typename Member>
std::optional<std::pair<Member, Member>> launches_differ(const Cure& cure, Member LaunchPrint::* member) {
  const auto [old, now] = std::ranges::mismatch(cure.failing.launches, cure.mended.launches, {}, member, member);
  if (old == cure.failing.launches.end() || now == cure.mended.launches.end()) return std::nullopt;
  return std::pair((*old).*member, (*now).*member);
}

std::string message_of(const Cure& cure) {
  const std::optional<Number> number = number_of(cure);
  const auto blocks = launches_differ(cure, &LaunchPrint::blocks);
  if (const auto keys = launches_differ(cure, &LaunchPrint::key))
    return fmt::format("the host sets the tiling key {}, and the kernel needs {}", keys->first, keys->second);
  if (cure.slip.kind == Slip::Kind::layout)
    return "the host lays out the tiling data otherwise than the kernel reads it";
  if (cure.slip.kind == Slip::Kind::overflow) return "the host's tiling overflows its integer type";
  if (cure.slip.kind == Slip::Kind::order) return "the host hands the kernel two numbers the wrong way round";
  if (!number) return "the host computes a tiling that does not suit the kernel";
  if (cure.slip.kind == Slip::Kind::limit)
    return fmt::format("the host's tiling does not fit the kernel's buffers: `{}` is {}", number->name, number->was);
  if (blocks && blocks->first == number->was && blocks->second == number->wanted)
    return fmt::format("the host launches {} blocks, and the kernel needs {}", blocks->first, blocks->second);
  return fmt::format("the host's tiling has {} for `{}`, and the kernel needs {}", number->was, number->name,
                     number->wanted);
}

Cause cause_of(const Report& report, const Cure& cure) {
  const Slip& slip = cure.slip;
  if (slip.kind == Slip::Kind::overflow) return Cause::integer_overflow;
  if (slip.kind == Slip::Kind::layout || slip.kind == Slip::Kind::key || slip.kind == Slip::Kind::order)
    return Cause::argument_mismatch;
  if (report.findings.empty())
    return cure.mended.yield() > cure.failing.yield() ? Cause::unwritten_output : Cause::wrong_length;
  const Finding& seen = report.findings.front();
  const bool says_how =
      may_be_consequence(seen) || seen.cause == Cause::buffer_capacity || seen.cause == Cause::api_misuse;
  return says_how ? seen.cause : Cause::wrong_length;
}

void relate(Finding& finding, const Location& line, std::string role) {
  if (finding.location != line && std::ranges::count(finding.related, line, &Related::location) == 0)
    finding.related.push_back({line, std::move(role)});
}

/// The dials of one side that the cure changes, in the order of their first evaluation.
std::vector<int> changed_dials(const Cure& cure, Side side) {
  std::vector<int> changed;
  for (int dial = 0; dial < cure.panel.size(); ++dial) {
    const Reading &old = cure.failing.readings[dial], &now = cure.mended.readings[dial];
    const bool is_there = old.in_kernel == (side == Side::kernel) && !cure.panel.is_constant(dial);
    if (is_there && old.bits != 1 && first_difference(old, now)) changed.push_back(dial);
  }
  std::ranges::sort(changed, {}, [&](int dial) { return cure.failing.readings[dial].order; });
  return changed;
}

/// The way of the wrong number, from the host's line into the kernel.
void add_way(Finding& finding, const Cure& cure) {
  const auto say = [&](int dial, Text verb) {
    const auto [was, wanted] =
        first_difference(cure.failing.readings[dial], cure.mended.readings[dial]).value_or(std::pair(0, 0));
    relate(finding, cure.panel.location(dial),
           fmt::format("{} {} for `{}`, in place of {}", verb, was, name_of(cure.panel[dial]), wanted));
  };
  const auto keys = launches_differ(cure, &LaunchPrint::key);
  for (const Expr* test : key_tests(cure.panel.program())) {
    if (keys && cure.panel.constant_value(*test) == static_cast<std::int64_t>(keys->second))
      return relate(finding, location_of(*test->statement, test->text), "is the kernel's branch for this data");
  }
  const std::size_t before = finding.related.size();
  for (const int dial : changed_dials(cure, Side::host)) {
    const bool is_early = cure.failing.readings[dial].launches_before < std::ssize(cure.failing.launches);
    if (is_early && cure.panel.root_of(dial) == dial && finding.related.size() < before + kMostHandovers)
      say(dial, "then has");
  }
  // A copy into a member tells less than the arithmetic that uses it.
  const std::vector<int> in_kernel = changed_dials(cure, Side::kernel);
  const auto use = std::ranges::find_if(in_kernel, [&](int dial) {
    const Expr& expr = cure.panel[dial];
    return is_variable(expr) && expr.parent != nullptr && expr.parent->is(Form::binary);
  });
  if (!in_kernel.empty()) say(use != in_kernel.end() ? *use : in_kernel.front(), "is where the kernel gets");
}

std::string advice_for(const Slip& slip) {
  if (slip.kind == Slip::Kind::layout)
    return "declare the tiling data once, for both sides, or give it the kernel's layout";
  if (slip.kind == Slip::Kind::order) return "exchange the two";
  const repair::Change& change = slip.changes.front();
  const std::string edit = fmt::format("write `{}` in place of `{}`", change.text, change.where);
  return slip.kind == Slip::Kind::limit ? "count every buffer that the kernel allocates; for this test, " + edit : edit;
}

}  // namespace

Report with_host_at_fault(Report report, const Cure& cure, const std::string& patch) {
  const std::optional<Number> number = number_of(cure);
  Finding finding{.cause = cause_of(report, cure),
                  .message = message_of(cure),
                  .location = cure.slip.location,
                  .label = cure.slip.label,
                  .related = cure.slip.related,
                  .fix = advice_for(cure.slip),
                  .confirmed = true,
                  .experiment = fmt::format(
                      "with {} here and the same kernel, the test passes and the checks find no fault",
                      number && cure.slip.kind != Slip::Kind::order ? std::to_string(number->wanted) : "that changed"),
                  .evidence = {{"side", "host"}},
                  .patch = patch};
  if (number) {
    finding.evidence.emplace_back("value", number->was);
    finding.evidence.emplace_back("passes_with", number->wanted);
  }
  if (!report.findings.empty()) {
    const Finding& first = report.findings.front();
    finding.seen = first.seen.empty() ? first.message : fmt::format("{}; {}", first.message, first.seen);
  } else if (!report.comparisons.empty()) {
    finding.seen = headline(report.comparisons.front().comparison);
  }
  add_way(finding, cure);
  for (const Finding& consequence : report.findings) {
    if (consequence.confirmed) add_consequence(finding, consequence);
  }
  report.findings = {std::move(finding)};
  std::erase_if(report.notes, cause::is_guess);
  for (ComparisonResult& result : report.comparisons) result.suspects.clear();
  consolidate(report);
  judge(report, {.passed = false}, nullptr);
  return report;
}

Report with_host_in_doubt(Report report, const Cure& cure) {
  const std::optional<Number> number = number_of(cure);
  const std::string role =
      number ? fmt::format("may be at fault instead: the test also passes with {} for `{}`, in place of {}",
                           number->wanted, number->name, number->was)
             : "may be at fault instead: the test also passes if this changes";
  if (!report.findings.empty()) {
    relate(report.findings.front(), cure.slip.location, role);
  } else {
    report.notes.insert(report.notes.begin(), {.cause = Cause::argument_mismatch,
                                               .message = "the host and the kernel disagree about the tiling",
                                               .location = cure.slip.location,
                                               .label = role});
  }
  return report;
}

bool blames_host(const Report& report) {
  return !report.findings.empty() && cause::has_evidence(report.findings.front(), "side", "host");
}

}  // namespace tileprobe::tiling
