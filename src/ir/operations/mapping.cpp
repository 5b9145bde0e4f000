#include "ir/operations/mapping.h"

#include "base/parallel.h"

namespace tileprobe::ir {
namespace {

// A call for each row costs more than a copy where rows are shorter than this.
constexpr std::int64_t kShortestMappedRow = 32;
constexpr std::int64_t kMappedPerTask = 1 << 12;
constexpr std::int64_t kLeastMappedInParallel = 1 << 16;

bool is_one_element(const Tensor& tensor) {
  return std::ranges::all_of(tensor.strides, [](std::int64_t stride) { return stride == 0; });
}

bool can_be_mapped(const Rows& rows, std::span<const Tensor> tensors) {
  for (std::size_t n = 0; n < tensors.size(); ++n) {
    if (rows.step(n) != 1 && (n == 0 || rows.step(n) != 0)) return false;
    if (bits(tensors[n].dtype) < 8 && rows.count() > 1) return false;
  }
  return rows.count() == 1 || rows.length() >= kShortestMappedRow;
}

/// `tensors` is the output, and then the inputs.
void map_mappable(const Rows& rows, std::span<const Tensor> tensors, const RowLoop& loop) {
  std::array<std::int64_t, Rows::kMaxTensors> widths{};
  for (std::size_t n = 0; n < tensors.size(); ++n) widths[n] = bits(tensors[n].dtype);
  const auto run = [&](std::int64_t row, std::int64_t first, std::int64_t count) {
    const Rows::Offsets offsets = rows.offsets(row);
    const auto start = [&](std::size_t n) {
      return mutable_data(tensors[n]) + (offsets[n] + first * rows.step(n)) * widths[n] / 8;
    };
    std::array<Input, Rows::kMaxTensors - 1> inputs;
    for (std::size_t n = 1; n < tensors.size(); ++n) inputs[n - 1] = {start(n), rows.step(n) == 0};
    loop(start(0), std::span(inputs).first(tensors.size() - 1), count);
  };
  if (rows.count() * rows.length() < kLeastMappedInParallel) {
    for (std::int64_t row = 0; row < rows.count(); ++row) run(row, 0, rows.length());
    return;
  }
  const std::int64_t pieces = (rows.length() + kMappedPerTask - 1) / kMappedPerTask;
  parallel_for(rows.count() * pieces, [&](std::int64_t task) {
    const std::int64_t first = task % pieces * kMappedPerTask;
    run(task / pieces, first, std::min(kMappedPerTask, rows.length() - first));
  });
}

}  // namespace

void map_rows(const Tensor& out, std::vector<Tensor> inputs, const RowLoop& loop) {
  if (out.count() == 0) return;
  std::vector<Tensor> tensors = std::move(inputs);
  for (Tensor& input : tensors) {
    if (input.shape != out.shape) input = broadcast_to(input, out.shape);
  }
  tensors.insert(tensors.begin(), out);
  if (const Rows rows(tensors); can_be_mapped(rows, tensors)) return map_mappable(rows, tensors, loop);

  if (!out.contiguous()) tensors.front() = allocate(out.dtype, out.shape);
  for (Tensor& input : std::span(tensors).subspan(1)) {
    if (!is_one_element(input)) input = packed(input);
  }
  map_mappable(Rows(tensors), tensors, loop);
  if (tensors.front().data != out.data) copy_into(out, tensors.front());
}

}  // namespace tileprobe::ir
