#include "onboard/check/walk.h"

#include <cmath>

#include "cause/precision/stage.h"
#include "onboard/check/bounds.h"

namespace tileprobe::onboard {
namespace {

/// For a number that scalar code computed, in steps that the tape does not hold.
constexpr double kUnrecordedUlps = 16;

class Walk {
 public:
  Walk(const flow::Tape& tape, const Readings& readings, const Ranges& unknown)
      : tape_(tape),
        readings_(readings),
        unknown_(unknown),
        parts_(tape.events().size()),
        values_(tape.next_id(), NAN),
        bounds_(tape.next_id(), HUGE_VALF),
        outcomes_(readings.size()) {
    for (std::size_t i = 0; i < readings.size(); ++i) {
      const flow::Ids& ids = readings[i].ids;
      ids.visit({0, ids.size()}, [&](flow::Run run, std::int64_t position) {
        tape.split(run, [&](std::size_t event, flow::Run part, std::int64_t done) {
          parts_[event].push_back({i, part, position + done});
        });
      });
    }
  }

  std::vector<Outcome> run() && {
    for (std::size_t index = 0; index < parts_.size(); ++index) {
      compute(tape_.events()[index]);
      for (const bool inputs : {false, true}) {
        std::vector<Pin> pins;
        for (const Part& part : parts_[index]) {
          if (readings_[part.reading].is_input() == inputs) judge(part, pins);
        }
        for (const Pin& pin : pins) set(pin.id, pin.value, pin.bound);
      }
    }
    for (Outcome& outcome : outcomes_) outcome.wrong = as_set(std::move(outcome.wrong));
    return std::move(outcomes_);
  }

 private:
  struct Part {
    std::size_t reading;
    flow::Run ids;
    std::int64_t position;
  };
  struct Pin {
    flow::Id id;
    double value;
    double bound;
  };

  void set(flow::Id id, double value, double bound) {
    values_[id] = value;
    bounds_[id] = static_cast<float>(bound);
  }

  [[nodiscard]] Estimate at(const flow::Ids& ids) const {
    Estimate found{Numbers(ids.size()), Numbers(ids.size())};
    ids.visit({0, ids.size()}, [&](flow::Run run, std::int64_t position) {
      for (std::int64_t i = 0; i < run.count; ++i) {
        const flow::Id id = run.first == flow::kUnknown ? flow::kUnknown : run.at(i);
        found.values[position + i] = values_[id];
        found.bounds[position + i] = bounds_[id];
      }
    });
    return found;
  }

  /// Makes unknown the results that the tape holds only for the recorded values of an operand.
  void require_recorded(const flow::Event& event, std::size_t operand, Estimate& results) const {
    const Estimate now = at(event.operands[operand]);
    const Numbers recorded = tape_.values(event.operands[operand]);
    for (std::int64_t i = 0; i < event.count; ++i) {
      const Range line = event.line_of(operand, i) & Range{0, std::ssize(recorded)};
      for (std::int64_t at = line.begin; at < line.end; ++at) {
        if (now.bounds[at] > 0 || cause::precision::distance(now.values[at], recorded[at]) > 0)
          results.bounds[i] = HUGE_VAL;
      }
    }
  }

  [[nodiscard]] Estimate results_of(const flow::Event& event) const {
    if (event.recipe.kind == flow::Kind::move) {
      Estimate moved = at(event.operands.front());
      if (event.operands.size() > 1) require_recorded(event, 1, moved);
      return moved;
    }
    if (event.recipe.kind != flow::Kind::opaque && !event.operands.empty()) {
      std::vector<Estimate> operands;
      for (const flow::Ids& operand : event.operands) operands.push_back(at(operand));
      return estimate(event, operands);
    }
    Estimate kept{tape_.values(flow::Ids({event.first, 1, event.count})),
                  Numbers(event.count, event.role == flow::Role::garbage ? HUGE_VAL : 0)};
    if (event.role == flow::Role::lost || event.role == flow::Role::scalar) {
      for (std::int64_t i = 0; i < event.count; ++i)
        kept.bounds[i] = unknown_.empty() ? kUnrecordedUlps * ulp(event.recipe.dtype, kept.values[i]) : HUGE_VAL;
    }
    for (std::size_t operand = 0; operand < event.operands.size(); ++operand) require_recorded(event, operand, kept);
    return kept;
  }

  void compute(const flow::Event& event) {
    const Estimate results = results_of(event);
    for (std::int64_t i = 0; i < event.count; ++i) set(event.first + i, results.values[i], results.bounds[i]);
    if (event.role != flow::Role::argument) return;
    for (const Range run : intersect(unknown_, {event.ids()}))
      std::fill_n(bounds_.begin() + run.begin, run.size(), HUGE_VALF);
  }

  void judge(const Part& part, std::vector<Pin>& pins) {
    const Reading& reading = readings_[part.reading];
    Outcome& outcome = outcomes_[part.reading];
    Numbers dumped(part.ids.count);
    reading.values.read(part.position, part.ids.count, DType::f64, dumped.data());
    for (std::int64_t i = 0; i < part.ids.count; ++i) {
      const flow::Id id = part.ids.at(i);
      const double margin =
          slack(reading.values.dtype, std::fmax(std::abs(dumped[i]), std::abs(values_[id])), reading.entry->text_error);
      const double gap = cause::precision::distance(dumped[i], values_[id]), allowed = bounds_[id] + margin;
      const bool is_open = std::isinf(allowed), agrees = gap <= (is_open ? margin : allowed);
      const bool is_wrong = !agrees && !is_open;
      outcome.agreeing += agrees ? 1 : 0;
      outcome.identical += gap <= reading.entry->text_error ? 1 : 0;
      outcome.unjudged += !agrees && is_open ? 1 : 0;
      if (is_wrong) append(outcome.wrong, {part.position + i, part.position + i + 1});
      if (gap > 0 && !is_open && gap / allowed > outcome.widest.share)
        outcome.widest = {part.position + i, dumped[i], allowed, gap / allowed};
      if (reading.is_accused || (reading.is_certain && !reading.is_input())) {
        pins.push_back(
            {id, dumped[i],
             gap == 0 && bounds_[id] == 0 ? 0 : slack(reading.values.dtype, dumped[i], reading.entry->text_error)});
      } else if (agrees && gap + margin < bounds_[id] && !is_open) {
        pins.push_back({id, dumped[i], gap + margin});  // It may yet be another tensor that is merely alike.
      }
    }
  }

  const flow::Tape& tape_;
  const Readings& readings_;
  const Ranges& unknown_;
  std::vector<std::vector<Part>> parts_;  // By event.
  Numbers values_;                        // By id.
  std::vector<float> bounds_;
  std::vector<Outcome> outcomes_;
};

}  // namespace

std::vector<Outcome> walk(const flow::Tape& tape, const Readings& readings, const Ranges& unknown) {
  return Walk(tape, readings, unknown).run();
}

}  // namespace tileprobe::onboard
