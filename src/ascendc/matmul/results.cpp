#include "ascendc/matmul/results.h"

#include "ascendc/calls/call.h"
#include "ascendc/matmul/factors.h"
#include "machine/compute.h"
#include "machine/copy.h"
#include "machine/product.h"

namespace tileprobe::matmul {
namespace {

void write_global(Instruction& instruction, const Target& target, const Ranges& footprint, Values values) {
  const Access access = target.atomic ? Access::atomic : Access::write;
  Region* region = instruction.admit(target.global, footprint, access);
  if (region == nullptr) return;
  region->viewed_as = values.dtype();
  const Ranges written = shifted(footprint, target.global.address - region->data);
  if (target.atomic) {
    const Values operands[] = {instruction.peek(*region, values.dtype(), written), std::move(values)};
    values = compute(instruction, *target.atomic, operands);
  }
  instruction.store(*region, written, values, access);
  // Rows that overlap or run backwards, after a wrong SetOrgShape, are no grid.
  const bool has_rows = written.size() > 1 && written[1].begin > written[0].end;
  log_store(*region, target.global,
            {.begin = extent(written).begin,
             .row_bytes = has_rows ? written[0].size() : extent(written).size(),
             .row_stride = has_rows ? written[1].begin - written[0].begin : 0,
             .rows = has_rows ? std::ssize(written) : 1,
             .site = instruction.site,
             .core = instruction.core.id});
}

}  // namespace

Place place_of(const abi::MatrixPlace& place) {
  return {place.form, operand_of(place.global), operand_of(place.local)};
}

Target target_of(const Core& core, const abi::MatmulOutput& output) {
  constexpr std::optional<Op> kAtomics[] = {std::nullopt, Op::add, Op::max, Op::min};
  Target target{place_of(output.place), kAtomics[output.atomic % std::size(kAtomics)]};
  if (!target.atomic && core.is_cube) target.atomic = core.registers.atomic;
  return target;
}

Pipe writing_pipe(const Place& place) {
  if (place.form != Form::local) return Pipe::fix;
  const Space space = space_of(place.local.address);
  return space == Space::ub ? Pipe::mte2 : space == Space::l0c ? Pipe::m : Pipe::fix;
}

Grid result_grid(const Object& object, std::int64_t rows, std::int64_t columns) {
  const abi::MatmulKind& kind = *object.kind;
  const std::int64_t block = element_count(dtype_of(kind.c.type), kBlockBytes);
  if (kind.c.format == abi::CubeFormat::NZ)
    return Grid::by_strips(rows, kind.splits_channels ? block : std::max(block, kFractalRows));
  return Grid::by_rows(columns, kind.c.format == abi::CubeFormat::ND_ALIGN ? block : 1);
}

Grid original_result_grid(const Object& object, const Place& place) {
  if (place.form == Form::local && space_of(place.local.address) == Space::l1)
    return result_grid(object, round_up(object.single.m, kFractalRows), object.single.n);
  return result_grid(object, object.original.m,
                     object.original_n_of_c > 0 ? object.original_n_of_c : object.original.n);
}

Window window_of_its_own(const Object& object, const Block& block, std::int64_t first) {
  Grid grid = result_grid(object, block.rows.size(), block.columns.size());
  grid.first = first;
  return {grid, {0, block.rows.size()}, {0, block.columns.size()}};
}

Values results_of(Instruction& instruction, const Object& object) {
  const Values& sums = *object.sums;
  const DType to = dtype_of(object.kind->c.type);
  if (to == sums.dtype()) return repeated_rows(sums, 1);
  if (is_float(to) && is_float(sums.dtype())) return convert(instruction, sums, to);
  Instruction scaling(instruction.core, object.scales.site,
                      object.scales.is_in_l1() ? Pipe::fix : reading_pipe(instruction.core, object.scales));
  const Values factors = object.scales.form == Form::scalar
                             ? Values::scalar(DType::u64, object.scales.scalar)
                             : read(scaling, object.scales, DType::u64, {Grid{}, {0, 1}, object.last_block.columns});
  return quantised(scaling, sums, factors, to);
}

void write(Instruction& instruction, const Target& target, const Window& window, Values values) {
  // The library orders its own steps, and one result after another.
  Ordering& order = instruction.core.order;
  if (instruction.core.is_cube) {
    order.order(Pipe::mte2, Pipe::mte1);
    order.order(Pipe::mte1, Pipe::m);
    order.order(Pipe::m, instruction.pipe);
  }
  order.order(instruction.pipe, instruction.pipe);

  const Ranges footprint = window.footprint(values.dtype());
  values = window.packed(instruction, std::move(values));
  if (target.form == Form::global) return write_global(instruction, target, footprint, std::move(values));
  const Ranges written = shifted(footprint, target.local.address);
  if (!instruction.admit(target.local, extent(written), Access::write)) return instruction.skip(target.local);
  instruction.store(target.local, written, values);
}

void skip(Instruction& instruction, const Place& target) {
  if (!instruction.is_spoiled()) return;
  if (target.form == Form::global) instruction.skip(target.global);
  if (target.form == Form::local) instruction.skip(target.local);
}

}  // namespace tileprobe::matmul
