// LoadData with LoadData3DParamsV2: a part of the im2col matrix of an NC1HWC0 image. Each of its rows is one window.
#include <fmt/core.h>

#include "ascendc/cube/cube_call.h"
#include "ascendc/cube/parameters.h"
#include "ascendc/cube/picks.h"

namespace tileprobe {
namespace {

/// How windows slide along the height or the width.
struct Axis {
  std::int64_t size, before, after, filter, stride, dilation;

  [[nodiscard]] std::int64_t windows() const {
    const std::int64_t room = before + size + after - (filter - 1) * dilation - 1;
    return room < 0 ? 0 : room / std::max<std::int64_t>(stride, 1) + 1;
  }
  /// Empty in the padding.
  [[nodiscard]] std::optional<std::int64_t> place(std::int64_t window, std::int64_t tap) const {
    const std::int64_t at = window * stride + tap * dilation - before;
    return at >= 0 && at < size ? std::optional(at) : std::nullopt;
  }
};

class Im2col {
 public:
  Im2col(const abi::Windows& windows, const abi::FeatureMap& map, DType dtype)
      : down_{map.l1H,         map.padList[2],
              map.padList[3],  windows.filterH + (windows.filterSizeH ? 256 : 0),
              windows.strideH, windows.dilationFilterH},
        across_{map.l1W,         map.padList[0],
                map.padList[1],  windows.filterW + (windows.filterSizeW ? 256 : 0),
                windows.strideW, windows.dilationFilterW},
        width_(block_elements(dtype)),
        channels_(windows.channelSize) {
    // Only a last group of 4, 8, 16 or 32 channels is packed.
    const std::int64_t rest = channels_ % width_;
    if (rest < 4 || (rest & (rest - 1)) != 0) channels_ = round_up(channels_, width_);
  }

  [[nodiscard]] bool is_empty() const { return down_.size * across_.size * channels_ * taps() == 0; }

  /// The elements from this place on that lie side by side: where in the image, if anywhere, and how many.
  [[nodiscard]] std::pair<std::optional<std::int64_t>, std::int64_t> run_at(std::int64_t row,
                                                                            std::int64_t column) const {
    const std::int64_t group = column / (taps() * width_), within = column % (taps() * width_);
    const std::int64_t channels = std::min(width_, channels_ - group * width_);
    if (channels <= 0 || within >= taps() * channels || row >= down_.windows() * across_.windows())
      return {std::nullopt, width_ - column % width_};
    const std::int64_t tap = within / channels;
    const auto y = down_.place(row / across_.windows(), tap / across_.filter);
    const auto x = across_.place(row % across_.windows(), tap % across_.filter);
    if (!y || !x) return {std::nullopt, channels};
    return {group * down_.size * across_.size * width_ + (*y * across_.size + *x) * channels, channels};
  }

 private:
  [[nodiscard]] std::int64_t taps() const { return down_.filter * across_.filter; }

  Axis down_;
  Axis across_;
  std::int64_t width_;
  std::int64_t channels_;
};

/// Where each `unit` of the rows, or of the columns, starts.
std::vector<std::int64_t> starts_of(std::int64_t first, std::int64_t extension, std::int64_t unit, std::int64_t repeats,
                                    std::int64_t stride) {
  std::vector<std::int64_t> starts;
  for (std::int64_t repeat = 0; repeat < repeats; ++repeat) {
    for (std::int64_t done = 0; done < extension; done += unit) starts.push_back(first + repeat * stride + done);
  }
  return starts;
}

/// Row-major. Each byte of the image is read once, however many windows it lies in.
std::optional<Values> read_windows(Instruction& instruction, const Local& source, const Im2col& matrix,
                                   std::span<const std::int64_t> rows, std::span<const std::int64_t> blocks) {
  const CubeRegisters& registers = cube_registers(instruction.core);
  const std::int64_t width = block_elements(source.dtype);
  const std::int64_t room = registers.boundary - (source.address - facts(Space::l1).base);
  std::vector<std::pair<std::optional<std::int64_t>, std::int64_t>> runs;  // In bytes, and in elements.
  Ranges read;
  for (const std::int64_t row : rows) {
    for (const std::int64_t block : blocks) {
      for (std::int64_t column = block; column < block + width; column += runs.back().second) {
        auto& [first, count] = runs.emplace_back(matrix.run_at(row, column));
        if (!first) continue;
        first = byte_size(source.dtype, *first);
        if (registers.boundary > 0 && *first >= room) *first -= registers.boundary;
        read.push_back({*first, *first + byte_size(source.dtype, count)});
      }
    }
  }
  read = as_set(std::move(read));
  const std::optional<Values> image = read_local(instruction, source, read);
  if (!image) return std::nullopt;
  std::vector<std::int64_t> offsets;
  walk(read, [&](Range, std::int64_t offset) { offsets.push_back(offset); });
  Picks picks;
  for (const auto& [first, count] : runs) {
    if (!first) {
      picks.pad(count);
      continue;
    }
    const auto index = std::ranges::upper_bound(read, *first, {}, &Range::begin) - read.begin() - 1;
    picks.take(element_count(source.dtype, offsets[index] + *first - read[index].begin), count);
  }
  return picks.from(instruction, *image, registers.pad_value);
}

void load_windows(Instruction& instruction, const Local& target, const Local& source, const abi::Windows& windows) {
  const CubeRegisters& registers = cube_registers(instruction.core);
  const bool is_right = instruction.buffer(target).space == Space::l0b, transposes = is_right || windows.enTranspose;
  const std::int64_t width = block_elements(source.dtype);
  const std::int64_t height = fit(instruction, "mExtension", windows.mExtension, UINT16_MAX);
  const std::int64_t length = fit(instruction, "kExtension", windows.kExtension, UINT16_MAX);
  const auto [stride, times, along_k] = registers.repeat;
  const Im2col matrix(windows, registers.feature_maps[windows.fMatrixCtrl ? 1 : 0], source.dtype);
  if (matrix.is_empty() || height * length * times == 0) return;
  if (transposes && width > kFractalRows) {
    break_rule(instruction, check::kMissingType, fmt::format("cannot transpose {} in this form", name(source.dtype)),
               "use LoadDataWithTranspose; this form always transposes on the way into L0B");
  } else if (windows.kStartPt % width != 0) {
    break_rule(instruction, check::kPrecondition, fmt::format("is given {} as its kStartPt", windows.kStartPt),
               fmt::format("start at a multiple of {}", width));
  }
  if (instruction.is_spoiled() || !check_size(instruction, byte_size(source.dtype, height * length * times)))
    return instruction.skip(target);

  // In L0B, floats need only fill their last fractal of 8.
  const auto rows = starts_of(windows.mStartPt, round_up(height, is_right && times == 1 ? width : kFractalRows), 1,
                              along_k != 0 ? 1 : times, stride * kFractalRows);
  const auto blocks = starts_of(windows.kStartPt, length, width, along_k != 0 ? times : 1, stride * width);
  const std::optional<Values> values = read_windows(instruction, source, matrix, rows, blocks);
  if (!values) return instruction.skip(target);

  // A fractal is 16 lines of one block, and a line is a row of the matrix, or a column if it is transposed.
  const std::int64_t columns = std::ssize(blocks) * width;
  const std::int64_t lines = transposes ? columns : std::ssize(rows), depth = transposes ? std::ssize(rows) : columns;
  const std::int64_t line_step = transposes ? 1 : columns, depth_step = transposes ? columns : 1;
  const std::int64_t down = divide_up(lines, kFractalRows), across = depth / width;
  Picks picks;
  for (std::int64_t fractal = 0; fractal < down * across; ++fractal) {
    const std::int64_t top = (is_right ? fractal % down : fractal / across) * kFractalRows;
    const std::int64_t left = (is_right ? fractal / down : fractal % across) * width;
    const std::int64_t bottom = std::min(top + kFractalRows, lines);
    for (std::int64_t line = top; line < bottom; ++line)
      picks.take(line * line_step + left * depth_step, width, depth_step);
    picks.pad((top + kFractalRows - bottom) * width);
  }
  write_local(instruction, target, {{0, down * across * kFractalBytes}}, picks.from(instruction, *values));
}

}  // namespace

void abi::tileprobe_load_windows(const Local& target, const Local& source, const Windows& given) {
  const Call call("LoadData");
  if (!is_on_cube(call)) return;
  const Parameters log(call);
  Windows windows = given;
  log.length("channelSize", windows.channelSize);
  log.length("kExtension", windows.kExtension);
  log.length("mExtension", windows.mExtension);
  log.stride("kStartPt", windows.kStartPt);
  log.stride("mStartPt", windows.mStartPt);
  log.option("enTranspose", windows.enTranspose);
  const auto to = operand_of(log.tensor("offset of its destination", target));
  const auto from = operand_of(log.tensor("offset of its source", source));
  Instruction instruction(call.core, call.site, Pipe::mte1, {from});
  if (!check_space(instruction, from, "loads from", {Space::l1}) ||
      !check_space(instruction, to, "loads from L1 into", {Space::l0a, Space::l0b})) {
    return instruction.skip(to);
  }
  load_windows(instruction, to, from, windows);
}

}  // namespace tileprobe
