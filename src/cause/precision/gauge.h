#pragma once

#include "cause/precision/noise.h"
#include "cause/precision/sample.h"

namespace tileprobe::cause::precision {

/// An error is within bounds up to this multiple of the one that is to be expected.
inline constexpr double kMultiple = 4;

/// The coarsest float that a part rounds to, or fp64.
DType coarsest_in(const Stage& stage, Part part, bool with_casts);

/// The coarsest float that the results pass through, or fp64 if there is none.
DType output_type_of(const Stage& stage);

/// Everything in fp64; the test's own work on the arguments only if asked.
Change all_in_fp64(bool with_feed);

/// The four values of a sample's elements: kernel and reference, each as written and in fp64. With them, how far
/// rounding alone may set them apart. An index counts the sample's positions, and each measure is taken when it is
/// first needed.
class Gauge {
 public:
  Gauge(const Stage& whole, Positions candidates);

  Sample sample;
  const Values& recorded = sample.stage.recorded;
  Numbers exact_kernel;      ///< In fp64, from the arguments that it was given.
  Values exact;              ///< The two fp64 runs that are held against each other.
  bool widens_feed = false;  ///< Whether they agree better if the arguments are not rounded either.
  bool has_reference;        ///< False if the golden, or a step towards it, is mere data.
  DType output_type;
  DType golden_type;     ///< The coarsest float that holds the golden's values, or fp64 if they are integers.
  DType reference_type;  ///< The coarsest that the reference computes in.
  double depth;
  double scale = 0;          ///< The largest finite golden value.
  double selection = 1;      ///< How much larger than usual errors are for being the worst of many.
  bool is_feasible = false;  ///< Whether exact results, rounded to the output's type, would pass the test.
  bool is_fair = false;      ///< Whether the test leaves room for one rounding of the output.

  [[nodiscard]] double gap(std::size_t i) const { return distance(exact.actual[i], exact.golden[i]); }
  [[nodiscard]] double kernel_error(std::size_t i) const { return distance(recorded.actual[i], exact_kernel[i]); }
  [[nodiscard]] double golden_error(std::size_t i) const { return distance(recorded.golden[i], exact.golden[i]); }

  /// The gap that rounded constants, unrecorded steps and near ties may leave, or that is too small to fail the test.
  double harmless_gap(std::size_t i);
  bool has_parted(std::size_t i) { return gap(i) > 0 && gap(i) > harmless_gap(i); }
  /// The gap to a golden that is mere data, if that was computed in its own narrow type throughout.
  double gap_to_narrow_data(std::size_t i);

  /// The error of a kernel that works in fp32, rounds its output once, and is as stable as the problem allows.
  double sound_error(std::size_t i);
  /// That, or what the reference's own roundings come to, whichever is larger. Decisions stay as they are.
  double smooth_allowance(std::size_t i);
  /// The same, with the decisions that such errors can flip.
  double allowance(std::size_t i);

  [[nodiscard]] std::size_t count_wrong(const std::function<bool(std::size_t)>& holds) const;

 private:
  const Values& doubt();
  const Values& conditioning();
  const Values& test_roundings();
  const Numbers& near_ties();
  const Numbers& flips();
  [[nodiscard]] double steady_error(std::size_t i);

  bool minds_small_elements_ = true;
  std::optional<Values> doubt_, conditioning_, test_roundings_;
  std::optional<Numbers> near_ties_, flips_;
};

/// Whether a change takes a third or more off the wrong elements' distance from their exact values.
bool is_much_closer_with(const Gauge& gauge, const Change& change);

}  // namespace tileprobe::cause::precision
