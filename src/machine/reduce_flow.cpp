#include "machine/reduce_flow.h"

namespace tileprobe {
namespace {

/// The lanes of each group that has any, as positions in lines of equal length.
struct FoldLines {
  Ranges positions;
  std::int64_t length = 0;
};

FoldLines fold_lines(const Lanes& lanes, std::int64_t group_lanes) {
  FoldLines lines;
  Ranges pieces;
  for (Range run : lanes.numbers()) {
    for (; !run.empty(); run.begin = pieces.back().end) {
      pieces.push_back({run.begin, std::min(run.end, round_up(run.begin + 1, group_lanes))});
      lines.length = std::max(lines.length, (pieces.back().end - 1) % group_lanes + 1);
    }
  }
  std::int64_t line = -1;
  for (std::int64_t group = -1; const Range piece : pieces) {
    if (std::exchange(group, piece.begin / group_lanes) != piece.begin / group_lanes) ++line;
    const std::int64_t first = line * lines.length + piece.begin % group_lanes;
    append(lines.positions, {first, first + piece.size()});
  }
  return lines;
}

}  // namespace

FoldIds record_fold(Recorder& recorder, flow::Recipe recipe, const Lanes& lanes, std::int64_t group_lanes,
                    const Values& operand, const Values& results, std::span<const std::int64_t> winners,
                    DType place_type) {
  const FoldLines lines = fold_lines(lanes, group_lanes);
  const std::int64_t total = lines.length * results.count();
  const flow::Ids selected = recorder.ids_of(operand);
  const flow::Id filler =
      selected.size() == total
          ? flow::kUnknown
          : recorder.tape.add_constant(identity(recipe.reduction), operand.dtype(), recorder.place).at(0);
  flow::Ids spread;
  walk(lines.positions, [&](Range run, std::int64_t offset) {
    spread.append({filler, 0, run.begin - spread.size()});
    spread.append(selected, {offset, offset + run.size()});
  });
  spread.append({filler, 0, total - spread.size()});

  recipe.kind = flow::Kind::reduce;
  recipe.dtype = results.dtype();
  flow::Event event{.recipe = recipe, .operands = {std::move(spread)}, .length = lines.length};
  FoldIds ids{recorder.add(event, Tensor::over(results.dtype(), {results.count()}, results.data()))};
  if (winners.empty()) return ids;
  event.recipe = {.kind = flow::Kind::rank,
                  .dtype = place_type,
                  .is_descending = recipe.reduction == Reduction::max,
                  .gives_places = true};
  ids.places = recorder.add(std::move(event), Tensor::over(DType::i64, {std::ssize(winners)}, winners.data()));
  return ids;
}

}  // namespace tileprobe
