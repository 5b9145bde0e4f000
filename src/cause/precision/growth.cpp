#include "cause/precision/growth.h"

#include <cmath>
#include <map>

#include "cause/precision/words.h"
#include "flow/evaluation.h"
#include "numeric/same.h"

namespace tileprobe::cause {
namespace {

constexpr std::size_t kMostOpsOfGrowth = 500;

class RelativeNorm {
 public:
  void add(double value, double exact) {
    if (is_same_number(value, exact)) {
      if (std::isfinite(exact)) size_ = std::hypot(size_, exact);
    } else if (std::isfinite(value) && std::isfinite(exact)) {
      error_ = std::hypot(error_, value - exact);
      size_ = std::hypot(size_, exact);
    } else {
      error_ = HUGE_VAL;
    }
  }

  [[nodiscard]] double value() const { return error_ == 0 ? 0 : error_ / size_; }

 private:
  double error_ = 0;
  double size_ = 0;
};

}  // namespace

std::vector<OpError> error_growth(const Failure& failure) {
  using precision::Part;
  const precision::Stage& whole = precision::Stage::of(failure);
  const precision::Sample sample(whole, precision::spread_over(failure.wrong, precision::Sample::kMostWrong));
  const precision::Stage& stage = sample.stage;
  const flow::Evaluation exact(stage.tape, [&](const flow::Event& event, flow::Recipe& recipe) {
    if (stage.step(event).part == Part::kernel) flow::widen(recipe);
  });

  std::vector<OpError> ops;
  std::vector<RelativeNorm> norms;
  std::map<std::pair<Site, std::string>, std::size_t> places;
  sample.visit_behind_wrong(Part::kernel, [&](const flow::Event& event, const Ranges& results) {
    if (!precision::computes(event.recipe)) return;
    std::string call = precision::call_of(stage.tape, event);
    const std::size_t place = places.try_emplace({stage.step(event).line, call}, places.size()).first->second;
    if (place >= kMostOpsOfGrowth) return;
    if (place == ops.size()) {
      const std::vector<Location>& lines = stage.tape.sites.lines(event.place.site);
      ops.push_back({std::move(call), lines.empty() ? std::nullopt : std::optional(lines.front())});
      norms.emplace_back();
    }
    for (const Range range : results) {
      for (flow::Id id = event.first + range.begin; id < event.first + range.end; ++id)
        norms[place].add(stage.tape.value(id), exact.value(id));
    }
  });
  if (ops.empty()) return ops;
  for (std::size_t i = 0; i < ops.size(); ++i) ops[i].error = norms[i].value();

  RelativeNorm against_golden;
  for (std::size_t i = 0; i < sample.wrong; ++i) against_golden.add(stage.recorded.actual[i], stage.recorded.golden[i]);
  ops.push_back({"against the golden", failure.location, against_golden.value()});
  return ops;
}

}  // namespace tileprobe::cause
