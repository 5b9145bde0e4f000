#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "diagnose/result.h"

// The experiments of the vendor's guide: which are worth a run, and what their results do to a report. The runs
// themselves are the caller's.
namespace tileprobe::guide {

enum class Step : std::uint8_t { one_block, series, barriers, inputs, sizes, seeds, schedules, suite, repeat };

enum class Result : std::uint8_t { passes, fails, mixed, not_applicable, not_run };

/// What one experiment showed.
struct Reading {
  Step step = Step::repeat;
  Result result = Result::not_run;
  std::string conclusion;
  std::vector<Cause> favours;  ///< The likeliest first.
  std::vector<Cause> disfavours;
  std::string warning;  ///< A sentence that the summary must carry.
  std::string change;   ///< Where the step's usual words say too little.
};

/// Refuses an unknown name.
Step parse_step(std::string_view name);

/// What the test is like, as far as that decides which experiments can tell anything.
struct Setting {
  std::int64_t most_blocks = 0;  ///< Of its Ascend C launches; 0 if it has none.
  bool has_sizes = false;        ///< Some name of the test can be varied.
  bool is_demanded = false;      ///< The user asked for this experiment.
};

/// Why a step is not to be run, given what the report already knows.
std::optional<Reading> excuse(Step step, const Report& report, const Setting& setting);

/// Lists the experiments in the guide's order, and ranks the suspects by what they showed.
Report with_readings(Report report, const std::vector<Reading>& readings);

}  // namespace tileprobe::guide
