#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>

#include "machine/core.h"
#include "machine/recorder.h"
#include "machine/values.h"

namespace tileprobe {

/// One instruction while it runs. It reaches memory only through these accessors, which is where the checks and the
/// tape are, so the meaning of an instruction is plain arithmetic on Values.
class Instruction {
 public:
  Instruction(Core& core, Site site, Pipe pipe, std::initializer_list<Local> sources = {});

  /// Declares a source, beyond those given to the constructor.
  void depends_on(const Local& source) { operands_.at(operand_count_++) = source; }

  /// Makes this instruction's results, and its own faults of the memory family, consequences of that fault.
  void spoil_results(std::int32_t fault);
  [[nodiscard]] bool is_spoiled() const { return spoiled_ != kClean; }
  /// The taint of its results, for those that another instruction stores.
  [[nodiscard]] Taint spoilage() const { return spoiled_; }

  /// Reports a fault of this instruction, whose results are then mere consequences. A fault of the memory family is
  /// folded into the one that spoiled an operand, if there is one.
  template <typename Describe>
  std::int32_t fault(const Check& check, Subject subject, Describe&& describe) {
    const std::int32_t cause = check.family == Family::memory ? earlier_fault() : -1;
    const std::int32_t index = core.raise(check, site, subject, describe, cause);
    spoil_results(index);
    return index;
  }

  /// For a note, or a fault that leaves the results sound.
  template <typename Describe>
  std::int32_t remark(const Check& check, Subject subject, Describe&& describe) {
    return core.raise(check, site, subject, describe);
  }

  /// Checks that an operand exists, is aligned, is the kernel's to use, and holds these bytes. False if the
  /// instruction cannot run at all; it must then call `skip`.
  bool admit(const Local& operand, Range bytes, Access access, std::int64_t alignment = kBlockBytes);

  /// Marks the rest of the destination's buffer as a consequence of the fault that kept the instruction from running.
  void skip(const Local& destination);
  void skip(const Global& destination);

  /// Both take an operand that was admitted.
  Values load(const Local& operand, const Ranges& footprint);
  void store(const Local& operand, const Ranges& footprint, const Values& values, PrecedingWrite how = {});

  /// The tensor that these bytes, counted from the operand's address, belong to; null if there is none.
  Region* admit(const Global& operand, const Ranges& bytes, Access access);

  /// Footprints in GM are offsets into the region.
  Values load(Region& region, DType dtype, const Ranges& footprint);
  /// A load that is no access of its own: the old values under an atomic write.
  Values peek(Region& region, DType dtype, const Ranges& footprint);
  void store(Region& region, const Ranges& footprint, const Values& values, Access access = Access::write);

  /// Whether the buffer's last write goes on beyond this point.
  [[nodiscard]] bool has_fresh_data_at(const Local& operand, std::int64_t address) const;

  [[nodiscard]] Buffer& buffer(const Local& operand) const { return core.layout.buffers[operand.buffer]; }
  [[nodiscard]] Subject subject(const Region& region) const {
    return {Subject::Kind::region, static_cast<std::uint32_t>(core.machine.index_of(region))};
  }
  [[nodiscard]] const std::string& call() const { return core.call(site); }
  [[nodiscard]] Origins& origins() const { return core.machine.trace.origins; }
  /// Whether hardware is bound to finish that access before this instruction starts.
  [[nodiscard]] bool follows(const Stamp& earlier) const { return earlier.precedes(pipe, core.order); }
  [[nodiscard]] Stamp stamp(Access access) const {
    return {core.order.epoch(pipe), core.id, site, pipe, access, number_};
  }

  Core& core;
  const Site site;
  const Pipe pipe;
  std::unique_ptr<Recorder> recorder;  ///< Null unless the launch is being recorded.
  /// Whether what a store writes is known; a write through a raw pointer is announced before it happens.
  bool knows_values = true;
  bool is_cached = pipe == Pipe::s;  ///< Whether it reaches GM through the scalar cache.

 private:
  [[nodiscard]] std::int32_t earlier_fault() const;
  Taint first_use(Taint taint, const Local& operand, const Ranges& footprint, std::int64_t address);
  void taint_garbage(Region& region, Range range, std::int64_t offset, Values& values);

  std::uint32_t number_;
  std::array<Local, 4> operands_{};
  std::size_t operand_count_ = 0;
  Taint spoiled_ = kClean;
};

}  // namespace tileprobe
