// Calls that only make, choose or move elements.
#include "ascendc/library/invocation.h"

namespace tileprobe::library {
namespace {

constexpr std::int64_t kFractalSide = 16;

void broadcast(Invocation& call) {
  const Grid to{call.size(0), call.size(1)};
  const Grid from{call.size(2), call.size(3)};
  call.checked(to.count());
  const Array x = call.read(1, from);
  if (from.count() == to.count()) return call.write(0, x);
  if (from.count() == 1) return call.write(0, x.stretched(to.count()));
  if (call.flag(4)) {
    call.require(from.columns == 1 && from.rows == to.rows,
                 "a source of one column, as long as the result's, for axis 1");
    call.scratch_use = Scratch::block;
    return call.write(0, x.stretched(to.columns));
  }
  call.require(from.rows == 1 && from.columns == to.columns,
               "a source of one row, as long as the result's, for axis 0");
  call.write(0, x.tiled(to.rows), call.rows_of(0, to.rows, to.columns, to.columns));
}

/// The first block is written by scalar code, with syncs of its own on both sides.
void arange(Invocation& call) {
  call.name_numbers({"count"});
  call.instruction.core.order.order(Pipe::v, Pipe::s);
  const std::int64_t count = call.size(0);
  const DType dtype = is_float(call.dtype()) ? DType::f32 : call.dtype();
  const Array first = call.read(1).to(dtype);
  const Array places = first.table(count, [](std::int64_t i) { return static_cast<double>(i); });
  call.write(0, places * call.read(2).to(dtype) + first);
  call.is_scalar_work = count <= call.per_block();
}

void select_by_bytes(Invocation& call) {
  call.name_numbers({"firstAxis", "srcLastAxis", "maskLastAxis"});
  const std::int64_t columns = call.size(1);
  const Grid grid = call.rows_of(0, call.size(0), columns, columns);
  const Array left = call.read(1, grid);
  const Array right = call.read(2, grid);
  Array mask = call.read(3, call.rows_of(3, grid.rows, columns, call.size(2)));
  if (mask.dtype() == DType::boolean) mask = mask.bits_as(DType::u8);
  call.write(0, where(mask, Relation::eq, mask.constant(0), left, right));
}

/// The mask has a byte or a bit for each element, lowest bit first, and its rows may be padded.
void dropout(Invocation& call) {
  call.name_numbers({"firstAxis", "srcLastAxis", "maskLastAxis"});
  const Grid grid{call.size(0), call.size(1)};
  const std::int64_t stride = call.size(2);
  const std::int64_t mode = call.number(3);
  const bool has_bits = mode == 0 ? stride < grid.columns : mode >= 3;
  const std::int64_t bytes = has_bits ? divide_up(grid.columns, 8) : grid.columns;
  const bool is_dense = mode == 2 || mode == 3;
  const Array x = call.floats(1, grid);
  Array mask = call.read(2, {grid.rows, bytes, is_dense ? bytes : std::max(stride, bytes)});
  if (has_bits) {
    const Array places = mask.table(8, [](std::int64_t bit) { return static_cast<double>(1 << bit); });
    mask = map(Op::bit_and, mask.stretched(8), places.tiled(mask.count())).with_columns(grid.columns, bytes * 8);
  }
  call.write(0, where(mask, Relation::ne, mask.constant(0), x / call.floats(3), x.constant(0)));
}

void pad(Invocation& call) {
  call.name_numbers({"srcHeight", "srcWidth", "srcOriWidth", "leftPad", "rightPad"});
  const Grid source{call.size(0), call.size(2), call.size(1)};
  const std::int64_t left = call.number(3);
  const std::int64_t filled = left + source.columns + call.number(4);
  const std::int64_t width = round_up(source.stride, call.per_block());
  call.require(source.columns <= source.stride && filled <= width, "padding that ends within the last block of a row");
  // What the padding does not reach keeps what an aligned source has there.
  const std::int64_t columns = source.stride == width ? width : filled;
  const Array data = call.read(1, {source.rows, source.stride});
  const Array all = joined(std::array{data, call.read(2).to(call.dtype())});
  const auto source_of = [&](std::int64_t i) {
    const std::int64_t column = i % columns;
    const bool is_padding = column < left || (column >= left + source.columns && column < filled);
    return is_padding ? data.count() : i / columns * source.stride + column - left;
  };
  call.write(0, all.picked(source.rows * columns, source_of), {source.rows, columns, width});
}

void unpad(Invocation& call) { call.write(0, call.read(1, call.rows_of(1))); }

/// Where each element of a tensor of four axes lies, and how many places there are with the padding.
struct Placement {
  std::int64_t places;
  std::function<std::int64_t(std::int64_t, std::int64_t, std::int64_t, std::int64_t)> place_of;
};

/// The padding of the result is zero.
void move_elements(Invocation& call, const std::array<std::int64_t, 4>& shape, const Placement& from,
                   const Placement& to) {
  const Array x = call.read(1, from.places);
  std::vector<std::int64_t> sources(call.checked(to.places), Array::kZero);
  for (std::int64_t i = 0; i < shape[0] * shape[1] * shape[2] * shape[3]; ++i) {
    const std::int64_t a = i / shape[3] / shape[2] / shape[1];
    const std::int64_t b = i / shape[3] / shape[2] % shape[1];
    const std::int64_t c = i / shape[3] % shape[2];
    sources[to.place_of(a, b, c, i % shape[3])] = from.place_of(a, b, c, i % shape[3]);
  }
  call.write(0, x.picked(to.places, [&](std::int64_t i) { return sources[i]; }));
}

/// Four numbers, whose product is known to be small.
std::array<std::int64_t, 4> shape_from(Invocation& call, std::size_t first) {
  std::array<std::int64_t, 4> shape{};
  for (std::int64_t count = 1; std::int64_t& size : shape) {
    size = call.size(first++);
    count = call.checked(count * size);
  }
  return shape;
}

std::int64_t in_fractals(std::int64_t size) { return round_up(size, kFractalSide); }

/// In a batch of matrices in the NZ format.
std::int64_t nz_place(std::int64_t matrix, std::int64_t row, std::int64_t column, std::int64_t rows,
                      std::int64_t columns) {
  const std::int64_t strip = (matrix * in_fractals(columns) + column) / kFractalSide;
  return (strip * in_fractals(rows) + row) * kFractalSide + column % kFractalSide;
}

/// The first number is the TransposeType. Types 1 to 6 are of [batch, heads, sequence, head size].
void transpose(Invocation& call) {
  const std::int64_t type = call.number(0);
  if (type == 7) return call.write(0, call.read(1, {call.size(1), call.size(2)}).transposed(call.number(1)));
  if (type < 1 || type > 6)
    call.instruction.core.unsupported(call.instruction.site, "this TransposeType with a tiling");
  const std::array shape = shape_from(call, 1);
  const std::int64_t batch = shape[0], heads = shape[1], length = shape[2], size = shape[3];
  const std::int64_t row = in_fractals(size);
  const std::int64_t hidden = in_fractals(heads * size);
  const Placement nz_by_head{batch * heads * in_fractals(length) * row, [&](auto b, auto h, auto s, auto d) {
                               return nz_place(b * heads + h, s, d, length, size);
                             }};
  const Placement nz_merged{batch * in_fractals(length) * hidden, [&](auto b, auto h, auto s, auto d) {
                              return nz_place(b, s, h * size + d, length, hidden);
                            }};
  const Placement results[] = {
      {batch * length * heads * row,
       [&](auto b, auto h, auto s, auto d) { return ((b * length + s) * heads + h) * row + d; }},
      {batch * length * in_fractals(heads) * row,
       [&](auto b, auto h, auto s, auto d) { return nz_place(b * length + s, h, d, heads, size); }},
      nz_by_head,
      {batch * heads * length * row,
       [&](auto b, auto h, auto s, auto d) { return ((b * heads + h) * length + s) * row + d; }},
      {batch * length * hidden,
       [&](auto b, auto h, auto s, auto d) { return (b * length + s) * hidden + h * size + d; }},
      nz_merged};
  move_elements(call, shape, type == 3 || type == 4 ? nz_merged : nz_by_head, results[type - 1]);
}

/// Between [images, channels, depth, area], with the area padded to a block, and NDC1HWC0 or FRACTAL_Z_3D.
void trans_data(Invocation& call) {
  const std::array shape = shape_from(call, 0);
  const std::int64_t images = shape[0], channels = shape[1], depth = shape[2], area = shape[3];
  const std::int64_t plane = round_up(area, call.per_block());
  const std::int64_t groups = divide_up(channels, kFractalSide);
  const Placement planar{images * channels * depth * plane,
                         [&](auto n, auto c, auto d, auto i) { return ((n * channels + c) * depth + d) * plane + i; }};
  const bool is_fractal = call.flag(5);
  const Placement packed{(is_fractal ? in_fractals(images) : images) * depth * groups * area * kFractalSide,
                         [&](auto n, auto c, auto d, auto i) {
                           const std::int64_t pixel = (d * groups + c / kFractalSide) * area + i;
                           const std::int64_t block =
                               is_fractal ? pixel * in_fractals(images) + n : n * depth * groups * area + pixel;
                           return block * kFractalSide + c % kFractalSide;
                         }};
  move_elements(call, shape, call.flag(4) ? planar : packed, call.flag(4) ? packed : planar);
}

// The reference lists four of these for Broadcast, and published kernels use the other types of the same widths.
constexpr Types kUpToWords{DType::i8,  DType::u8,  DType::boolean, DType::f16, DType::bf16,
                           DType::i16, DType::u16, DType::f32,     DType::i32, DType::u32};
constexpr Types kHalfWords{DType::f16, DType::bf16, DType::i16, DType::u16};

constexpr Function kLayoutFunctions[] = {
    {"Broadcast", broadcast, kUpToWords, Overlap::forbidden, Scratch::none},
    {"BroadCast", broadcast, kUpToWords, Overlap::forbidden, Scratch::none},
    {"Arange", arange, kNumbers, Overlap::allowed, Scratch::none},
    {"ArithProgression", arange, kNumbers, Overlap::allowed, Scratch::none},
    {"Select", select_by_bytes, kFloats, Overlap::allowed, Scratch::block},
    {"SelectWithBytesMask", select_by_bytes, kFloats, Overlap::allowed, Scratch::block},
    {"DropOut", dropout, kFloats, Overlap::allowed, Scratch::none},
    {"Pad", pad, kMovable, Overlap::allowed, Scratch::none},
    {"UnPad", unpad, kMovable, Overlap::allowed, Scratch::none},
    {"Transpose", transpose, kMovable, Overlap::allowed, Scratch::none},
    {"ConfusionTranspose", transpose, kMovable, Overlap::allowed, Scratch::none},
    {"TransData", trans_data, kHalfWords, Overlap::forbidden, Scratch::block},
};

}  // namespace

std::span<const Function> layout_functions() { return kLayoutFunctions; }

}  // namespace tileprobe::library
