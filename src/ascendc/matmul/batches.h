#pragma once

#include "ascendc/matmul/results.h"

namespace tileprobe::matmul {

/// IterateBatch and IterateNBatch. The latter's rounds are parked, for GetBatchTensorC.
void multiply_batches(Core& core, Site site, Object& object, abi::MatmulBatches batches,
                      const abi::MatmulOutput& output);

}  // namespace tileprobe::matmul
