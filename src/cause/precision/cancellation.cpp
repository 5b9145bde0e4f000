#include "cause/precision/cancellation.h"

#include <cmath>
#include <map>

namespace tileprobe::cause::precision {
namespace {

// Four bits.
constexpr double kLeastGrowth = 16;
constexpr double kLeastCarriedShare = 0.4;

bool adds(const flow::Recipe& recipe) {
  return recipe.kind == flow::Kind::map && is_float(recipe.dtype) &&
         (recipe.op == Op::add || recipe.op == Op::sub || recipe.op == Op::mul_add);
}

/// Gathers the results of additions, by line.
class Additions {
 public:
  explicit Additions(const Sample& sample) : sample_(sample) {}

  void add(const flow::Event& event, const Ranges& results) {
    if (!adds(event.recipe)) return;
    const std::vector<Numbers> operands = sample_.operands_of(event);
    const Numbers totals = sample_.results_of(event);
    auto& all = by_step_[{sample_.stage.step(event).line, event.recipe.op}];
    for (const Range range : results) {
      for (std::int64_t i = range.begin; i < range.end; ++i) {
        const double left = operands[0][i] * (event.recipe.op == Op::mul_add ? operands[1][i] : 1);
        const double growth = std::abs(left / totals[i]);
        if (!std::isnan(growth)) all.push_back({&event, left, operands.back()[i], growth});
      }
    }
  }

  /// The median result of each step that cancels, in the order of the tape.
  std::vector<Cancellation> cancelling() {
    std::vector<Cancellation> found;
    for (auto& [step, all] : by_step_) {
      if (all.empty()) continue;
      const flow::Event* first = all.front().event;
      const auto median = all.begin() + std::ssize(all) / 2;
      std::ranges::nth_element(all, median, {}, &Cancellation::growth);
      if (median->growth >= kLeastGrowth) found.push_back({first, median->left, median->right, median->growth});
    }
    std::ranges::sort(found, {}, [](const Cancellation& each) { return each.event->first; });
    return found;
  }

 private:
  const Sample& sample_;
  std::map<std::pair<Site, Op>, std::vector<Cancellation>> by_step_;
};

std::vector<Cancellation> typical_cancellations(const Sample& sample, Part part) {
  Additions additions(sample);
  sample.visit_behind_typical(part, std::bind_front(&Additions::add, &additions));
  return additions.cancelling();
}

}  // namespace

std::optional<Cancellation> cancellation_in(const Sample& sample, const Search& search) {
  Additions additions(sample);
  sample.visit_behind_wrong(search.remedy().part, std::bind_front(&Additions::add, &additions));
  for (const Cancellation& candidate : additions.cancelling()) {
    const Step& own = sample.stage.step(*candidate.event);
    const double carried = search.share_of([&](const Step& step, flow::Recipe& recipe) {
      if (step.part == own.part && step.line == own.line && adds(recipe) && recipe.op == candidate.event->recipe.op)
        recipe.is_frozen = true;
    });
    if (carried >= kLeastCarriedShare) return candidate;
  }
  return std::nullopt;
}

bool is_needless(const Gauge& gauge, const Cancellation& cancellation) {
  const Stage& stage = gauge.sample.stage;
  const std::vector<Cancellation> own = typical_cancellations(gauge.sample, Part::kernel);
  const auto typical = std::ranges::find(own, stage.step(*cancellation.event).line,
                                         [&](const Cancellation& each) { return stage.step(*each.event).line; });
  return gauge.has_reference && typical != own.end() &&
         std::ranges::none_of(typical_cancellations(gauge.sample, Part::reference),
                              [&](const Cancellation& other) { return other.growth * kMultiple > typical->growth; });
}

}  // namespace tileprobe::cause::precision
