#pragma once

// Verification of the passes of one compilation, on one set of inputs.

#include "bisect/bisect.h"
#include "diagnose/result.h"
#include "driver/compilation.h"

namespace tileprobe::driver {

inline constexpr std::string_view kNotTheVendors =
    "the passes are tileprobe's own and not the vendor's, so they say nothing about the vendor's compiler";

struct PassCheck {
  /// Checks the passes with these names; all of them if there is none. The compilation must have kept its stages.
  PassCheck(const Compilation& compilation, std::span<const Tensor> inputs, std::span<const std::string> wanted,
            std::uint64_t seed);

  const Compilation& compilation;
  std::span<const Tensor> inputs;
  std::uint64_t seed;
  std::vector<bisect::Stage> stages;
  std::vector<bisect::Outcome> outcomes;

  /// Of a wrong stage.
  [[nodiscard]] Finding finding(std::size_t stage) const;
  /// Adds the stages, a finding for each that is wrong, and an obstacle for the first that could not be judged.
  void add_to(Report& report) const;
};

/// Gives a report of checks its verdict, its summary, and what it assumes.
void conclude(Report& report);
/// Only the first two.
void give_verdict(Report& report);

/// For a pass of the user's that failed, or left a graph that cannot be used.
Finding own_pass_finding(const Compilation& compilation, std::size_t stage, const std::string& message);

}  // namespace tileprobe::driver
