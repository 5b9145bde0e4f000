// The reductions of Ascend C, under their old names and those of version 9.1.
#include "machine/reduce.h"

#include "ascendc/calls/vector_call.h"

namespace tileprobe {
namespace {

enum class Over : std::uint8_t { repeat, block, pair };

Winner winner_of(abi::ReduceOrder order) {
  switch (order) {
    case abi::ReduceOrder::ORDER_VALUE_INDEX:
      return Winner::value_then_index;
    case abi::ReduceOrder::ORDER_INDEX_VALUE:
      return Winner::index_then_value;
    case abi::ReduceOrder::ORDER_ONLY_INDEX:
      return Winner::index;
    case abi::ReduceOrder::ORDER_ONLY_VALUE:
      break;
  }
  return Winner::value;
}

template <Reduction kReduction, Over kOver>
void in_groups(VectorCall& call) {
  if (call.dtype(0) != call.dtype(1))
    return call.report_missing("reduction into another type", "give both tensors one type");
  call.max_repeat_stride = UINT16_MAX;
  const auto lanes = call.lanes(call.dtype(1));
  if (!lanes) return;
  const std::int64_t group = kOver == Over::repeat  ? lanes->per_repeat()
                             : kOver == Over::block ? element_count(call.dtype(1), kBlockBytes)
                                                    : 2;
  const Winner winner =
      kReduction == Reduction::sum ? Winner::value : winner_of(static_cast<abi::ReduceOrder>(call.option));
  reduce_groups(call.instruction, kReduction, *lanes, group, call.target().place, call.target().repeat_stride,
                call.operands[1].operand, winner);
}

/// These split their repeats over several instructions, so the usual limit does not hold.
template <Reduction kReduction>
void whole(VectorCall& call) {
  call.max_repeat_stride = UINT16_MAX;
  const auto lanes = call.lanes(call.dtype(1), UINT16_MAX);
  if (!lanes) return;
  reduce_all(call.instruction, kReduction, *lanes, call.target().place, call.operands[1].operand,
             call.operands[2].operand.place, kReduction != Reduction::sum && call.option != 0);
}

constexpr VectorFunction kReduceFunctions[] = {
    {"ReduceSum", kFloats, whole<Reduction::sum>},
    {"ReduceMax", kFloats, whole<Reduction::max>},
    {"ReduceMin", kFloats, whole<Reduction::min>},
    {"WholeReduceSum", kFloats, in_groups<Reduction::sum, Over::repeat>},
    {"WholeReduceMax", kFloats, in_groups<Reduction::max, Over::repeat>},
    {"WholeReduceMin", kFloats, in_groups<Reduction::min, Over::repeat>},
    {"ReduceRepeat<SUM>", kFloats, in_groups<Reduction::sum, Over::repeat>},
    {"ReduceRepeat<MAX>", kFloats, in_groups<Reduction::max, Over::repeat>},
    {"ReduceRepeat<MIN>", kFloats, in_groups<Reduction::min, Over::repeat>},
    {"BlockReduceSum", kFloats, in_groups<Reduction::sum, Over::block>},
    {"BlockReduceMax", kFloats, in_groups<Reduction::max, Over::block>},
    {"BlockReduceMin", kFloats, in_groups<Reduction::min, Over::block>},
    {"ReduceDataBlock<SUM>", kFloats, in_groups<Reduction::sum, Over::block>},
    {"ReduceDataBlock<MAX>", kFloats, in_groups<Reduction::max, Over::block>},
    {"ReduceDataBlock<MIN>", kFloats, in_groups<Reduction::min, Over::block>},
    {"PairReduceSum", kFloats, in_groups<Reduction::sum, Over::pair>},
    {"ReducePairElem", kFloats, in_groups<Reduction::sum, Over::pair>},
};

}  // namespace

std::span<const VectorFunction> reduce_functions() { return kReduceFunctions; }

}  // namespace tileprobe
