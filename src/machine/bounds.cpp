// Instruction::admit: whether an operand exists, is aligned, and lies where the kernel has memory.
#include <fmt/core.h>

#include "machine/instruction.h"
#include "machine/races.h"

namespace tileprobe {
namespace {

// A loop that has run away would otherwise go on until the time is up.
constexpr std::int64_t kMaxStrayAccesses = 100'000;

void count_stray_access(Core& core) {
  if (++core.stray_accesses > kMaxStrayAccesses) core.stop();
}

/// If nothing else orders the two either, the race check reports the same line, and this note is dropped.
void check_handover(Instruction& instruction, const Buffer& buffer) {
  const Event forward = instruction.core.layout.queues[buffer.queue].forward;
  if (instruction.pipe != forward.to || buffer.fresh.empty()) return;
  const Stamp& write = instruction.core.ub.history.at(buffer.fresh.begin).write;
  if (write.pipe != forward.from) return;
  instruction.remark(check::kSkipsQueue, buffer.subject(), [&] {
    return Wording{.message = fmt::format("{} reads a tensor that never went through its queue", instruction.call()),
                   .label = "has no EnQue and DeQue of this tensor before it",
                   .seen = fmt::format(
                       "some other {} sync happens to order the two, since a flag covers all earlier work of its pipe",
                       to_string(forward)),
                   .fix = "EnQue the tensor once it is filled, and DeQue it before this line",
                   .related = {{write.site, "fills it"}}};
  });
}

void check_state(Instruction& instruction, const Buffer& buffer, Access access) {
  if (buffer.state == Buffer::State::free) {
    instruction.remark(check::kUseAfterFree, buffer.subject(), [&] {
      return Wording{.message = fmt::format("{} {} a tensor after its FreeTensor", instruction.call(), verb(access)),
                     .label = "uses a buffer that the next AllocTensor may already be filling",
                     .fix = "move FreeTensor after the tensor's last use",
                     .related = {{buffer.last_change, "frees it"}}};
    });
  } else if (buffer.state == Buffer::State::enqueued) {
    instruction.remark(check::kUsedInQueue, buffer.subject(), [&] {
      return Wording{.message = fmt::format("{} {} a tensor that is in its queue", instruction.call(), verb(access)),
                     .label = "comes between EnQue and DeQue, where the queue orders nothing",
                     .fix = "fill a tensor before EnQue, and use it after DeQue",
                     .related = {{buffer.last_change, "enqueues it"}}};
    });
  } else if (buffer.state == Buffer::State::held && !buffer.was_enqueued && access == Access::read) {
    check_handover(instruction, buffer);
  }
}

Wording describe_overrun(const Instruction& instruction, const Local& operand, Range bytes, Access access) {
  const Buffer& buffer = instruction.buffer(operand);
  const Range wanted{bytes.begin - buffer.range.begin, bytes.end - buffer.range.begin};
  return {.message = fmt::format("{} {} {} a buffer of {} bytes", instruction.call(), verb(access),
                                 wanted.begin < 0 ? "before the start of" : "past the end of", buffer.range.size()),
          .label = fmt::format("{} bytes {} to {} of the buffer", verb(access), wanted.begin, wanted.end - 1),
          .seen = fmt::format("the buffer holds {} elements of {}, and the call needs {}",
                              element_count(operand.dtype, buffer.range.size()), name(operand.dtype),
                              element_count(operand.dtype, wanted.end)),
          .fix = instruction.pipe == Pipe::s ? "check the index"
                 : buffer.queue != kNoQueue || instruction.core.call(buffer.site) == "InitBuffer"
                     ? "check the count, the offset and the strides against the buffer's size; InitBuffer takes bytes, "
                       "and counts take elements"
                     : "check the count, the offset and the strides against the tensor's size",
          .related = {{buffer.site, fmt::format("makes the buffer {} bytes long", buffer.range.size())}}};
}

void report_overrun(Instruction& instruction, const Local& operand, Range bytes, Access access, bool within_ub) {
  const Buffer& buffer = instruction.buffer(operand);
  const auto describe = [&] { return describe_overrun(instruction, operand, bytes, access); };
  if (within_ub && buffer.state == Buffer::State::declared) {
    instruction.remark(check::kBeyondDeclared, buffer.subject(), describe);
    return;
  }
  Fault& fault =
      instruction.core.machine.trace.faults[instruction.fault(check::kBufferOverrun, buffer.subject(), describe)];
  // A run of data that outgrows its buffer may be the buffer's fault; a stray index is not.
  if (fault.count == 1 && instruction.pipe != Pipe::s && buffer.range.contains(bytes.begin))
    fault.suspect = fault.wording.related.front();
  count_stray_access(instruction.core);
}

std::string overrun_remedy(const Region& region, const Global& operand, Range bytes) {
  if (bytes.begin < 0) return "the offset is negative: guard it, or check how it is computed";
  if (bytes.begin < region.size)
    return "check the length and any gaps, which run from the end of a row; a last tile must be cut to the data that "
           "is left";
  return fmt::format("check the offset, which {}; a core or a tile that starts past the end has nothing to do",
                     operand.share_site == kNoSite ? "may be in the wrong unit" : "counts elements and not bytes");
}

void report_overrun(Instruction& instruction, const Region& region, const Global& operand, Range bytes, Access access) {
  // One wrong offset usually serves several tensors.
  auto& [last_element, last_fault] = instruction.core.last_overrun;
  const std::int64_t element = element_count(operand.dtype, bytes.begin);
  if (last_fault >= 0 && last_element == element) instruction.spoil_results(last_fault);
  const std::int32_t index = instruction.fault(check::kTensorOverrun, instruction.subject(region), [&] {
    return Wording{.message = fmt::format("{} {} {} `{}`", instruction.call(), verb(access),
                                          bytes.begin < 0 ? "before the start of" : "past the end of", region.name),
                   .label = fmt::format("{} {}", verb(access), describe_elements(region, operand.dtype, bytes)),
                   .seen = fmt::format("`{}` has {} elements of {}", region.name,
                                       element_count(operand.dtype, region.size), name(operand.dtype)),
                   .fix = overrun_remedy(region, operand, bytes)};
  });
  instruction.core.last_overrun = {element, index};
  const std::int64_t share = operand.share - region.data;
  Fault& fault = instruction.core.machine.trace.faults[index];
  if (!region.all().contains(share) && fault.suspect.site == kNoSite) {
    fault.suspect = {operand.share_site, fmt::format("starts the share of {} at element {}, outside `{}`",
                                                     instruction.core.machine.name_of(instruction.core.id),
                                                     element_count(operand.dtype, share), region.name)};
  }
  count_stray_access(instruction.core);
}

/// Allocators round up, so hardware has the rest of a tensor's last block. What is read there is garbage.
bool is_block_overread(const Instruction& instruction, const Region& region, const Ranges& offsets, Access access) {
  return access == Access::read && instruction.pipe != Pipe::s && std::ranges::all_of(offsets, [&](Range row) {
           return region.all().contains(row.begin) && row.end - region.size < kBlockBytes;
         });
}

void check_share(Instruction& instruction, const Region& region, const Global& operand, Range bytes, Access access) {
  const std::int64_t start = operand.share - region.data;
  if (operand.share_bytes == 0 || operand.share_bytes > INT64_MAX / 2) return;
  const Range share{start, start + static_cast<std::int64_t>(operand.share_bytes)};
  if (share.contains(bytes)) return;
  instruction.remark(check::kBeyondDeclared, instruction.subject(region), [&] {
    return Wording{.message = fmt::format("{} {} outside the size that SetGlobalBuffer declares", instruction.call(),
                                          verb(access)),
                   .label = fmt::format("{} {}", verb(access), describe_elements(region, operand.dtype, bytes)),
                   .fix = "check the offset and the length, or declare the true size",
                   .related = {{operand.share_site, "declares " + describe_elements(region, operand.dtype, share)}}};
  });
}

}  // namespace

bool Instruction::admit(const Local& operand, Range bytes, Access access, std::int64_t alignment) {
  if (operand.buffer == kVoidBuffer) {
    spoil_results(std::max(core.machine.trace.faults.first_of(Family::order), 0));
    return false;
  }
  if (operand.buffer == kNoBuffer || operand.buffer >= core.layout.buffers.size()) {
    fault(check::kStrayAddress, {}, [&] {
      return Wording{.message = fmt::format("{} {} a LocalTensor that has no memory", call(), verb(access)),
                     .label = "gets a tensor that nothing was assigned to",
                     .fix = "assign it from AllocTensor, DeQue or Get first"};
    });
    return false;
  }
  const Buffer& holder = buffer(operand);
  check_state(*this, holder, access);
  if (operand.address % alignment != 0) {
    fault(check::kMisaligned, holder.subject(), [&] {
      const std::int64_t offset = operand.address - holder.range.begin;
      return Wording{
          .message = fmt::format("{} {} {} at an address that is not a multiple of {} bytes", call(), verb(access),
                                 facts(holder.space).name, alignment),
          .label = fmt::format("starts at element {} of its buffer, which is byte {}",
                               element_count(operand.dtype, offset), offset),
          .fix = fmt::format("start every tensor in {} at a multiple of {} elements of {}; pad each row to that",
                             facts(holder.space).name, element_count(operand.dtype, alignment), name(operand.dtype))};
    });
  }
  if (bytes.empty()) return true;
  const bool within_ub = core.extent_of(holder.space).contains(bytes);
  if (!within_ub || !holder.range.contains(bytes)) report_overrun(*this, operand, bytes, access, within_ub);
  return within_ub;
}

Region* Instruction::admit(const Global& operand, const Ranges& bytes, Access access) {
  Region* region = core.machine.region_at(operand.address);
  if (region == nullptr) region = core.machine.region_at(operand.share);
  if (region == nullptr) {
    fault(check::kStrayAddress, {}, [&] {
      return Wording{
          .message = fmt::format("{} {} GM through {}", call(), verb(access),
                                 operand.share == nullptr ? "a null pointer" : "an address that is in no tensor"),
          .label =
              operand.share_site == kNoSite ? "gets a GlobalTensor that has no memory" : "leaves the kernel's memory",
          .fix = "call SetGlobalBuffer with one of the kernel's GM arguments first",
          .related = {{operand.share_site, "sets that address"}}};
    });
    count_stray_access(core);
    return nullptr;
  }
  const std::int64_t start = operand.address - region->data;
  if (start % byte_size(operand.dtype) != 0 && pipe != Pipe::s) {
    fault(check::kMisaligned, subject(*region), [&] {
      return Wording{
          .message = fmt::format("{} {} `{}` from the middle of an element", call(), verb(access), region->name),
          .label = fmt::format("starts at byte {}, and {} takes {} bytes", start, name(operand.dtype),
                               byte_size(operand.dtype)),
          .fix = "GM_ADDR points to bytes: cast it to the element type before adding an offset",
          .related = {{operand.share_site, "sets the address"}}};
    });
  }
  if (access != Access::read && !region->writable) {
    remark(check::kReadOnly, subject(*region), [&] {
      return Wording{.message = fmt::format("{} writes `{}`, which the test passes read-only", call(), region->name),
                     .label = "writes to it",
                     .fix = "check the order of the arguments, or pass a writable array"};
    });
  }
  Ranges offsets = bytes;
  for (Range& range : offsets) range = {range.begin + start, range.end + start};
  const Range all = extent(offsets);
  if (all.empty()) return region;
  if (region->all().contains(all)) {
    check_share(*this, *region, operand, all, access);
  } else if (is_block_overread(*this, *region, offsets, access)) {
    remark(check::kBlockOverread, subject(*region), [&] {
      return Wording{.message = fmt::format("{} reads {} bytes past the end of `{}`", call(), all.end - region->size,
                                            region->name),
                     .label = fmt::format("reads {}", describe_elements(*region, operand.dtype, all)),
                     .fix = "DataCopyPad reads exactly the bytes that it is given"};
    });
  } else {
    report_overrun(*this, *region, operand, all, access);
  }
  return region;
}

}  // namespace tileprobe
