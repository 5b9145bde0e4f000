#include "compare/standards/standard.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "compare/sampling.h"
#include "compare/standards/rules.h"
#include "compare/stream.h"

namespace tileprobe {
namespace standards {
namespace {

std::string spelt_plainly(std::string_view text) {
  std::string plain(text);
  for (char& letter : plain) {
    const auto code = static_cast<unsigned char>(letter);
    letter = std::isalnum(code) != 0 ? static_cast<char>(std::tolower(code)) : '-';
  }
  return plain;
}

/// Integers are held to equality, so they need no limits.
Limits limits_for(const Rule& rule, const std::string& chosen, DType dtype) {
  const std::string_view type = chosen.empty() ? name(dtype) : chosen;
  const Limits* limits = limits_of(type);
  if (is_float(dtype) && rule.needs != nullptr && (limits == nullptr || limits->*rule.needs == 0))
    refuse("the standard {0} states no limits for {1}: name a type that it has, as in {0}:fp32", rule.name, type);
  return limits != nullptr ? *limits : Limits{};
}

void expect_shape(const Tensor& side, const char* which, const Tensor& golden) {
  if (side.shape != golden.shape)
    refuse("the shapes differ: the {} is {} and the golden is {}", which, to_string(side.shape),
           to_string(golden.shape));
}

const Pattern* telling_pattern(const Comparison& comparison) {
  const auto found = std::ranges::find_if(comparison.patterns, [](const Pattern& pattern) {
    return pattern.kind != PatternKind::rounding && pattern.kind != PatternKind::scattered;
  });
  return found == comparison.patterns.end() ? nullptr : &*found;
}

/// Tolerances that rounding stays within: one for errors that stand out from the others, and one for a small bias.
std::array<Tolerance, 2> beyond_rounding(const Tensor& actual, const Tensor& golden) {
  std::vector<double> errors, sizes;
  for (const std::int64_t flat : spread_over(0, golden.count(), 1024)) {
    const double error = std::abs(peek(actual, flat) - peek(golden, flat));
    if (std::isfinite(error)) errors.push_back(error), sizes.push_back(std::abs(peek(golden, flat)));
  }
  const double rtol = default_tolerance(actual.dtype, golden.dtype).rtol, least = rtol * quantile(sizes, 0.75);
  return {{{rtol, std::max(least, 32 * quantile(errors, 0.75))}, {rtol, least}}};
}

}  // namespace
}  // namespace standards

Standard::Standard(std::string_view text) {
  using namespace standards;
  const std::size_t colon = std::min(text.find(':'), text.size());
  const std::string wanted = spelt_plainly(text.substr(0, colon));
  row_ = std::ranges::find(all_rules(), wanted, &Rule::name) - all_rules().begin();
  if (row_ == all_rules().size()) {
    std::string known;
    for (const Rule& rule : all_rules()) known.append(known.empty() ? "" : ", ").append(rule.name);
    refuse("there is no standard named '{}': they are {}", wanted, known);
  }
  if (colon == text.size()) return;
  const auto dtype = parse_dtype(text.substr(colon + 1));
  type_ = dtype ? std::string(tileprobe::name(*dtype)) : spelt_plainly(text.substr(colon + 1));
  const Limits* limits = limits_of(type_);
  const auto needs = all_rules()[row_].needs;
  if (limits == nullptr || needs == nullptr || limits->*needs == 0)
    refuse("the standard {} states no limits of its own for '{}'", name(), type_);
}

std::string_view Standard::name() const { return standards::all_rules()[row_].name; }

void Standard::check_peer(bool is_given) const {
  const standards::Peer peer = standards::all_rules()[row_].peer;
  if (is_given && peer == standards::Peer::unused) refuse("the standard {} has no use for a peer", name());
  if (!is_given && peer == standards::Peer::needed)
    refuse("the standard {} needs a peer: another device's result, in the actual's type (--peer)", name());
}

Acceptance Standard::judge(const Tensor& actual, const Tensor& golden, const Tensor* peer) const {
  using namespace standards;
  check_peer(peer != nullptr);
  expect_shape(actual, "actual", golden);
  if (peer != nullptr) expect_shape(*peer, "peer", golden);
  const Rule& rule = all_rules()[row_];
  const DType dtype = coarser(actual.dtype, golden.dtype);
  if (!is_float(dtype)) {
    const Criterion equal =
        criterion("elements that differ", static_cast<double>(compare(actual, golden, {}).mismatches), "<=", 0);
    return {
        .standard = std::string(name()), .passed = equal.met, .rule = "integers must be equal", .criteria = {equal}};
  }
  const Limits limits = limits_for(rule, type_, dtype);
  const Errors errors = errors_of(actual, golden, limits);
  const Errors peers = peer != nullptr ? errors_of(*peer, golden, limits) : Errors{};
  Acceptance acceptance = rule.judge(errors, peer != nullptr ? &peers : nullptr);
  acceptance.standard = name();
  if (errors.unlike > 0) {
    acceptance.passed = false;
    acceptance.rule = "a NaN or an infinity that the other side lacks fails every standard";
    acceptance.criteria.push_back(criterion("unmatched NaNs and infinities", errors.unlike, "<=", 0));
  }
  return acceptance;
}

Accepted Standard::examine(const Tensor& actual, const Tensor& golden, const Tensor* peer) const {
  using namespace standards;
  const Rule& rule = all_rules()[row_];
  const DType dtype = coarser(actual.dtype, golden.dtype);
  Acceptance acceptance = judge(actual, golden, peer);
  const Tolerance tolerance = is_float(dtype) ? rule.tolerance(limits_for(rule, type_, dtype)) : Tolerance{};
  Accepted result{compare(actual, golden, tolerance), std::move(acceptance)};
  if (!result.acceptance.passed || result.comparison.max_abs == 0) return result;

  // Under the standard's own tolerance, rounding near zero would look like a pattern of the golden's small values.
  bool only_a_scale = false;
  for (const Tolerance& wider : beyond_rounding(actual, golden)) {
    Comparison comparison = compare(actual, golden, wider);
    const Pattern* pattern = telling_pattern(comparison);
    if (pattern != nullptr && (!only_a_scale || pattern->kind == PatternKind::scaled)) {
      result.acceptance.hidden = fmt::format("{}, and the pattern is {}: {}", headline(comparison),
                                             tileprobe::name(pattern->kind), pattern->description);
      result.comparison = std::move(comparison);
      break;
    }
    only_a_scale = true;
  }
  return result;
}

}  // namespace tileprobe
