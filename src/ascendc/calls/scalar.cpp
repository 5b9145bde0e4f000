// Scalar access to tensors, the control registers, and the ways in which a kernel stops itself.
#include "machine/scalar.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "ascendc/calls/vector_call.h"
#include "base/error.h"
#include "machine/raw_flow.h"
#include "machine/scalar_cache.h"
#include "machine/scalar_flow.h"

namespace tileprobe {
namespace {

constexpr Types kAtomicTypes{DType::f16, DType::bf16, DType::f32, DType::i8, DType::i16, DType::i32};

void set_atomic_type(const Call& call, DType dtype) {
  call.core.registers.atomic_dtype = dtype;
  if (kAtomicTypes.has(dtype)) return;
  call.core.raise(check::kMissingType, call.site, {}, [&] {
    return Wording{.message = fmt::format("this chip has no atomic copy of {}", name(dtype)),
                   .label = "does not compile",
                   .fix = "use fp16, bf16, fp32, int8, int16 or int32"};
  });
}

void set_mask(const Call& call, const Mask& mask) {
  Registers& registers = call.core.registers;
  registers.mask = mask;
  const bool is_default = !mask.counts && mask.bits == Mask{}.bits;
  if (is_default || registers.mask_site == kNoSite) registers.mask_site = is_default ? kNoSite : call.site;
}

void set_dequant_scale(const Call& call, std::uint64_t pattern) {
  Values& scale = call.core.registers.dequant_scale.emplace(Values::scalar(DType::f16, pattern));
  if (call.core.scalars) call.core.scalars->use(call.site, Recorder::at(call.core, call.site).get(), scale);
}

/// The register holds the result of the last reduction.
std::uint64_t read_fold(const Call& call, std::uint64_t contents) {
  const Values& folded = call.core.registers.folded;
  if (folded.count() > 0) call.core.scalars->read(call.site, Recorder::at(call.core, call.site).get(), folded);
  return contents;
}

}  // namespace

std::uint32_t abi::tileprobe_site(const char* name) { return in_kernel() ? Call(name).site : kNoSite; }

void abi::tileprobe_unsupported(const char* what) {
  const Call call(what);
  call.core.unsupported(call.site, what);
}

void abi::tileprobe_trap(const char* name, const char* condition) {
  if (!in_kernel()) {
    std::fprintf(stderr, "%s failed: %s\n", name, condition != nullptr ? condition : "");
    std::abort();
  }
  const Call call(name);
  call.core.raise(check::kCrash, call.site, {}, [&] {
    return Wording{.message = condition != nullptr ? fmt::format("the kernel's own {} fails: {}", name, condition)
                                                   : "the kernel calls Trap",
                   .label = "stops the core"};
  });
  call.core.stop();
}

std::uint64_t abi::tileprobe_get_local(const Local& source) {
  const Call call("GetValue");
  return is_foreign(call.core, operand_of(source)) ? 0 : read_scalar(call.core, call.site, operand_of(source));
}

void abi::tileprobe_set_local(const Local& target, std::uint64_t value) {
  const Call call("SetValue");
  if (!is_foreign(call.core, operand_of(target))) write_scalar(call.core, call.site, operand_of(target), value);
}

std::uint64_t abi::tileprobe_get_global(const char* name, const Global& source, bool cached) {
  const Call call(name);
  return read_scalar(call.core, call.site, operand_of(source), cached);
}

void abi::tileprobe_set_global(const char* name, const Global& target, std::uint64_t value, bool cached) {
  const Call call(name);
  write_scalar(call.core, call.site, operand_of(target), value, cached);
}

void* abi::tileprobe_local_pointer(const Local& place, bool checked) {
  static std::max_align_t spare;
  const Call call("operator()");
  const auto element = operand_of(place);
  Instruction instruction(call.core, call.site, Pipe::s, {element});
  const Range bytes{element.address, element.address + byte_size(element.dtype)};
  if (checked && (is_foreign(call.core, element) || !instruction.admit(element, bytes, Access::read, 1))) return &spare;
  if (call.core.raw) call.core.raw->point_at(element);
  return call.core.ub.data + element.address;
}

void abi::tileprobe_locate(std::uint32_t pointer, Local& place) {
  const Call call("GetPhyAddr");
  const auto start = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(call.core.ub.data));
  place.address = static_cast<std::int32_t>(pointer - start);
  // A bare address may be anywhere in its memory, and knows no buffer that it could overrun.
  const Space space = space_of(place.address);
  place.buffer = place_buffer(call.core, call.site, facts(space).range(), Buffer::State::declared, space);
}

void abi::tileprobe_drop_cache(const void* address) {
  const Call call("DataCacheCleanAndInvalid");
  if (address == nullptr) return drop_cached_lines(call.core);
  drop_cached_line(call.core, static_cast<const std::byte*>(address));
}

void abi::tileprobe_set_register(const char* name, Register which, std::uint64_t value, std::uint64_t high) {
  constexpr std::optional<Op> kAtomicOps[] = {std::nullopt, Op::add, Op::max, Op::min};
  const Call call(name);
  Registers& registers = call.core.registers;
  switch (which) {
    case Register::mask:
      return set_mask(call, {{value, high}, registers.mask.counts});
    case Register::mask_counts:
      return set_mask(call, {registers.mask.bits, value != 0});
    case Register::atomic_mode:
      registers.atomic = kAtomicOps[value];
      registers.atomic_site = registers.atomic ? call.site : kNoSite;
      return;
    case Register::atomic_type:
      return set_atomic_type(call, dtype_of(static_cast<Type>(value)));
    case Register::saturates:
      registers.overflow = value != 0 ? Overflow::saturate : Overflow::standard;
      registers.overflow_site = value != 0 ? call.site : kNoSite;
      return;
    case Register::cast_saturates:
      registers.casts_wrap = value == 0;
      return;
    case Register::pad_value:
      registers.pad_value = value;
      return;
    case Register::dequant_scale:
      return set_dequant_scale(call, value);
    default:
      invariant(false, "a header sets a register that can only be read");
  }
}

std::uint64_t abi::tileprobe_get_register(Register which) {
  const Call call("a register read");
  const Registers& registers = call.core.registers;
  std::uint64_t value = 0;
  switch (which) {
    case Register::saturates:
      return registers.overflow == Overflow::saturate ? 1 : 0;
    case Register::cast_saturates:
      return registers.casts_wrap ? 0 : 1;
    case Register::extreme:
      return read_fold(call, registers.extreme);
    case Register::compare_mask:
      std::memcpy(&value, registers.compare_mask.data(), sizeof value);
      return value;
    case Register::reduction_result:
      return read_fold(call, registers.reduction_result);
    case Register::tiling_key:
      return running.tiling_key;
    case Register::cycle:
      return ++call.core.instructions;
    default:
      invariant(false, "a header reads a register that can only be set");
  }
  return value;
}

}  // namespace tileprobe
