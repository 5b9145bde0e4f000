#include "verify/judgement_cells.h"

#include <fmt/core.h>

#include "formats/pypto/description.h"

namespace tileprobe::verify {
namespace {

std::string deviation_lines(std::string_view group, const std::vector<Deviation>& deviations, const Shape& shape) {
  std::string lines;
  for (std::size_t i = 0; i < deviations.size(); ++i) {
    const Deviation& at = deviations[i];
    lines += fmt::format("{},{},{},{}", group, i, at.flat, shape_cell(coordinates_of(shape, at.flat)));
    for (const double value : {at.reference, at.result, at.absolute, at.relative, at.tolerance})
      lines.append(",") += real_cell(value);
    lines += '\n';
  }
  return lines;
}

}  // namespace

Cells judgement_cells(const Judgement& judged, const ErrorTolerance& tolerance) {
  const Summary& a = judged.reference;
  const Summary& b = judged.result;
  return {
      {"AB>rtol/atol", fmt::format("{}/{}", real_cell(tolerance.rtol), real_cell(tolerance.atol))},
      {"AB>fail_cnt/warn_cnt/tol_cnt",
       formats::joined({judged.failures, judged.warnings, judged.allowed_warnings}, '/')},
      {"AB>total_cnt/zero_cnt/infnan_cnt", formats::joined({judged.count, judged.zeros, judged.nonfinite}, '/')},
      {"AB>mre", real_cell(judged.relative.all)},
      {"AB>mre_top8", real_cell(judged.relative.worst_8)},
      {"AB>mre_top1permil", real_cell(judged.relative.worst_1000)},
      {"AB>mae", real_cell(judged.absolute.all)},
      {"AB>mae_top8", real_cell(judged.absolute.worst_8)},
      {"AB>mae_top1permil", real_cell(judged.absolute.worst_1000)},
      {"A>max", real_cell(a.max)},
      {"A>min", real_cell(a.min)},
      {"A>avg", real_cell(a.mean)},
      {"A>aavg", real_cell(a.mean_magnitude)},
      {"A>zero", std::to_string(a.zeros)},
      {"A>infnan", std::to_string(a.nonfinite)},
      {"B>max", real_cell(b.max)},
      {"B>min", real_cell(b.min)},
      {"B>avg", real_cell(b.mean)},
      {"B>aavg", real_cell(b.mean_magnitude)},
      {"B>zero", std::to_string(b.zeros)},
      {"B>infnan", std::to_string(b.nonfinite)},
  };
}

std::string deviation_table(const Judgement& judged, const Shape& shape) {
  return "GROUP,INDEX,OFFSET,OFFSET_RAW,A>data,B>data,AB>ae,AB>re,AB>tol\n" +
         deviation_lines("firstk", judged.first, shape) + deviation_lines("topk_re", judged.worst, shape);
}

}  // namespace tileprobe::verify
