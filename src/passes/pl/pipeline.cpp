#include "passes/pl/pipeline.h"

#include "passes/legalize_tile_cast.h"
#include "passes/pl/auto_tile_matmul_l0.h"
#include "passes/tensor/fold_constants.h"
#include "passes/tensor/remove_dead_op.h"

namespace tileprobe::passes {

std::vector<Pass> pl_pipeline() {
  return {
      {.name = "Simplify", .run = fold_constants},
      {.name = "LegalizeTileCast", .run = legalize_tile_cast, .changes_rounding = true},
      {.name = "AutoTileMatmulL0", .run = auto_tile_matmul_l0},
      {.name = "EliminateDeadCode", .run = remove_dead_op},
  };
}

}  // namespace tileprobe::passes
