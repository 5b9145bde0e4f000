#pragma once

#include <set>

#include "diagnose/output_map.h"
#include "diagnose/result.h"
#include "flow/recording.h"

// From the comparisons of a recorded test to their root causes.
namespace tileprobe {

/// The two arrays of a comparison, on the tape.
struct Sides {
  flow::Ids actual;
  flow::Ids golden;
};

/// An array's ids. One that reached the test unrecorded gets those of the output that the map finds it in.
flow::Ids ids_on_tape(flow::Recording& recording, const Tensor& array, const std::optional<OutputMap>& map);

/// Whether a launch had a part in these elements, as far as a sample shows.
bool comes_from_launch(const flow::Tape& tape, const flow::Ids& ids);

/// The last two arrays that the test subtracted or held equal, of which one comes from a launch and the other does not.
std::optional<Sides> compared_by_hand(const flow::Tape& tape);

/// What the checks leave open of a failed comparison, and what the tape says about it.
struct Inquiry {
  Ranges wrong;                   ///< Empty if an experiment has mended them all.
  Ranges open;                    ///< The wrong elements that are not explained.
  std::vector<Finding> observed;  ///< What the checks found in the others.
  bool doubts_checks = false;     ///< That may be the consequence of a mistake elsewhere.
  std::optional<Sides> sides;
  bool is_tolerance_guessed = false;

  bool is_done = false;
  std::vector<Finding> findings;
  std::vector<Finding> guesses;
  std::vector<Finding> cleared;        ///< Notes on what looks guilty and is not.
  std::optional<Experiment> fp32;      ///< Only for the smallest failure.
  std::vector<cause::OpError> growth;  ///< Likewise.
  bool shares_cause = false;           ///< Its wrong elements pass through a line that a smaller failure has convicted.
  std::set<std::int32_t> convicted;    ///< The launches that a retrial has mended. Its finding then stands alone.

  [[nodiscard]] bool needs_tape() const { return doubts_checks || !open.empty(); }
};

struct OpenFailure {
  const ComparisonResult* result;
  Inquiry* inquiry;
};

/// Diagnoses those that are not done, the smallest first, while there is time.
void inquire(const flow::Tape& tape, std::vector<OpenFailure> failures);

}  // namespace tileprobe
