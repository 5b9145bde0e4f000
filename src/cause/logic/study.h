#pragma once

#include <limits>
#include <map>

#include "cause/logic/slice.h"

namespace tileprobe::cause::logic {

inline constexpr double kNoFit = std::numeric_limits<double>::infinity();

/// One number can be fitted to any one value, but hardly to several.
inline constexpr std::size_t kValuesThatTestAFit = 4;

/// One compared element, on both sides.
struct Sample {
  std::int64_t position = 0;
  Slice tested;
  Slice reference;
  double target = 0;         ///< The reference in fp64, or the golden if that is mere data.
  double smooth_target = 0;  ///< The same, if nothing is rounded to a whole number.
  double allowed = 0;        ///< By the test.
  double noise = 0;          ///< What rounded constants and recorded values may account for.
  bool is_wrong = false;

  /// The error in units of the noise, but at least 1; `kNoFit` if the test does not allow it.
  [[nodiscard]] double misfit(double value) const;
};

/// What is changed to see whether the failure goes away: edits hold everywhere, swaps for one sample each.
struct Mend {
  std::vector<Edit> edits;
  std::map<std::int64_t, std::vector<Swap>> swaps;  ///< By the sample's position.

  [[nodiscard]] std::span<const Swap> swaps_for(const Sample& sample) const;
};

/// A fault, with the mend that speaks for it.
struct Explanation {
  Mend mend;
  /// Unless it is confirmed already, its `experiment` holds only the condition: "with `sub` here".
  Finding finding;
  double misfit = kNoFit;  ///< The largest of any sample.
  bool is_fitted = false;  ///< Its constant was solved for, which might make up for a fault of any kind.
  bool is_loose = false;   ///< Too few samples test that constant, and no intermediate of the reference bears it out.
};

/// For each step of the tested side whose values the reference has too, the step that has them.
using Mates = std::map<StepId, StepId>;

/// Some elements of a failed comparison, wrong and right, on which mends are tried.
class Study {
 public:
  /// It takes the positions in `urgent` first.
  Study(const Failure& failure, const Program& program, std::span<const std::int64_t> urgent);

  const Failure& failure;
  const Program& program;
  std::vector<Sample> samples;  ///< The wrong ones first.
  bool has_reference = false;   ///< Otherwise the golden is mere data.
  double grain = 0;             ///< The relative error of its coarsest constant.

  [[nodiscard]] std::span<Sample> wrong();
  /// Whether the reference computes none of the wrong elements, but assigns a number to each.
  [[nodiscard]] bool are_targets_assigned();
  [[nodiscard]] double misfit(const Mend& mend);
  /// How many wrong samples a mend puts right; none if it spoils a right one.
  [[nodiscard]] std::size_t count_mended(const Mend& mend);
  /// Whether too few samples are wrong to rule out an edit that fits by chance, and other inputs can be tried.
  [[nodiscard]] bool has_other_inputs() const { return echo_.has_value(); }
  /// Whether edits also make both sides agree on those.
  [[nodiscard]] bool holds_on_other_inputs(std::span<const Edit> edits);
  [[nodiscard]] Mates mates(const Mend& mend = {});
  /// A twin of a step through which the wrong samples get values that a mend leaves alone, if there is one.
  [[nodiscard]] StepId harmless_twin(StepId step, const Mend& mend);
  [[nodiscard]] bool is_alike(double one, double other, double scale = 0) const;
  void adopt(const Mend& mend);

  /// Gives the search that follows an amount of work, so that its result does not depend on the machine's speed.
  void allow_work(std::int64_t amount);
  [[nodiscard]] bool may_go_on() const;

 private:
  [[nodiscard]] std::int64_t work() const;
  void set_bounds();
  void sort_samples();
  void make_echo();

  std::optional<Sample> echo_;  // The first wrong element, from other inputs.
  std::int64_t work_limit_ = 0;
};

/// The nodes that an element needs, by step, in the tape's order.
std::map<StepId, std::vector<NodeIndex>> nodes_by_step(const Slice& slice);

}  // namespace tileprobe::cause::logic
