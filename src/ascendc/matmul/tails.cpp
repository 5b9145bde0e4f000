#include "ascendc/matmul/tails.h"

#include <fmt/core.h>

#include "ascendc/matmul/results.h"

namespace tileprobe::matmul {
namespace {

/// Where a share starts in a tensor that is one matrix of this grid.
struct Corner {
  Region* region;
  std::int64_t row;
  std::int64_t column;
  std::int64_t rows_left;
  std::int64_t columns_left;
};

std::optional<Corner> corner_of(Core& core, const Place& place, const Grid& grid) {
  Region* region = place.form == Form::global ? core.machine.region_at(place.global.address) : nullptr;
  if (region == nullptr || grid.strip_step != 0 || grid.row_step <= 0 || grid.first != 0) return std::nullopt;
  const std::int64_t start = element_count(place.global.dtype, place.global.address - region->data);
  const std::int64_t all = element_count(place.global.dtype, region->size), width = grid.row_step;
  if (start < 0 || start >= all || all % width != 0) return std::nullopt;
  return Corner{region, start / width, start % width, all / width - start / width, width - start % width};
}

/// `as_stored` gives the rows and columns that a share has in this matrix.
template <typename Shape>
void blame_share(Instruction& instruction, const Object& object, Fault& fault, const std::optional<Corner>& corner,
                 Shape&& as_stored) {
  if (fault.check != &check::kTensorOverrun || fault.count > 1 || !corner) return;
  const TCubeTiling& tiling = object.tiling;
  const auto [rows, columns] = as_stored(object.single);
  const auto [row_unit, column_unit] = as_stored({tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK});
  const auto is_last = [](std::int64_t start, std::int64_t unit, std::int64_t length, std::int64_t left) {
    return length > left && start > 0 && unit > 0 && start % unit == 0;
  };
  const bool by_rows = is_last(corner->row, row_unit, rows, corner->rows_left);
  if (!by_rows && !is_last(corner->column, column_unit, columns, corner->columns_left)) return;
  const bool has_tail = object.single_site != object.opened_at;
  fault.suspect = {
      has_tail ? object.single_site : instruction.site,
      fmt::format("{} {} {}, where `{}` has {} left", has_tail ? "gives a share" : "has no tail, and takes",
                  by_rows ? rows : columns, by_rows ? "rows" : "columns", corner->region->name,
                  by_rows ? corner->rows_left : corner->columns_left)};
  fault.wording.fix = "give the last share only what is left of the matrix, with SetTail";
}

}  // namespace

void suspect_tail(Instruction& instruction, const Object& object, const Source& factor, const Grid& grid,
                  const Values& read) {
  const Origin& origin = instruction.origins()[read.taint(0)];
  if (origin.kind != Origin::Kind::consequence || origin.maker != factor.site) return;
  Fault& fault = instruction.core.machine.trace.faults[origin.fault];
  blame_share(instruction, object, fault, corner_of(instruction.core, factor, grid), [&](Extents share) {
    const std::pair shape = &factor == &object.a ? std::pair(share.m, share.k) : std::pair(share.k, share.n);
    return factor.is_transposed ? std::pair(shape.second, shape.first) : shape;
  });
}

void suspect_tail(Instruction& instruction, const Object& object, const Place& target) {
  if (!instruction.is_spoiled()) return;
  Fault& fault = instruction.core.machine.trace.faults[instruction.origins()[instruction.spoilage()].fault];
  blame_share(instruction, object, fault, corner_of(instruction.core, target, original_result_grid(object, target)),
              [](Extents share) { return std::pair(share.m, share.n); });
}

void log_uncut_share(Core& core, const Object& object, const Place& target) {
  const Grid grid = original_result_grid(object, target);
  const std::optional<Corner> corner = corner_of(core, target, grid);
  if (!corner || corner->region->stores.empty()) return;
  const std::int64_t rows = std::min<std::int64_t>(object.tiling.singleCoreM, corner->rows_left);
  const std::int64_t columns = std::min<std::int64_t>(object.tiling.singleCoreN, corner->columns_left);
  Store& store = corner->region->stores.back();
  const bool is_this_share = store.core == core.id && corner->region->data + store.begin == target.global.address;
  if (!is_this_share || (object.single.m >= rows && object.single.n >= columns)) return;
  if (store.rows == 1 && columns != grid.row_step && rows > 1) return;
  store.share = {store.begin, store.begin + byte_size(target.global.dtype, (rows - 1) * grid.row_step + columns)};
  store.share_site = object.single_site;
}

}  // namespace tileprobe::matmul
