// The way out of L0C: ReLU, then a cast or a quantisation, then the layout.
#include <fmt/core.h>

#include <cstring>

#include "ascendc/cube/parameters.h"
#include "ascendc/cube/picks.h"
#include "ascendc/cube/unit_flags.h"
#include "machine/compute.h"
#include "machine/copy.h"
#include "machine/product.h"

namespace tileprobe {
namespace {

struct QuantMode {
  enum class Factors : std::uint8_t { none, one, by_column };

  std::string_view name;
  DType from;
  DType to;  ///< int8 stands for uint8 too.
  Factors factors = Factors::none;

  [[nodiscard]] bool fits(DType source, DType target) const {
    if (from == to) return source == target && bits(source) == 32;
    return source == from && (target == to || (to == DType::i8 && target == DType::u8));
  }
};

// In the order of QuantMode_t.
constexpr QuantMode kQuantModes[] = {
    {"NoQuant", DType::f32, DType::f32},
    {"F322F16", DType::f32, DType::f16},
    {"F322BF16", DType::f32, DType::bf16},
    {"DEQF16", DType::i32, DType::f16, QuantMode::Factors::one},
    {"VDEQF16", DType::i32, DType::f16, QuantMode::Factors::by_column},
    {"QF322B8_PRE", DType::f32, DType::i8, QuantMode::Factors::one},
    {"VQF322B8_PRE", DType::f32, DType::i8, QuantMode::Factors::by_column},
    {"REQ8", DType::i32, DType::i8, QuantMode::Factors::one},
    {"VREQ8", DType::i32, DType::i8, QuantMode::Factors::by_column},
};

constexpr std::uint64_t kShiftsFirst = std::uint64_t{1} << 36;

struct Fixpipe {
  Instruction& instruction;
  abi::Either target;
  Local source;
  AscendC::FixpipeParamsV220 params;
  bool to_rows;
  Local factors;
  DType dtype = dtype_of(target.local != nullptr ? target.local->type : target.global->type);
  const QuantMode& mode = kQuantModes[static_cast<std::size_t>(params.quantPre) % std::size(kQuantModes)];
  std::int64_t rows = fit(instruction, "mSize", params.mSize, to_rows ? 8192 : UINT16_MAX);
  std::int64_t asked_columns = fit(instruction, "nSize", params.nSize, 4095);
  bool splits = params.isChannelSplit && !to_rows && dtype == DType::f32;
  std::int64_t columns = round_up(asked_columns, to_rows ? 1 : splits ? kFractalRows / 2 : kFractalRows);
  std::int64_t matrices = to_rows ? fit(instruction, "ndNum", params.ndNum, UINT16_MAX) : 1;

  void skip() const {
    target.local != nullptr ? instruction.skip(operand_of(*target.local))
                            : instruction.skip(operand_of(*target.global));
  }

  [[nodiscard]] bool check_operands() const {
    if (!mode.fits(source.dtype, dtype)) {
      const auto* right =
          std::ranges::find_if(kQuantModes, [&](auto& other) { return other.fits(source.dtype, dtype); });
      break_rule(
          instruction, check::kPrecondition,
          fmt::format("is to turn {} into {}, and its quantPre is {}", name(source.dtype), name(dtype), mode.name),
          right == std::end(kQuantModes) ? "no mode does that: cast on a vector core"
                                         : fmt::format("set quantPre to QuantMode_t::{}", right->name));
    } else if (to_rows && rows > 1 && params.dstStride < columns) {
      break_rule(instruction, check::kPrecondition,
                 fmt::format("writes rows of {} elements that start {} apart", columns, params.dstStride),
                 "dstStride is the length of a row of the whole result, in elements");
    }
    return !instruction.is_spoiled() && check_space(instruction, source, "takes its source from", {Space::l0c}) &&
           (target.local == nullptr ||
            check_space(instruction, operand_of(*target.local), "writes GM or", {Space::l1})) &&
           check_size(instruction, rows * round_up(columns, kFractalRows) * 4);
  }

  [[nodiscard]] std::optional<Values> read_factors() const {
    if (mode.factors == QuantMode::Factors::one) return Values::scalar(DType::u64, params.deqScalar);
    const auto stored = read_local(instruction, {factors.address, factors.buffer, DType::u64},
                                   {{0, byte_size(DType::u64, asked_columns)}});
    if (!stored) return std::nullopt;
    Picks picks;
    picks.take(0, asked_columns);
    picks.pad(columns - asked_columns);
    return picks.from(instruction, *stored);
  }

  [[nodiscard]] std::optional<Values> narrowed(Values sums) const {
    if (params.reluEn) sums = compute(instruction, Op::relu, {&sums, 1});
    if (mode.factors == QuantMode::Factors::none)
      return dtype == sums.dtype() ? std::move(sums) : convert(instruction, sums, dtype);
    const std::optional<Values> words = read_factors();
    if (!words) return std::nullopt;
    std::uint64_t first = 0;
    std::memcpy(&first, words->data(), sizeof first);
    if ((first & kShiftsFirst) != 0 && !is_float(sums.dtype()) && words->taint(0) == kClean)
      instruction.core.unsupported(instruction.site, "a quantisation factor with bit 36 set, which shifts first");
    return quantised(instruction, sums, *words, dtype);
  }

  void write(std::int64_t offset, const CopyRows& pieces, Values values) const {
    if (target.global != nullptr) {
      Global start = operand_of(*target.global);
      start.address += offset;
      return store_rows(instruction, start, pieces, std::move(values));
    }
    Ranges written;
    append_strided(written, offset, pieces.count, pieces.bytes, pieces.target_stride);
    write_local(instruction, operand_of(*target.local), written, values);
  }

  /// Results of 8 bits join two columns of fractals, but for an odd one at the end.
  void write_columns(const Values& matrix) const {
    const std::int64_t width = splits ? kFractalRows / 2 : bits(dtype) == 8 ? 2 * kFractalRows : kFractalRows;
    const std::int64_t whole = columns / width, stride = params.dstStride * kBlockBytes;
    const Values all = in_columns(instruction, matrix, 1, rows, columns, width, false);
    const auto write_part = [&](std::int64_t first, std::int64_t count, std::int64_t length) {
      if (count * length == 0) return;
      Picks part;
      part.take(first * rows * width, count * rows * length);
      write(first * stride, {.count = count, .bytes = byte_size(dtype, rows * length), .target_stride = stride},
            part.from(instruction, all));
    };
    if (columns > width && stride < byte_size(dtype, rows * width)) {
      break_rule(instruction, check::kPrecondition,
                 fmt::format("writes columns of {} bytes that start {} apart", byte_size(dtype, rows * width), stride),
                 "for a result in NZ, dstStride counts blocks of 32 bytes from one column of fractals to the next");
      return skip();
    }
    write_part(0, whole, width);
    write_part(whole, 1, columns % width);
  }

  void run() const {
    for (std::int64_t matrix = 0; matrix < matrices; ++matrix) {
      Ranges read;
      append_strided(read, matrix * params.srcNdStride * kSumFractalBytes, divide_up(columns, kFractalRows),
                     rows * kSumRowBytes, params.srcStride * kSumRowBytes);
      take_turn(instruction, source, read, params.unitFlag);
      std::erase_if(cube_registers(instruction.core).open_sums,
                    [&](std::int64_t start) { return extent(read).contains(start - source.address); });
      const std::optional<Values> stored = read_local(instruction, source, read);
      std::optional<Values> values =
          stored ? narrowed(in_rows(instruction, *stored, 1, rows, columns, kFractalRows)) : std::nullopt;
      if (!values) return skip();
      if (!to_rows) return write_columns(*values);
      write(byte_size(dtype, matrix * params.dstNdStride),
            {.count = rows, .bytes = byte_size(dtype, columns), .target_stride = byte_size(dtype, params.dstStride)},
            std::move(*values));
    }
  }
};

AscendC::FixpipeParamsV220 logged(const Call& call, AscendC::FixpipeParamsV220 params) {
  const Parameters log(call);
  log.length("nSize", params.nSize);
  log.length("mSize", params.mSize);
  log.stride("srcStride", params.srcStride, {round_up(params.mSize, kFractalRows), "mSize rounded up to 16"});
  log.stride("dstStride", params.dstStride);
  log.option("reluEn", params.reluEn);
  if (params.ndNum > 1) {
    log.stride("srcNdStride", params.srcNdStride);
    log.stride("dstNdStride", params.dstNdStride,
               {std::int64_t{params.mSize} * params.dstStride, "mSize times dstStride"});
  }
  return params;
}

}  // namespace

void abi::tileprobe_fixpipe(const char* name, Either target, const Local& source,
                            const AscendC::FixpipeParamsV220& params, Outflow how) {
  const Call call(name);
  if (!is_on_cube(call)) return;
  const tileprobe::Local sums = sums_of(call, source);
  Instruction instruction(call.core, call.site, Pipe::fix, {sums});
  AscendC::FixpipeParamsV220 whole = params;
  const CubeRegisters& registers = cube_registers(call.core);
  if (how.by_registers) {
    whole.ndNum = static_cast<std::uint16_t>(registers.matrices);
    whole.srcNdStride = static_cast<std::uint16_t>(registers.matrices >> 16);
    whole.dstNdStride = static_cast<std::uint16_t>(registers.matrices >> 32);
    whole.deqScalar = registers.factor;
  }
  // L1 takes only NZ, whatever is asked for.
  const Fixpipe fixpipe{instruction,
                        target,
                        sums,
                        logged(call, whole),
                        how.to_rows && target.global != nullptr,
                        how.factors != nullptr ? operand_of(*how.factors) : registers.factors};
  if (fixpipe.rows * fixpipe.columns == 0 && !instruction.is_spoiled()) return;
  fixpipe.check_operands() ? fixpipe.run() : fixpipe.skip();
}

}  // namespace tileprobe
