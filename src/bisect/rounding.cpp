#include "bisect/rounding.h"

#include <cmath>
#include <map>
#include <ranges>

namespace tileprobe::bisect {
namespace {

constexpr double kApproximationUlps = 8;
// Another order of a sum stays within this multiple of the worst error that the first order made.
constexpr double kOrderSpread = 8;
constexpr double kTf32Epsilon = 0x1p-10;

double root_mean(double squares, std::int64_t count) {
  return count == 0 ? 0 : std::sqrt(squares / static_cast<double>(count));
}

double root_mean_square(const Tensor& tensor, const Ranges& garbage) {
  double squares = 0;
  for_each_sound({&tensor, 1}, garbage, [&](std::int64_t, std::span<const double> values) {
    if (std::isfinite(values[0])) squares += values[0] * values[0];
  });
  return root_mean(squares, tensor.count());
}

double rounding_of(DType dtype) { return is_float(dtype) ? epsilon(dtype) / 2 : 0; }

}  // namespace

bool has_float_atomics(const ir::Graph& graph) {
  bool found = false;
  ir::walk(graph.body, [&](const ir::Node& node) {
    found |= (node.is("assemble") || node.is("copy_out")) && node.attributes.flag("atomic") &&
             is_float(graph.type(node.operands.front()).dtype);
  });
  return found;
}

double coarseness(const ir::Graph& graph) {
  double sum = 0;
  ir::walk(graph.body, [&](const ir::Node& node) {
    if (node.attributes.has("tf32")) sum += kTf32Epsilon;
    for (const ir::Value result : node.results) {
      if (const DType dtype = graph.type(result).dtype; is_float(dtype) && bits(dtype) < 32) sum += epsilon(dtype);
    }
  });
  return sum;
}

int count_of_sines(const ir::Graph& graph) {
  int count = 0;
  ir::walk(graph.body, [&](const ir::Node& node) { count += node.is("sin") || node.is("cos") ? 1 : 0; });
  return count;
}

bool changes_round_mode(const ir::Graph& before, const ir::Graph& after) {
  std::map<std::pair<DType, DType>, std::map<std::string, int>> gained;
  for (const ir::Graph* graph : {&before, &after}) {
    ir::walk(graph->body, [&](const ir::Node& node) {
      if (!node.is("cast") || !node.attributes.has("round")) return;
      const std::pair types(graph->type(node.operands[0]).dtype, graph->type(node.results[0]).dtype);
      gained[types][node.attributes.text("round")] += graph == &after ? 1 : -1;
    });
  }
  return std::ranges::any_of(gained, [](const auto& entry) {
    const auto [least, most] = std::ranges::minmax(std::views::values(entry.second));
    return least < 0 && most > 0;
  });
}

bool compute_alike(const Tensor& wide_before, const Tensor& wide_after, DType dtype, const Ranges& garbage,
                   bool is_strict) {
  if (same_bytes(wide_before, wide_after)) return true;
  if (!is_float(dtype)) return differences({&wide_before, 1}, {&wide_after, 1}, {garbage}).empty();
  const double scale = root_mean_square(wide_before, garbage);
  const double slack = (is_strict ? 0.5 : kApproximationUlps) * epsilon(DType::f32);
  const double rounding = is_strict ? 0 : rounding_of(dtype);
  bool alike = true;
  const Tensor sides[] = {wide_before, wide_after};
  for_each_sound(sides, garbage, [&](std::int64_t, std::span<const double> values) {
    const double size = std::isfinite(values[0]) ? std::abs(values[0]) : 0;
    alike &= gap(values[0], values[1]) <= slack * (size + scale) + rounding * size;
  });
  return alike;
}

Accuracy::Accuracy(const Tensor& before, const Tensor& after, const Tensor& wide, const Ranges& garbage) {
  const Tensor sides[] = {before, after, wide};
  const double rounding = rounding_of(before.dtype);
  double squares_before = 0, squares_after = 0, worst_before = 0;
  std::int64_t differing = 0;
  for_each_sound(sides, garbage, [&](std::int64_t, std::span<const double> values) {
    if (!std::isfinite(values[0]) || !std::isfinite(values[2])) return;
    ++count;
    const double error = std::max(gap(values[0], values[2]), rounding * std::abs(values[2]));
    worst_before = std::max(worst_before, error);
    if (!std::isfinite(values[1])) return void(++new_nonfinite);
    if (values[0] == values[1]) return;
    ++differing;
    squares_before += error * error;
    squares_after += (values[1] - values[2]) * (values[1] - values[2]);
  });
  error_before = root_mean(squares_before, differing);
  error_after = root_mean(squares_after, differing);
  for_each_sound(sides, garbage, [&](std::int64_t, std::span<const double> values) {
    if (std::isfinite(values[0]) && gap(values[0], values[1]) > kOrderSpread * worst_before) ++outliers;
  });
}

}  // namespace tileprobe::bisect
