// What the kernel API and the simulator agree on. It is no promise to users: the compile cache is keyed on it.
#pragma once

#include <stdint.h>

#include "tileprobe/export.h"

namespace tileprobe::abi {

enum class Type : uint8_t { f64, f32, f16, bf16, i64, i32, i16, i8, i4, u64, u32, u16, u8, boolean };

enum class Position : int32_t {
  GM,
  A1,
  A2,
  B1,
  B2,
  C1,
  C2,
  CO1,
  CO2,
  VECIN,
  VECOUT,
  VECCALC,
  LCM = VECCALC,
  SPM,
  SHM = SPM,
  TSCM,
  C2PIPE2GM,
  C2PIPE2LOCAL,
  MAX,
};
enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD };
enum class CompareMode : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SelectMode : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

struct Local {
  int64_t address = 0;
  uint32_t buffer = 0;
  Type type = Type::u8;
};

struct Global {
  unsigned char* address = nullptr;
  unsigned char* share = nullptr;
  uint64_t share_bytes = 0;
  uint32_t share_site = 0;
  Type type = Type::u8;
};

/// Counts and strides are wider here than in hardware, so that the core sees what would be cut off.
struct Operand {
  Local place;
  int64_t block_stride = 1;
  int64_t repeat_stride = 8;
  bool is_scalar = false;
  uint64_t scalar = 0;
};

/// Which lanes a vector call works on.
struct Selection {
  enum class Form : uint8_t { count, first_lanes, lane_bits, mask_register };
  Form form = Form::count;
  uint64_t low = 0;  ///< The count, the number of lanes, or the low word of their bits.
  uint64_t high = 0;
  int64_t repeats = 1;
};

struct Copy {
  enum class Unit : uint8_t { elements, blocks, bytes };
  Unit unit = Unit::elements;
  int64_t rows = 1;
  int64_t length = 0;
  int64_t source_gap = 0;
  int64_t target_gap = 0;
  bool has_short_fields = true;  ///< The length and the gaps are 16 bits wide in hardware.
  bool is_pad = false;
  int64_t left = 0;
  int64_t right = 0;
  uint64_t pad_value = 0;
};

/// TransDataTo5HD: 16 blocks in, and 16 out.
struct BlockLists {
  static constexpr int kLength = 16;
  Local targets[kLength];
  Local sources[kLength];
  bool target_high_half = false;
  bool source_high_half = false;
  int64_t repeats = 0;
  int64_t target_stride = 0;
  int64_t source_stride = 0;
};

enum class QueueCall : uint8_t { alloc, enqueue, dequeue, free, free_events, count, vacant, idle };
enum class PoolCall : uint8_t { open, reset, close, close_without_barrier, current, start };
enum class FlagCall : uint8_t { set, wait, fetch_id, allocate_id, release_id };
enum class CoreCall : uint8_t {
  sync_all,
  sync_both_kinds,
  set_flag,
  wait_flag,
  block_set,
  block_wait,
  notify_next,
  wait_previous,
  group_arrive,
  group_wait
};
enum class Register : uint8_t {
  mask,
  mask_counts,
  atomic_mode,
  atomic_type,
  saturates,
  cast_saturates,
  pad_value,
  dequant_scale,
  compare_mask,
  reduction_result,
  extreme,  ///< The value in the low half, and its index in the high one.
  tiling_key,
  cycle,
};
enum class Atomic : uint8_t { none, add, max, min };

struct PrintArgument {
  enum class Kind : uint8_t { integer, real, pointer };
  Kind kind = Kind::integer;
  uint8_t bytes = 8;
  uint64_t integer = 0;
  double real = 0;
};

// `call` is the name that the user wrote. An event is 8 * from + to, in pipe_t.
TILEPROBE_API uint32_t tileprobe_site(const char* call);
TILEPROBE_API void tileprobe_unsupported(const char* what);
TILEPROBE_API void tileprobe_trap(const char* call, const char* condition);

TILEPROBE_API uint64_t tileprobe_vector(const char* call, const Selection& selection, const Operand* operands,
                                        int count, int64_t option);
TILEPROBE_API void tileprobe_transpose_blocks(const BlockLists& lists);
TILEPROBE_API void tileprobe_copy_in(const char* call, const Local& target, const Global& source, const Copy& copy);
TILEPROBE_API void tileprobe_copy_out(const char* call, const Global& target, const Local& source, const Copy& copy);
TILEPROBE_API void tileprobe_copy_within(const char* call, const Local& target, const Local& source, const Copy& copy);
TILEPROBE_API void tileprobe_fill_global(const char* call, const Global& target, int64_t count, uint64_t value);

TILEPROBE_API uint64_t tileprobe_cast_scalar(Type from, Type to, RoundMode mode, uint64_t value);
TILEPROBE_API uint64_t tileprobe_get_local(const Local& source);
TILEPROBE_API void tileprobe_set_local(const Local& target, uint64_t value);
TILEPROBE_API uint64_t tileprobe_get_global(const char* call, const Global& source, bool cached);
TILEPROBE_API void tileprobe_set_global(const char* call, const Global& target, uint64_t value, bool cached);
/// With `checked`, a spare element stands in for one that lies outside the buffer.
TILEPROBE_API void* tileprobe_local_pointer(const Local& place, bool checked);
/// The way back from such a pointer, of which kernels often keep only 32 bits. Leaves the type as it is.
TILEPROBE_API void tileprobe_locate(uint32_t pointer, Local& place);
/// Null for the whole cache.
TILEPROBE_API void tileprobe_drop_cache(const void* address);

/// `pipe` is the TPipe, which PoolCall::current gives back.
TILEPROBE_API uint64_t tileprobe_pool(const char* call, PoolCall what, uint32_t pool, void* pipe);
TILEPROBE_API uint32_t tileprobe_open_pool(uint32_t parent, Position position, int64_t bytes, uint32_t shared);
TILEPROBE_API uint32_t tileprobe_make_queue(uint32_t pool, Position from, Position to, int64_t depth, int64_t count,
                                            int64_t bytes);
TILEPROBE_API uint32_t tileprobe_make_buffer(uint32_t pool, Position position, int64_t bytes);
/// The calls that give a tensor return its length in bytes. A negative `bytes` takes the rest of the buffer.
TILEPROBE_API int64_t tileprobe_view_buffer(const char* call, uint32_t buffer, int64_t offset, int64_t bytes,
                                            Local& tensor);
/// Takes an address within the memory at that position.
TILEPROBE_API void tileprobe_place(const char* call, Position position, int64_t bytes, bool allocated, Local& tensor);
TILEPROBE_API int64_t tileprobe_rest_of_ub(Local& tensor);
/// Position::MAX leaves the queue's own event.
TILEPROBE_API int64_t tileprobe_queue(const char* call, QueueCall what, uint32_t queue, Local& tensor, Position from,
                                      Position to);

TILEPROBE_API int tileprobe_flag(const char* call, FlagCall what, int event, int64_t id);
TILEPROBE_API void tileprobe_barrier(int pipe);
/// `number` is a flag's mode, a block, or a number of cores. The software forms have a `workspace`.
TILEPROBE_API void tileprobe_cores(const char* call, CoreCall what, int pipe, int64_t number, int64_t id,
                                   const Global* workspace);

TILEPROBE_API void tileprobe_set_register(const char* call, Register which, uint64_t value, uint64_t high);
TILEPROBE_API uint64_t tileprobe_get_register(Register which);

TILEPROBE_API void tileprobe_print(const char* format, const PrintArgument* arguments, int count);
/// Exactly one of `local` and `global` is set.
TILEPROBE_API void tileprobe_dump(const Local* local, const Global* global, uint32_t desc, uint32_t count,
                                  const uint32_t* shape, int rank);

}  // namespace tileprobe::abi
