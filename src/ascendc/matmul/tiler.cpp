// The host's tiling library. The vendor documents which tilings are legal, and not which of them it picks. Kernels are
// often right for only some, so this picks one that asks little of a kernel: equal shares, of whole blocks.

#include <cstdio>
#include <numeric>
#include <tuple>

#include <fmt/core.h>

#include "device/device.h"
#include "machine/chip.h"
#include "tileprobe/matmul/tiling_abi.h"

namespace tileprobe {
namespace tiler {
namespace {

using Request = abi::TilingRequest;
using Axis = Request::Axis;
using std::int64_t;

constexpr int64_t kSumBytes = 4;
// The block that the vendor recommends.
constexpr int64_t kBestBaseM = 128;
constexpr int64_t kBestBaseN = 256;
// A kernel that takes its results in UB holds two or three blocks there.
constexpr int64_t kMostBlockBytesInUb = kUbBytes / 3;
constexpr int64_t kMostCores = 65'535;

struct NoTiling {
  std::string why;
};

int64_t given_or(int64_t given, int64_t otherwise) { return given > 0 ? given : otherwise; }
int64_t bytes_of(const Request::Operand& operand, int64_t count) { return count * operand.bits / 8; }
/// The elements that make whole fractals, whichever way the operand lies.
int64_t granule_of(const Request::Operand& operand) { return std::max(kFractalRows, kBlockBytes * 8 / operand.bits); }

/// One way to share out an axis.
struct Cut {
  int64_t single = 0;
  int64_t cores = 1;
  bool is_even = true;  ///< No share, and no block of a fixed size, is shorter than the others.
};

std::vector<Cut> cuts_of(const Axis& axis, int64_t granule, int64_t most_cores) {
  const auto cut_at = [&](int64_t single) {
    return Cut{single, divide_up(axis.length, single),
               axis.length % single == 0 && single % given_or(axis.base, 1) == 0};
  };
  if (axis.single > 0) return {cut_at(axis.single)};
  const int64_t unit = std::lcm(given_or(axis.alignment, 1), given_or(axis.base, granule));
  const int64_t least = std::min<int64_t>(round_up(given_or(axis.least_single, 1), unit), axis.length);
  int64_t most = std::min<int64_t>(given_or(axis.most_single, axis.length), axis.length);
  if (most < axis.length && most >= unit) most -= most % unit;
  std::vector<Cut> cuts;
  for (int64_t cores = 1; cores <= most_cores; ++cores) {
    const int64_t single = std::min(std::max(round_up(divide_up(axis.length, cores), unit), least), most);
    if (cuts.empty() || cuts.back().single != single) cuts.push_back(cut_at(single));
  }
  return cuts;
}

/// An operand that a core holds in its own memory is not shared out.
std::pair<Cut, Cut> share_out(const Request& request) {
  std::vector<std::pair<Cut, Cut>> ways;
  int64_t most_used = 0;
  const std::vector<Cut> along_n = cuts_of(request.n, granule_of(request.b), request.b.is_in_gm ? request.cores : 1);
  for (const Cut m : cuts_of(request.m, kFractalRows, request.a.is_in_gm ? request.cores : 1)) {
    for (const Cut n : along_n) {
      // Shares that the host fixes may be more than the cores, which then take several each.
      if (!ways.empty() && m.cores * n.cores > request.cores) break;
      ways.emplace_back(m, n);
      most_used = std::max(most_used, m.cores * n.cores);
    }
  }
  return std::ranges::max(ways, {}, [&](const std::pair<Cut, Cut>& way) {
    const auto [m, n] = way;
    const int64_t cores = m.cores * n.cores;
    // Hosts halve the count for pairs of vector cores. One column of blocks comes in the same order either way.
    return std::tuple(2 * cores > most_used, m.is_even && n.is_even, cores % 2 == 0 || cores == request.cores, cores,
                      !request.c.is_in_gm && n.single == request.n.base, -(m.single + n.single), m.cores);
  });
}

Cut share_out_depth(const Request& request, int64_t cores) {
  const std::vector<Cut> cuts = cuts_of(request.k, granule_of(request.a), request.splits_k ? cores : 1);
  return std::ranges::max(cuts, {}, [](const Cut& cut) { return std::pair(cut.is_even, cut.cores); });
}

/// The longest block that divides the share, unless that is much shorter than it could be.
int64_t base_of(int64_t single, int64_t granule, int64_t most) {
  const int64_t longest = std::min(round_up(single, granule), std::max(most / granule, int64_t{1}) * granule);
  if (longest >= single) return longest;
  for (int64_t base = longest; base >= granule && 4 * base >= longest; base -= granule) {
    if (single % base == 0) return base;
  }
  return longest;
}

void check_fixed_base(const Axis& axis, char name, int64_t granule) {
  if (axis.base <= 0) return;
  if (axis.base % kFractalRows != 0)
    throw NoTiling{fmt::format("base{} is {}, which is no multiple of {}", name, axis.base, kFractalRows)};
  if (axis.base > round_up(axis.length, granule))
    throw NoTiling{fmt::format("base{0} is {1}, and {0} is only {2}", name, axis.base, axis.length)};
}

void choose_block(const Request& request, TCubeTiling& tiling) {
  check_fixed_base(request.m, 'M', kFractalRows);
  check_fixed_base(request.n, 'N', granule_of(request.b));
  int64_t room = request.l0c_bytes / kSumBytes;
  if (!request.c.is_in_gm) room = std::min(room, kMostBlockBytesInUb * 8 / request.c.bits);
  const int64_t most_m = std::min(kBestBaseM, room / given_or(request.n.base, granule_of(request.b)));
  const int64_t m = given_or(request.m.base, base_of(tiling.singleCoreM, kFractalRows, most_m));
  const int64_t most_n = std::min({kBestBaseN, room / m, request.bias_table_bytes / kSumBytes});
  const int64_t n = given_or(request.n.base, base_of(tiling.singleCoreN, granule_of(request.b), most_n));
  if (m > request.l0c_bytes / kSumBytes / n)
    throw NoTiling{fmt::format("a block of {} by {} sums does not fit {} bytes of L0C", m, n, request.l0c_bytes)};
  tiling.baseM = static_cast<std::int32_t>(m);
  tiling.baseN = static_cast<std::int32_t>(n);
  tiling.dbL0C = 2 * m * n * kSumBytes <= request.l0c_bytes ? 2 : 1;
  tiling.shareL0CSize = static_cast<std::int32_t>(m * n * kSumBytes * tiling.dbL0C);
}

/// As deep as fits L0A, L0B and L1, with two buffers of each if possible.
void choose_depth(const Request& request, TCubeTiling& tiling) {
  const int64_t granule = granule_of(request.a);
  const int64_t of_a = bytes_of(request.a, tiling.baseM), of_b = bytes_of(request.b, tiling.baseN);
  const int64_t of_bias = tiling.isBias != 0 ? bytes_of(request.bias, tiling.baseN) : 0;
  const int64_t in_l1 = (request.l1_bytes - of_bias) / (of_a + of_b);
  const int64_t room = std::min({request.l0a_bytes / of_a, request.l0b_bytes / of_b, in_l1});
  if (room < granule)
    throw NoTiling{fmt::format("blocks of {} by {} do not fit L0A, L0B and {} bytes of L1", tiling.baseM, tiling.baseN,
                               request.l1_bytes)};
  const bool keeps_fixed = request.k.base > 0 && request.k.base <= room && request.k.base % granule == 0;
  const int64_t k = keeps_fixed ? request.k.base : base_of(tiling.singleCoreK, granule, room / 2);
  const int64_t buffers = 2 * k <= in_l1 ? 2 : 1;
  const int64_t steps = std::min(divide_up(tiling.singleCoreK, k), in_l1 / (buffers * k));
  tiling.baseK = static_cast<std::int32_t>(k);
  tiling.dbL0A = 2 * k * of_a <= request.l0a_bytes ? 2 : 1;
  tiling.dbL0B = 2 * k * of_b <= request.l0b_bytes ? 2 : 1;
  tiling.stepKa = tiling.stepKb = static_cast<std::int32_t>(steps);
  tiling.depthA1 = tiling.depthB1 = static_cast<std::int32_t>(steps * buffers);
  tiling.shareL1Size = static_cast<std::int32_t>(steps * buffers * k * (of_a + of_b) + of_bias);
}

/// Either of the shape and the original shape stands in for the other.
void settle(Axis& axis, std::int32_t& original, char name) {
  if (axis.length == -1) axis.length = original;
  if (axis.length <= 0) throw NoTiling{fmt::format("{} is {}; set it with SetShape or SetOrgShape", name, axis.length)};
  if (original <= 0) original = axis.length;
}

void complete(Request request, TCubeTiling& tiling) {
  settle(request.m, tiling.M, 'M');
  settle(request.n, tiling.N, 'N');
  settle(request.k, tiling.Ka, 'K');
  settle(request.k, tiling.Kb, 'K');
  if (request.cores < 1 || request.cores > kMostCores)
    throw NoTiling{fmt::format("SetDim gives {} cores", request.cores)};
  const Memories chip;
  for (const auto& [bytes, all] : {std::pair(&request.l1_bytes, chip.l1),
                                   {&request.l0a_bytes, chip.l0a},
                                   {&request.l0b_bytes, chip.l0b},
                                   {&request.l0c_bytes, chip.l0c},
                                   {&request.bias_table_bytes, chip.bias}}) {
    *bytes = std::min(given_or(*bytes, all), all);
  }

  const auto [m, n] = share_out(request);
  const int64_t used = std::min<int64_t>(m.cores * n.cores, request.cores);
  const Cut k = share_out_depth(request, request.cores / used);
  tiling.usedCoreNum =
      static_cast<std::int32_t>(std::min<int64_t>(used * (request.splits_k ? k.cores : 1), request.cores));
  tiling.singleCoreM = static_cast<std::int32_t>(m.single);
  tiling.singleCoreN = static_cast<std::int32_t>(n.single);
  tiling.singleCoreK = static_cast<std::int32_t>(k.single);
  choose_block(request, tiling);
  choose_depth(request, tiling);
  tiling.stepM = tiling.stepN = tiling.batchM = tiling.batchN = tiling.singleBatchM = tiling.singleBatchN = 1;
}

}  // namespace
}  // namespace tiler

bool abi::tileprobe_cube_tiling(const TilingRequest& request, TCubeTiling& tiling) {
  try {
    tiler::complete(request, tiling);
  } catch (const tiler::NoTiling& failure) {
    fmt::print(stderr, "[WARNING] GetTiling finds no Matmul tiling: {}\n", failure.why);
    return false;
  }
  Device::instance().add_assumption(
      "GetTiling gave a legal Matmul tiling of tileprobe's choice; the vendor's library may give other shares and "
      "blocks");
  return true;
}

}  // namespace tileprobe
