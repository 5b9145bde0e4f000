#pragma once

#include "driver/given_inputs.h"
#include "driver/graph_folder/body.h"
#include "graphs/reading/translation.h"

namespace tileprobe::driver {

/// Undefined memory is NaN in every float type, so that it is never taken for a result.
inline constexpr std::uint32_t kTrialGarbage = 0xFFFF'FFFF;

/// One run of all stages of a body.
struct BodyTrial {
  graphs::reading::Setting setting;
  std::vector<Tensor> inputs;
  std::string description;  ///< "i=2, x: [41, 96]"
};

struct TrialPlan {
  std::vector<graphs::reading::Parameter> parameters;
  std::vector<BodyTrial> trials;  ///< In each, the first stage that runs stays in bounds.
  std::string obstacle;           ///< Why the trials show too little, if they do.
};

/// Chooses iterations and sizes, and generates the inputs that the user has no files for. `program` may be null.
TrialPlan plan_trials(const Body& body, const graphs::model::File* program, GivenInputs& given);

}  // namespace tileprobe::driver
