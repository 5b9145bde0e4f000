#pragma once

#include "driver/given_inputs.h"
#include "driver/pl_dumps/reader.h"

namespace tileprobe::driver {

/// What every stage is run on.
struct DumpLaunch {
  std::vector<DumpArgument> arguments;
  std::vector<Tensor> tensors;
  std::vector<std::string> assumptions;  ///< About what was not given. Empty if all was.
};

/// Ways to make up what is not given. Each later one keeps more kernels within their domains and their bounds.
inline constexpr int kInputRecipes = 3;

/// Refuses a file that its parameter cannot take. `file` holds the signature.
DumpLaunch launch_for(const DumpSignature& signature, const std::string& file, GivenInputs& given, int recipe);

}  // namespace tileprobe::driver
