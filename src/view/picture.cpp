#include "view/picture.h"

#include <array>
#include <bit>
#include <cmath>
#include <span>

#include "numeric/same.h"
#include "view/writers.h"

namespace tileprobe::view {
namespace {

constexpr std::int64_t kShortestRow = 8;
constexpr std::int64_t kChunk = 1 << 14;
/// Bin 0 is for equal values, 1 for up to one ULP, and each next for up to twice as many. The last but one has no upper
/// end, and the last is for pairs that are not finite.
constexpr int kBins = 28;

struct Element {
  double flat = 0;
  double actual = 0;
  double golden = 0;
};

struct Cell {
  double wrong = 0;
  Element worst{.flat = -1};
};

/// The page reads the records as a Float64Array.
template <typename Record>
std::string base64_of(const std::vector<Record>& records) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  unsigned held = 0, count = 0;
  for (const std::byte byte : std::as_bytes(std::span(records))) {
    held = held << 8U | std::to_integer<unsigned>(byte);
    for (count += 8; count >= 6; count -= 6) text += kDigits[held >> (count - 6) & 63U];
  }
  if (count > 0) text += kDigits[held << (6 - count) & 63U];
  return text;
}

std::int64_t parts_of(std::int64_t length, std::int64_t part) { return (length + part - 1) / part; }

/// The tensor in lines of `columns` elements, under a grid of cells.
struct Grid {
  std::int64_t columns = 1;
  std::int64_t rows = 1;
  std::int64_t cell_width = 1;
  std::int64_t cell_height = 1;

  [[nodiscard]] std::int64_t across() const { return parts_of(columns, cell_width); }
  [[nodiscard]] std::int64_t down() const { return parts_of(rows, cell_height); }
};

Grid grid_for(const Comparison& comparison, std::int64_t cells) {
  const std::int64_t count = comparison.count, last = comparison.shape.empty() ? 1 : comparison.shape.back();
  const auto wrapped = std::bit_ceil(static_cast<std::uint64_t>(std::sqrt(2.0 * static_cast<double>(count))));
  Grid grid{last < count && last >= kShortestRow ? last : std::min(count, static_cast<std::int64_t>(wrapped))};
  grid.rows = parts_of(count, grid.columns);
  while (grid.across() * grid.down() > cells) (grid.across() > grid.down() ? grid.cell_width : grid.cell_height) *= 2;
  return grid;
}

double error_of(double actual, double golden) {
  if (is_same_number(actual, golden)) return 0;
  return std::isfinite(actual) && std::isfinite(golden) ? std::abs(actual - golden) : HUGE_VAL;
}

/// Bins errors by the spacing of one type at the golden.
class UlpBins {
 public:
  explicit UlpBins(DType dtype) : epsilon_(is_float(dtype) ? epsilon(dtype) : 0), smallest_(smallest(dtype)) {}

  [[nodiscard]] int of(double error, double golden) const {
    constexpr std::uint64_t kExponent = 0x7FF0'0000'0000'0000;
    if (error == 0) return 0;
    if (std::isinf(error)) return kBins - 1;
    const auto binade = std::bit_cast<double>(std::bit_cast<std::uint64_t>(golden) & kExponent);
    const double ulps = std::clamp(std::ceil(error / std::max(smallest_, epsilon_ * binade)), 1.0, 0x1p40);
    return std::min(1 + static_cast<int>(std::bit_width(static_cast<std::uint64_t>(ulps) - 1)), kBins - 2);
  }

 private:
  double epsilon_;
  double smallest_;
};

}  // namespace

Json picture_of(const Spectacle& seen, std::int64_t cells) {
  const Comparison& comparison = seen.comparison;
  const Grid grid = grid_for(comparison, cells);
  const std::int64_t across = grid.across();
  const auto most_listed = static_cast<std::size_t>(comparison.count > cells ? cells / 4 : 0);
  const DType dtype = coarser(comparison.actual_dtype, comparison.golden_dtype);
  const UlpBins bins(dtype);

  std::vector<bool> is_wrong(comparison.count);
  for_each_mismatch_run(seen.actual, seen.golden, comparison.tolerance, [&](std::int64_t begin, std::int64_t end) {
    std::fill(is_wrong.begin() + begin, is_wrong.begin() + end, true);
  });
  std::vector<Cell> binned(across * grid.down());
  std::vector<Element> listed;
  std::array<std::int64_t, kBins> matching{}, wrong{};
  std::vector<double> actual(kChunk), golden(kChunk);
  for (std::int64_t first = 0; first < comparison.count; first += kChunk) {
    const std::int64_t length = std::min(kChunk, comparison.count - first);
    seen.actual.read(first, length, DType::f64, actual.data());
    seen.golden.read(first, length, DType::f64, golden.data());
    for (std::int64_t i = 0, flat = first; i < length; ++i, ++flat) {
      const Element element{static_cast<double>(flat), actual[i], golden[i]};
      const double error = error_of(element.actual, element.golden);
      const bool fails = is_wrong[flat];
      ++(fails ? wrong : matching)[bins.of(error, element.golden)];
      Cell& cell = binned[flat / grid.columns / grid.cell_height * across + flat % grid.columns / grid.cell_width];
      const bool is_first = fails ? cell.wrong == 0 : cell.worst.flat < 0;
      if (is_first || ((fails || cell.wrong == 0) && error > error_of(cell.worst.actual, cell.worst.golden)))
        cell.worst = element;
      if (!fails) continue;
      ++cell.wrong;
      if (listed.size() < most_listed) listed.push_back(element);
    }
  }
  return {{"columns", grid.columns},
          {"cellWidth", grid.cell_width},
          {"cellHeight", grid.cell_height},
          {"cells", base64_of(binned)},
          {"listed", base64_of(listed)},
          {"histogram", {{"dtype", name(dtype)}, {"matching", matching}, {"wrong", wrong}}},
          {"writers", seen.map != nullptr ? writers_of(*seen.map, comparison.count, cells / 4) : Json()}};
}

}  // namespace tileprobe::view
