#pragma once

#include <initializer_list>
#include <optional>
#include <set>
#include <string>

#include "ascendc/calls/call.h"
#include "tileprobe/cube/abi.h"

namespace tileprobe {

inline constexpr std::int64_t kFractalBytes = kFractalRows * kBlockBytes;
inline constexpr std::int64_t kSumRowBytes = kFractalRows * sizeof(float);
inline constexpr std::int64_t kSumFractalBytes = kFractalRows * kSumRowBytes;

struct CubeRegisters {
  bool hf32 = false;
  bool hf32_ties_away = false;
  std::array<abi::FeatureMap, 2> feature_maps;
  AscendC::LoadDataRepeatParam repeat;
  std::uint64_t pad_value = 0;
  std::int64_t boundary = 0;
  std::uint64_t factor = 0;
  Local factors;
  std::uint64_t matrices = 1;  ///< Their number, their stride in L0C and their stride in GM: 16 bits each.
  /// By fractal of L0C: the Mmad that has handed it to Fixpipe, by a unit flag.
  std::map<std::int64_t, Site> unit_flags;
  std::set<std::int64_t> open_sums;  ///< Where an Mmad has left sums that no Fixpipe has read yet.
  std::map<std::int64_t, std::array<std::byte, kFractalBytes / 4>> sparse_indices;  ///< By fractal of L0B.
};

CubeRegisters& cube_registers(Core& core);

inline std::int64_t block_elements(DType dtype) { return element_count(dtype, kBlockBytes); }

/// False on a vector core, where a cube call does nothing. That is noted if the launch has no cube core at all.
bool is_on_cube(const Call& call);

/// A tensor that was never given memory is reported, and taken to start L0C, as the likeliest repair would have it.
Local sums_of(const Call& call, const abi::Local& tensor);

/// Reports a tensor that lies in none of these memories. `role` is as in "takes its left factor from".
bool check_space(Instruction& instruction, const Local& operand, std::string_view role,
                 std::initializer_list<Space> spaces);

void break_rule(Instruction& instruction, const Check& check, std::string message, std::string fix);

/// `count` stretches of `bytes`, `stride` apart, at the back of a footprint.
void append_strided(Ranges& footprint, std::int64_t start, std::int64_t count, std::int64_t bytes, std::int64_t stride);

/// Footprints count from the operand's address. Both are empty if the instruction cannot run; nothing is skipped yet.
std::optional<Values> read_local(Instruction& instruction, const Local& source, Ranges footprint,
                                 std::int64_t alignment = 0);
std::optional<Values> read_either(Instruction& instruction, abi::Either source, DType dtype, const Ranges& footprint);

/// Also reports a footprint that overlaps itself.
void write_local(Instruction& instruction, const Local& target, Ranges footprint, const Values& values,
                 PrecedingWrite how = {}, std::int64_t alignment = 0);

/// A call that asks for more than this is not laid out: no memory of a core could hold it.
bool check_size(Instruction& instruction, std::int64_t bytes);

}  // namespace tileprobe
