"""The options that name passes."""

from collections.abc import Sequence

from tileprobe import _core, passes
from tileprobe.base.wording import printable
from tileprobe.pypto.error import WRONG_VALUE, PyptoGeneralError, rejected

_VENDORS = """
InferTensorFormat RemoveRedundantReshape AutoCast InferMemoryConflict RemoveUndrivenView ExpandFunction
MergeViewAssemble SplitReshape SplitRawTensor SplitLargeFanoutTensor DuplicateOp AssignMemoryType
InferDiscontinuousInput RemoveRedundantOp InsertOpForViewAssemble ProcessAtomic SplitK GraphPartition NBufferMerge
L1CopyInReuseMerge ReduceCopyMerge IntraSubgraphAdapter GenerateMoveOp CommonOperationEliminate AxisCombine
PadLocalBuffer RemoveUnalignedReshape ReplaceTensor PreGraphProcess InferDynShape SubgraphToFunction InferParamIndex
SrcDstBufferMerge AddAlloc OoOSchedule TuneTileOpSeqForVF RemoveAlloc CopyOutResolve InsertSync TuneSyncForVF
MixSubgraphSplit LastUseMark GlobalMemoryReuse CodegenPreproc LoopUnroll DynAttrToStatic LoopaxesProc
"""


def chosen(given: Sequence[object], option: str, error: type[PyptoGeneralError]) -> list[str]:
    """Our passes for those that an option names. Any of ours may do the job of a pass that only the vendor has."""
    ours = passes.names()
    lacking = [name for name in given if name != "all" and name not in ours]
    if not lacking:
        return ours if "all" in given else [name for name in ours if name in given]
    sentence = printable(f"{option} names {', '.join(map(repr, lacking))}, which tileprobe lacks")
    if any(name not in _VENDORS.split() for name in lacking):
        raise rejected(WRONG_VALUE, f"{sentence}; its passes are {', '.join(ours)}", error)
    _core.driver.warn(f"{sentence}, so all of its own are taken: {', '.join(ours)}")
    return ours
