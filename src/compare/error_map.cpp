#include "compare/error_map.h"

#include <algorithm>
#include <bit>

namespace tileprobe {
namespace {

constexpr std::int64_t kColumns = 64;
constexpr std::int64_t kRows = 8;
constexpr std::int64_t kMostSingleRows = 16;
constexpr std::int64_t kShortestRow = 8;  // Many rows shorter than this are easier to see flat.

std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

std::int64_t cell_side(std::int64_t length, std::int64_t cells) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(divide_up(length, cells))));
}

ErrorMap lay_out(std::int64_t count, std::int64_t width) {
  const std::int64_t height = count / width;
  if (height > 1 && (width >= kShortestRow || height <= kMostSingleRows)) {
    return {.by_rows = true,
            .line_length = width,
            .cell_height = height <= kMostSingleRows ? 1 : cell_side(height, kRows),
            .cell_width = cell_side(width, kColumns)};
  }
  const std::int64_t cell = cell_side(count, kRows * kColumns);
  return {.line_length = cell * kColumns, .cell_width = cell};
}

void count_wide_cells(const WrongSet& wrong, std::int64_t begin, std::int64_t end, const ErrorMap& map,
                      std::vector<std::int64_t>& cells) {
  for (; begin < end; begin += map.line_length) {
    const std::int64_t stop = std::min(end, begin + map.line_length);
    for (std::int64_t at = begin, cell = 0; at < stop; at += map.cell_width, ++cell) {
      cells[cell] += wrong.count_in(at, std::min(stop, at + map.cell_width));
    }
  }
}

// Adds up to 255 lines a word at a time, with a byte to count each column in.
void count_narrow_cells(const WrongSet& wrong, std::int64_t begin, std::int64_t end, const ErrorMap& map,
                        std::vector<std::int64_t>& cells) {
  const std::int64_t stride = divide_up(512, map.line_length) * map.line_length;
  const std::int64_t filled = std::min(stride, end - begin);
  std::vector<std::array<std::uint64_t, 8>> counters(divide_up(stride, kWordBits));
  for (std::int64_t found = wrong.next(begin); found < end; found = wrong.next(begin)) {
    begin += (found - begin) / stride * stride;
    for (int line = 0; line < 255 && begin < end; ++line, begin += stride) {
      const std::int64_t stop = std::min(end, begin + stride);
      for (std::int64_t word = 0; begin + word * kWordBits < stop; ++word) {
        const std::uint64_t bits = wrong.bits(begin + word * kWordBits, stop);
        for (int bit = 0; bit < 8; ++bit) counters[word][bit] += bits >> bit & 0x0101010101010101;
      }
    }
    const int cell_shift = std::countr_zero(static_cast<std::uint64_t>(map.cell_width));
    for (std::int64_t i = 0, column = 0; i < filled; ++i, column = column + 1 == map.line_length ? 0 : column + 1) {
      cells[column >> cell_shift] +=
          static_cast<std::uint8_t>(counters[i / kWordBits][i % 8] >> (i % kWordBits / 8 * 8));
    }
    std::ranges::fill(counters, std::array<std::uint64_t, 8>{});
  }
}

}  // namespace

std::int64_t row_length(const Shape& shape) {
  const auto last = std::find_if(shape.rbegin(), shape.rend(), [](std::int64_t extent) { return extent > 1; });
  return last == shape.rend() ? 1 : *last;
}

ErrorMap map_errors(const WrongSet& wrong) {
  ErrorMap map = lay_out(wrong.size(), row_length(wrong.pair().golden.shape));
  const std::int64_t band = map.cell_height * map.line_length;
  const auto count_cells = map.cell_width >= kWordBits ? count_wide_cells : count_narrow_cells;
  for (std::int64_t begin = 0; begin < wrong.size(); begin += band) {
    const std::int64_t end = std::min(wrong.size(), begin + band);
    auto& cells = map.wrong.emplace_back(divide_up(std::min(map.line_length, end - begin), map.cell_width));
    count_cells(wrong, begin, end, map, cells);
  }
  return map;
}

}  // namespace tileprobe
