#include "casts/platform.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "casts/chain.h"

namespace tileprobe::casts {
namespace {

using Instructions = std::map<DType, std::vector<DType>>;

/// Of two ways that are equally short, the one through the earlier entry wins: a float, and first one of the same
/// width.
const Instructions& instructions(bool is_950) {
  using enum DType;
  // clang-format off
  static const Instructions on_a2{
      {f32,  {f16, bf16, i16, i32, i64}},
      {f16,  {f32, i32, i16, i8, u8, i4}},
      {bf16, {f32, i32}},
      {i64,  {f32, i32}},
      {i32,  {f32, f16, i16, i64}},
      {i16,  {f16, f32}},
      {i8,   {f16}},
      {u8,   {f16}},
      {i4,   {f16}},
  };
  static const Instructions on_950{
      {f32,    {f16, bf16, i16, i32, i64, f8e4m3, f8e5m2, hif8}},
      {f16,    {f32, i32, i16, i8, u8, hif8}},
      {bf16,   {f32, f16, i32}},
      {i64,    {f32, i32}},
      {i32,    {f32, i16, i64, u16, u8}},
      {i16,    {f16, f32, u32, i32, u8}},
      {i8,     {f16, i16, i32}},
      {u8,     {f16, u16}},
      {u32,    {u8, u16, i16}},
      {f8e4m3, {f32}},
      {f8e5m2, {f32}},
      {hif8,   {f32}},
  };
  // clang-format on
  return is_950 ? on_950 : on_a2;
}

}  // namespace

std::optional<std::vector<DType>> platform_path(DType from, DType to, bool is_950) {
  std::set<DType> seen{from};
  for (std::deque<std::vector<DType>> paths(1); !paths.empty(); paths.pop_front()) {
    const std::vector<DType> path = paths.front();
    const DType end = path.empty() ? from : path.back();
    if (end == to) return path;
    if (!instructions(is_950).contains(end)) continue;
    for (const DType next : instructions(is_950).at(end)) {
      if (seen.insert(next).second && keeps({next, {}}, to)) paths.emplace_back(path).push_back(next);
    }
  }
  return std::nullopt;
}

Overflow platform_overflow(DType from, DType to) {
  using enum DType;
  constexpr std::pair<DType, DType> kWrapping[] = {{f16, i8},  {f16, u8},  {f16, i16},
                                                   {f32, i16}, {i32, i16}, {i64, i32}};
  return std::ranges::count(kWrapping, std::pair(from, to)) > 0 ? Overflow::wrap : Overflow::standard;
}

}  // namespace tileprobe::casts
