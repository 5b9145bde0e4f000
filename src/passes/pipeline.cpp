#include "passes/pipeline.h"

#include "passes/auto_cast.h"
#include "passes/blocks/allocate_memory.h"
#include "passes/blocks/codegen_preproc.h"
#include "passes/blocks/global_memory_reuse.h"
#include "passes/blocks/infer_dependencies.h"
#include "passes/blocks/insert_sync.h"
#include "passes/blocks/ooo_schedule.h"
#include "passes/blocks/src_dst_buffer_merge.h"
#include "passes/expand/expand_function.h"
#include "passes/expand/infer_dyn_shape.h"
#include "passes/expand/merge_view_assemble.h"
#include "passes/tasks/assign_memory_type.h"
#include "passes/tasks/generate_move_op.h"
#include "passes/tasks/graph_partition.h"
#include "passes/tasks/intra_subgraph_adapter.h"
#include "passes/tasks/subgraph_to_function.h"
#include "passes/tensor/common_operation_eliminate.h"
#include "passes/tensor/fold_constants.h"
#include "passes/tensor/infer_memory_conflict.h"
#include "passes/tensor/remove_dead_op.h"
#include "passes/tensor/remove_redundant_op.h"
#include "passes/tensor/remove_redundant_reshape.h"

namespace tileprobe::passes {

std::vector<Pass> pipeline() {
  using enum Level;
  const auto cast = [](ir::Graph graph, const Chip& chip) { return auto_cast(std::move(graph), chip.is_950()); };
  return {
      // Tensor Graph.
      {.name = "AutoCast", .level = tensor, .run = cast, .changes_rounding = true},
      {.name = "FoldConstants", .level = tensor, .run = fold_constants},
      {.name = "RemoveRedundantReshape", .level = tensor, .run = remove_redundant_reshape},
      {.name = "RemoveRedundantOp", .level = tensor, .run = remove_redundant_op},
      {.name = "CommonOperationEliminate", .level = tensor, .run = common_operation_eliminate},
      {.name = "RemoveDeadOp", .level = tensor, .run = remove_dead_op},
      {.name = "InferMemoryConflict", .level = tensor, .run = infer_memory_conflict},

      // Tile Graph: from here on only parameters, `declare` and `alias` are whole tensors. The rest are tiles.
      {.name = "ExpandFunction", .level = tile, .run = expand_function},
      {.name = "MergeViewAssemble", .level = tile, .run = merge_view_assemble},
      {.name = "InferDynShape", .level = tile, .run = infer_dyn_shape},

      // Tile Graph, placed: each tile has a space and belongs to one task.
      {.name = "AssignMemoryType", .level = tile, .run = assign_memory_type},
      {.name = "GraphPartition", .level = tile, .run = graph_partition},
      {.name = "IntraSubgraphAdapter", .level = tile, .run = intra_subgraph_adapter},
      {.name = "GenerateMoveOp", .level = tile, .run = generate_move_op},

      // Block Graph: the tasks are functions.
      {.name = "SubgraphToFunction", .level = block, .run = subgraph_to_function},

      // Block Graph, on a core: order, addresses and syncs.
      {.name = "SrcDstBufferMerge", .level = block, .run = src_dst_buffer_merge},
      {.name = "OoOSchedule", .level = block, .run = ooo_schedule},
      {.name = "AllocateMemory", .level = block, .run = allocate_memory, .settles = Settled::addresses},
      {.name = "InsertSync", .level = block, .run = insert_sync, .settles = Settled::syncs},
      {.name = "CodegenPreproc", .level = block, .run = codegen_preproc, .settles = Settled::syncs},

      // Execute Graph.
      {.name = "InferDependencies", .level = execute, .run = infer_dependencies, .settles = Settled::dependencies},
      {.name = "GlobalMemoryReuse", .level = execute, .run = global_memory_reuse, .settles = Settled::dependencies},
  };
}

}  // namespace tileprobe::passes
