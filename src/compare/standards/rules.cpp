#include "compare/standards/rules.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace tileprobe::standards {
namespace {

using Criteria = std::vector<Criterion>;

Criterion advice(Criterion figure) {
  figure.advisory = true;
  return figure;
}

Acceptance all_of(Criteria criteria) {
  const bool passed = std::ranges::all_of(criteria, [](const Criterion& each) { return each.met || each.advisory; });
  return {.passed = passed, .rule = "every criterion must be met", .criteria = std::move(criteria)};
}

Criterion share_within(const Errors& errors, double step, std::string_view relation, double limit) {
  return criterion(fmt::format("share with relative error < {:g}", step), errors.share_below(step), relation, limit);
}

Criterion cosine_rule(const Errors& errors) { return criterion("cosine", errors.cosine(), ">", 0.99); }
Criterion max_error_rule(const Errors& errors) { return criterion("max error", errors.max_abs, "<", 0.001); }
bool is_fp32(const Limits& limits) { return limits.type == "fp32"; }

Acceptance network(const Errors& errors, const Errors* /*peer*/) {
  return all_of({cosine_rule(errors), max_error_rule(errors), advice(share_within(errors, 1e-3, ">", 0.999)),
                 advice(share_within(errors, 5e-3, ">", 0.995))});
}

// Its second criterion is what it asks of an operator's inputs.
Acceptance first_bad_operator(const Errors& errors, const Errors* /*peer*/) {
  return all_of({share_within(errors, 1e-3, ">=", 0.6), advice(share_within(errors, 1e-3, ">", 0.9))});
}

Acceptance double_thousandth(const Errors& errors, const Errors* /*peer*/) {
  return all_of({share_within(errors, 1e-3, ">=", 0.999)});
}

Acceptance api_check(const Errors& errors, const Errors* /*peer*/) {
  const Criterion loose = share_within(errors, 1e-2, ">", 0.99), middle = share_within(errors, 1e-3, ">", 0.999),
                  tight = share_within(errors, 1e-4, ">", 0.9999);
  const bool wide = is_fp32(errors.limits);
  Criteria criteria = {cosine_rule(errors), max_error_rule(errors), wide ? middle : loose};
  if (!criteria[1].met) criteria.push_back(advice(wide ? tight : middle));
  return {.passed = criteria[0].met && (criteria[1].met || criteria[2].met),
          .rule = "the cosine must be met, and either the max error or the share",
          .criteria = criteria};
}

Acceptance mere_mare(const Errors& errors, const Errors* /*peer*/) {
  return all_of({criterion("MERE", errors.mean(errors.guarded_sum), "<", errors.limits.threshold),
                 criterion("MARE", errors.guarded_max, "<", 10 * errors.limits.threshold)});
}

Acceptance mixed_tolerance(const Errors& errors, const Errors* /*peer*/) {
  const std::string beyond =
      fmt::format("errors over {:g}{}", errors.limits.cap, errors.limits.precision == 0 ? "" : " and over 32 ULP");
  return all_of({criterion("share within tolerance", errors.share(errors.tolerated), ">=", 0.99),
                 criterion(beyond, errors.over_cap, "<=", 0)});
}

Acceptance ulp(const Errors& errors, const Errors* peer) {
  const bool wide = is_fp32(errors.limits);
  const auto share = [&](const Errors& side) { return side.mean(wide ? side.over_32_ulp : side.over_1_ulp); };
  const std::string name = fmt::format("share off by over {} ULP", wide ? 32 : 1);
  Criteria criteria = {criterion(name, share(errors), "<", wide ? 0.05 : 0.001)};
  if (wide) criteria.push_back(criterion("mean error in ULP", errors.mean(errors.ulp_sum), "<", 64));
  if (peer != nullptr) criteria.push_back(criterion(name + ", against the peer's", share(errors), "<", share(*peer)));
  return {.passed = std::ranges::any_of(criteria, &Criterion::met),
          .rule = "one criterion must be met",
          .criteria = criteria};
}

template <int kLevel>
Acceptance three_way(const Errors& errors, const Errors* peer) {
  constexpr double kLargest[] = {10, 5, 2}, kUsual[] = {2, 1.5, 1.2};
  const auto ratio = [&](const char* name, double limit, auto figure) {
    return criterion(fmt::format("{} over the peer's", name),
                     figure(errors) / std::max(figure(*peer), errors.limits.small), "<=", limit);
  };
  return all_of(
      {ratio("max relative error", kLargest[kLevel], [](const Errors& side) { return side.relative_max; }),
       ratio("mean relative error", kUsual[kLevel], [](const Errors& side) { return side.mean(side.relative_sum); }),
       ratio("RMSE", kUsual[kLevel], [](const Errors& side) { return std::sqrt(side.mean(side.squares)); })});
}

Acceptance small_values(const Errors& errors, const Errors* peer) {
  return all_of(
      {criterion(fmt::format("errors over {:g} among goldens under {:g}", errors.limits.slack, errors.limits.small),
                 errors.small_wrong, "<=", 2 * std::max(1.0, peer->small_wrong))});
}

Tolerance thousandth(const Limits& /*limits*/) { return {.rtol = 1e-3}; }
Tolerance mixed(const Limits& limits) { return {.rtol = limits.rtol, .atol = limits.atol}; }

constexpr Rule kRules[] = {
    {"network", nullptr, Peer::unused, network, [](const Limits&) { return Tolerance{.atol = 1e-3}; }},
    {Standard::kFirstBadOperator, nullptr, Peer::unused, first_bad_operator, thousandth},
    {"double-thousandth", nullptr, Peer::unused, double_thousandth, thousandth},
    {"api-check", &Limits::small, Peer::unused, api_check,
     [](const Limits& limits) { return Tolerance{.rtol = is_fp32(limits) ? 1e-3 : 1e-2}; }},
    {"mere-mare", &Limits::threshold, Peer::unused, mere_mare,
     [](const Limits& limits) { return Tolerance{limits.threshold, limits.threshold * kMereGuard}; }},
    {"mixed-tolerance", &Limits::rtol, Peer::unused, mixed_tolerance, mixed},
    {"ulp", &Limits::small, Peer::optional, ulp,
     [](const Limits& limits) { return Tolerance{.rtol = std::ldexp(is_fp32(limits) ? 32 : 1, -limits.precision)}; }},
    {"three-way-l0", &Limits::small, Peer::needed, three_way<0>, mixed},
    {"three-way-l1", &Limits::small, Peer::needed, three_way<1>, mixed},
    {"three-way-l2", &Limits::small, Peer::needed, three_way<2>, mixed},
    {"small-values", &Limits::small, Peer::needed, small_values,
     [](const Limits& limits) { return Tolerance{limits.rtol, limits.slack}; }},
};

}  // namespace

std::span<const Rule> all_rules() { return kRules; }

Criterion criterion(std::string name, double value, std::string_view relation, double limit) {
  const bool met = (relation[0] == '<' ? value < limit : value > limit) || (relation.ends_with('=') && value == limit);
  return {.name = std::move(name), .value = value, .relation = std::string(relation), .limit = limit, .met = met};
}

}  // namespace tileprobe::standards
