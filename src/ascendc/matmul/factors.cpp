#include "ascendc/matmul/factors.h"

#include <fmt/core.h>

#include "ascendc/calls/call.h"
#include "ascendc/matmul/tails.h"
#include "machine/compute.h"
#include "machine/product.h"

namespace tileprobe::matmul {
namespace {

// Of every four elements along K, a sparse factor stores two. Each has two bits of index, and these lie as NZ.
constexpr std::int64_t kSparseGroup = 4;
constexpr std::int64_t kDepthPerIndexByte = 8;
constexpr std::int64_t kIndexStripBytes = 8;

std::optional<Values> from_kept(Instruction& instruction, const Values& kept, DType dtype, const Ranges& footprint) {
  const std::int64_t unit = byte_size(kept.dtype());
  if (!Range{0, kept.count() * unit}.contains(extent(footprint))) {
    instruction.fault(check::kBufferOverrun, {}, [&] {
      return Wording{
          .message = fmt::format("{} is given a tensor that is smaller than the matrix", instruction.call()),
          .label = fmt::format("gives {} bytes, and the Matmul reads {}", kept.count() * unit, extent(footprint).end),
          .fix = "check the tensor's size against the shape; its rows are as long as SetOrgShape says"};
    });
    return std::nullopt;
  }
  Values values(kept.dtype(), total_size(footprint) / unit);
  walk(footprint, [&](Range range, std::int64_t offset) {
    values.assign(offset / unit, kept, range.begin / unit, range.size() / unit);
  });
  if (dtype == DType::i4 && kept.dtype() == DType::u8) return reinterpreted(values, dtype);
  return values;
}

std::optional<Values> fetch(Instruction& instruction, const Source& source, DType dtype, const Ranges& footprint) {
  if (source.kept) return from_kept(instruction, *source.kept, dtype, footprint);
  if (source.form == Form::local) {
    const Ranges bytes = shifted(footprint, source.local.address);
    if (!instruction.admit(source.local, extent(bytes), Access::read)) return std::nullopt;
    return instruction.load(source.local, bytes);
  }
  Region* region = instruction.admit(source.global, footprint, Access::read);
  if (region == nullptr) return std::nullopt;
  region->viewed_as = dtype;
  return instruction.load(*region, dtype, shifted(footprint, source.global.address - region->data));
}

/// The lines of a factor: rows of A, or columns of B.
struct Lines {
  Values values;
  std::int64_t count;
  std::int64_t line_step;
  std::int64_t depth_step;

  [[nodiscard]] FactorLines view() const { return {values, count, line_step, depth_step}; }
};

/// `lies_by_lines` if each line is a row of what is stored.
Lines lines_of(Core& core, const Source& source, abi::Type type, const Grid& grid, Range lines, Range depth,
               bool lies_by_lines) {
  const Window window = lies_by_lines ? Window(grid, lines, depth) : Window(grid, depth, lines);
  Values values = read(core, source, dtype_of(type), window);
  if (values.is_scalar()) return {std::move(values), lines.size(), 0, 0};
  return {std::move(values), lines.size(), lies_by_lines ? depth.size() : 1, lies_by_lines ? 1 : lines.size()};
}

Lines expanded_lines(Instruction& instruction, const Object& object, Grid grid, const Block& block) {
  const Range depth{block.depth.begin, round_up(block.depth.end, kSparseGroup)};
  const Range index_bytes{depth.begin / kDepthPerIndexByte, divide_up(depth.end, kDepthPerIndexByte)};
  if (grid.strip_step == 0) grid.row_step /= 2;
  const Values stored =
      read(instruction.core, object.b, DType::i8, {grid, block.columns, {depth.begin / 2, depth.end / 2}});
  const Grid index_grid = Grid::by_strips(round_up(object.original.n, kFractalRows), kIndexStripBytes);
  const Values index = read(instruction.core, object.sparse_index, DType::u8, {index_grid, block.columns, index_bytes});
  Values full = zeros(instruction, DType::i8, 2 * stored.count());
  for (std::int64_t i = 0; i < stored.count(); ++i) {
    const std::int64_t line = i / (depth.size() / 2), place = i % (depth.size() / 2);
    const auto byte = static_cast<std::int64_t>(index.at(line * index_bytes.size() + place / 4));
    // The second of a pair counts from one. A pair with a single element has a zero in it.
    const std::int64_t within = std::min((byte >> (place % 4 * 2) & 3) + place % 2, kSparseGroup - 1);
    if (stored.at(i) != 0 || stored.taint(i) != kClean) full.assign(i / 2 * kSparseGroup + within, stored, i);
  }
  return {std::move(full), block.columns.size(), depth.size(), 1};
}

Values added(Instruction& instruction, Values left, Values right) {
  const Values operands[] = {std::move(left), std::move(right)};
  return compute(instruction, Op::add, operands);
}

}  // namespace

Pipe reading_pipe(const Core& core, const Source& source) {
  return source.is_in_l1() ? Pipe::mte1 : core.is_cube ? Pipe::mte2 : Pipe::fix;
}

Grid grid_of(const Source& source, const abi::MatrixKind& kind, std::int64_t rows, std::int64_t columns) {
  const DType dtype = dtype_of(kind.type);
  if (source.is_staged) return Grid::by_rows(columns);
  if (kind.format == abi::CubeFormat::NZ || (source.is_in_l1() && kind.format != abi::CubeFormat::VECTOR))
    return Grid::by_strips(round_up(rows, kFractalRows), element_count(dtype, kBlockBytes));
  return {.row_step = columns, .granule = dtype == DType::i4 ? 2 : 1};
}

Grids original_grids(const Object& object) {
  // What lies in L1 is only this core's share.
  const auto is_share = [](const Source& source) { return source.is_staged || source.is_in_l1(); };
  const auto [m, n, k] = object.single;
  std::pair a = is_share(object.a) ? std::pair(m, k) : std::pair(object.original.m, object.original.k);
  std::pair b = is_share(object.b) ? std::pair(k, n) : std::pair(object.original_kb, object.original.n);
  if (object.a.is_transposed) std::swap(a.first, a.second);
  if (object.b.is_transposed) std::swap(b.first, b.second);
  return {grid_of(object.a, object.kind->a, a.first, a.second), grid_of(object.b, object.kind->b, b.first, b.second),
          Grid{}};
}

Values read(Instruction& instruction, const Source& source, DType dtype, const Window& window) {
  if (source.form == Form::scalar) return scalar_operand(instruction, dtype, source.scalar);
  if (source.is_staged) dtype = source.kept->dtype();
  const Ranges footprint = window.footprint(dtype);
  std::optional<Values> stored = fetch(instruction, source, dtype, footprint);
  if (!stored) stored = reinterpreted(zeros(instruction, DType::u8, total_size(footprint)), dtype);
  if (instruction.is_spoiled()) stored->set_taint({0, stored->count()}, instruction.spoilage());
  return window.unpacked(dtype == DType::i4 ? convert(instruction, *stored, DType::i8) : std::move(*stored));
}

Values read(Core& core, const Source& source, DType dtype, const Window& window) {
  Instruction instruction(core, source.site, reading_pipe(core, source));
  Values values = read(instruction, source, dtype, window);
  // The cube core takes a vector core's copies into L1 in turn with its products.
  if (!core.is_cube && source.is_in_l1()) core.order.order(Pipe::mte1, Pipe::s);
  return values;
}

void keep(Core& core, Source& source, std::int64_t bytes) {
  core.order.drain();
  Instruction instruction(core, source.site, Pipe::mte3, {source.local});
  const Local tensor{source.local.address, source.local.buffer,
                     source.local.dtype == DType::i4 ? DType::u8 : source.local.dtype};
  const Range range{tensor.address, std::min(tensor.address + bytes, instruction.buffer(tensor).range.end)};
  source.kept = Values(tensor.dtype, std::max<std::int64_t>(element_count(tensor.dtype, range.size()), 0));
  if (instruction.admit(tensor, range, Access::read) && !range.empty())
    source.kept->assign(0, instruction.load(tensor, {range}), 0, source.kept->count());
  if (instruction.is_spoiled()) source.kept->set_taint({0, source.kept->count()}, instruction.spoilage());
  core.order.order(Pipe::mte3, Pipe::s);
}

void multiply_block(Instruction& instruction, Object& object, const Block& block, const Grids& grids,
                    bool adds_to_last) {
  Core& core = instruction.core;
  const abi::MatmulKind& kind = *object.kind;
  const Lines left = lines_of(core, object.a, kind.a.type, grids.a, block.rows, block.depth, !object.a.is_transposed);
  const Lines right = kind.has_sparse_b ? expanded_lines(instruction, object, grids.b, block)
                                        : lines_of(core, object.b, kind.b.type, grids.b, block.columns, block.depth,
                                                   object.b.is_transposed);
  suspect_tail(instruction, object, object.a, grids.a, left.values);
  suspect_tail(instruction, object, object.b, grids.b, right.values);
  Values sums = product(instruction, left.view(), right.view(), block.depth.size(), object.hf32);
  // The bias is what sums start from, so those that go on from others get none.
  if (adds_to_last && object.sums && object.sums->count() == sums.count()) {
    sums = added(instruction, std::move(*object.sums), std::move(sums));
  } else if (adds_to_last) {
    report_misuse(instruction, "adds to partial sums that no call of this shape has left", "has its enPartialSum set",
                  "pass false for the first part of K, and keep M and N to one block");
    sums.set_taint({0, sums.count()}, instruction.spoilage());
  } else if (object.bias.form != Form::none && grids.bias && block.depth.begin == 0) {
    Instruction adding(core, object.bias.site, reading_pipe(core, object.bias));
    const DType dtype = object.bias.form == Form::global ? object.bias.global.dtype : object.bias.local.dtype;
    Values row = read(adding, object.bias, dtype, {*grids.bias, {0, 1}, block.columns});
    if (row.dtype() != sums.dtype()) row = convert(adding, row, sums.dtype());
    sums = added(adding, std::move(sums), repeated_rows(row, block.rows.size()));
  }
  object.sums = std::move(sums);
  object.last_block = block;
}

}  // namespace tileprobe::matmul
