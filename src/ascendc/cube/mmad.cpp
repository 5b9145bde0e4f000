// Mmad works on whole fractals: the rows and columns beyond m and n are computed from whatever lies there.
#include <fmt/core.h>

#include "ascendc/calls/vector_call.h"
#include "ascendc/cube/parameters.h"
#include "ascendc/cube/picks.h"
#include "ascendc/cube/unit_flags.h"
#include "machine/compute.h"
#include "machine/fractals.h"
#include "machine/product.h"

namespace tileprobe {
namespace {

constexpr std::int64_t kLargestSide = 4095;
/// From so many fractals of results on, hardware orders one Mmad with the next.
constexpr std::int64_t kSelfOrderingFractals = 10;

struct Mmad {
  Instruction& instruction;
  Local sums, left, right;
  const AscendC::MmadParams& params;
  bool is_sparse;
  std::int64_t m = fit(instruction, "m", params.m, kLargestSide);
  std::int64_t n = fit(instruction, "n", params.n, kLargestSide);
  std::int64_t k = fit(instruction, "k", params.k, kLargestSide);
  bool is_row = m == 1 && !is_sparse;  ///< Then the left factor is a plain vector.
  std::int64_t rows = is_row ? 1 : round_up(m, kFractalRows);
  std::int64_t columns = round_up(n, kFractalRows);
  std::int64_t width = block_elements(left.dtype);

  [[nodiscard]] bool check_operands() const {
    constexpr Types kFactors{DType::f16, DType::bf16, DType::f32, DType::i8, DType::i4};
    if (!kFactors.has(left.dtype) || right.dtype != left.dtype ||
        sums.dtype != (is_float(left.dtype) ? DType::f32 : DType::i32)) {
      break_rule(instruction, check::kMissingType,
                 fmt::format("cannot multiply {} by {} into {} on this chip", name(left.dtype), name(right.dtype),
                             name(sums.dtype)),
                 "fp16, bf16 and fp32 give fp32, and int8 and int4 give int32; Fixpipe narrows the result");
      return false;
    }
    return check_space(instruction, sums, "leaves its result in", {Space::l0c}) &&
           check_space(instruction, left, "takes its left factor from", {Space::l0a}) &&
           check_space(instruction, right, "takes its right factor from", {Space::l0b}) &&
           check_size(instruction, std::max(rows * columns * 4, byte_size(left.dtype, std::max(rows, columns) * k)));
  }

  /// Row-major, `k` to a row.
  [[nodiscard]] std::optional<Values> read_left() const {
    if (is_row) return read_local(instruction, left, {{0, byte_size(left.dtype, k)}});
    const std::int64_t pitch = is_sparse ? 2 * width : params.kDirectionAlign ? std::max(width, kFractalRows) : width;
    const auto stored = read_local(instruction, left,
                                   FractalLayout::in_l0a(left.dtype, m, round_up(k, pitch)).footprint({0, m}, {0, k}));
    if (!stored) return std::nullopt;
    return in_rows(instruction, *stored, rows / kFractalRows, kFractalRows, k, width);
  }

  /// Column-major, `k` to a column.
  [[nodiscard]] std::optional<Values> read_right() const {
    const std::int64_t depth = is_sparse ? divide_up(k, 2) : k;
    const auto stored = read_local(instruction, right, {{0, FractalLayout::in_l0b(right.dtype, depth, n).bytes()}});
    if (!stored) return std::nullopt;
    return is_sparse ? with_zeros(*stored) : in_rows(instruction, *stored, 1, columns, k, width);
  }

  /// Each two stored weights stand for four. An index of two bits says where: among the first three, or the last three.
  [[nodiscard]] Values with_zeros(const Values& stored) const {
    auto& indices = cube_registers(instruction.core).sparse_indices;
    const FractalLayout layout = FractalLayout::in_l0b(right.dtype, divide_up(k, 2), n);
    Picks picks;
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::int64_t depth = 0; depth < k; ++depth) {
        const std::int64_t pair = layout.offset_of(depth / 4 * 2, column);
        const auto& fractal = indices[(right.address + pair) / kFractalBytes];
        const int both = std::to_integer<int>(fractal[pair % kFractalBytes / 4]) >> (pair % 4 * 2);
        if (depth % 4 == (both & 3)) {
          picks.take(pair, 1);
        } else if (depth % 4 == (both >> 2 & 3) + 1) {
          picks.take(pair + 1, 1);
        } else {
          picks.pad(1);
        }
      }
    }
    return picks.from(instruction, stored);
  }

  /// In the layout of L0C.
  [[nodiscard]] std::optional<Values> read_bias(const Local& bias) const {
    const auto row = read_local(instruction, {bias.address, bias.buffer, sums.dtype}, {{0, byte_size(sums.dtype, n)}});
    if (!row) return std::nullopt;
    Picks picks;
    for (std::int64_t column = 0; column < n; column += kFractalRows) {
      const std::int64_t length = std::min(kFractalRows, n - column);
      for (std::int64_t i = 0; i < rows; ++i) {
        picks.take(column, length);
        picks.pad(kFractalRows - length);
      }
    }
    return picks.from(instruction, *row);
  }

  void run(const std::optional<Local>& bias) const {
    Core& core = instruction.core;
    Ranges written;
    append_strided(written, 0, columns / kFractalRows, rows * kSumRowBytes, round_up(m, kFractalRows) * kSumRowBytes);
    take_turn(instruction, sums, written, params.unitFlag);
    const bool orders_itself = divide_up(m, kFractalRows) * columns / kFractalRows >= kSelfOrderingFractals;
    if (orders_itself) core.order.order(Pipe::m, Pipe::m);

    const std::optional<Values> a = read_left(), b = read_right();
    if (!a || !b) return instruction.skip(sums);
    const CubeRegisters& registers = cube_registers(core);
    const Round ties = registers.hf32_ties_away ? Round::nearest_away : Round::nearest_even;
    Values result =
        product(instruction, {*a, rows, k}, {*b, columns, k}, k, registers.hf32 ? std::optional(ties) : std::nullopt);
    result = in_columns(instruction, result, 1, rows, columns, kFractalRows, false);
    if (!params.cmatrixInitVal || params.isBias) {
      std::optional<Values> start = bias ? read_bias(*bias) : read_local(instruction, sums, written, kSumFractalBytes);
      if (!start) return instruction.skip(sums);
      const Values terms[] = {std::move(*start), std::move(result)};
      result = compute(instruction, Op::add, terms);
    }
    write_local(instruction, sums, written, result, {}, kSumFractalBytes);
    if (orders_itself) core.order.order(Pipe::m, Pipe::m);
  }
};

/// Empty if the sums start from what L0C holds.
std::optional<Local> bias_of(const Call& call, const abi::Local* given, bool from_table) {
  if (given != nullptr) {
    const Local bias = operand_of(*given);
    return call.core.layout.buffers[bias.buffer].space == Space::l0c ? std::nullopt : std::optional(bias);
  }
  if (!from_table) return std::nullopt;
  const Range table = facts(Space::bias).range();
  return Local{table.begin, place_buffer(call.core, call.site, table, Buffer::State::declared, Space::bias)};
}

AscendC::MmadParams logged(const Call& call, AscendC::MmadParams params, const Local& sums, bool has_bias) {
  const Parameters log(call);
  log.length("m", params.m);
  log.length("n", params.n);
  log.length("k", params.k);
  const bool is_first = cube_registers(call.core).open_sums.insert(sums.address).second;
  log.option("cmatrixInitVal", params.cmatrixInitVal,
             has_bias ? Usual{} : Usual{is_first ? 1 : 0, "true only for the first Mmad of each sum"});
  log.option("kDirectionAlign", params.kDirectionAlign);
  return params;
}

}  // namespace

void abi::tileprobe_mmad(const char* name, const Local& sums, const Local& left, const Local& right, const Local* bias,
                         const AscendC::MmadParams& given, bool is_sparse) {
  const Call call(name);
  if (!is_on_cube(call)) return;
  const auto start = bias_of(call, bias, given.cmatrixSource);
  const AscendC::MmadParams params = logged(call, given, operand_of(sums), start.has_value());
  Instruction instruction(call.core, call.site, Pipe::m, {operand_of(left), operand_of(right)});
  const Mmad mmad{instruction, sums_of(call, sums), operand_of(left), operand_of(right), params, is_sparse};
  if (mmad.m * mmad.n * mmad.k == 0 && !instruction.is_spoiled()) return;
  if (instruction.is_spoiled() || !mmad.check_operands() ||
      (start && !check_space(instruction, *start, "takes its bias from", {Space::bias}))) {
    return instruction.skip(mmad.sums);
  }
  mmad.run(start);
}

}  // namespace tileprobe
