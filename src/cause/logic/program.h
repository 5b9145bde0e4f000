#pragma once

#include "cause/failure.h"

namespace tileprobe::cause::logic {

using flow::Event;
using flow::Id;
using flow::Kind;
using flow::kUnknown;
using flow::Role;

using StepId = std::int32_t;
inline constexpr StepId kNoStep = -1;

/// One op of the source text, with each event in which it ran.
struct Step {
  std::vector<const Event*> executions;
  std::vector<StepId> twins;  ///< The same op of a helper function, as other lines call it.

  [[nodiscard]] const Event& event() const { return *executions.front(); }
};

/// An event takes the element `from` at a position of one of its operands.
struct Hop {
  const Event* event = nullptr;
  int slot = 0;
  std::int64_t position = 0;
  Id from = kUnknown;

  [[nodiscard]] const flow::Ids& operand() const { return event->operands[slot]; }
};

/// The tape of a failure, seen as two programs that start from common inputs: the tested one and the reference.
class Program {
 public:
  explicit Program(const Failure& failure);

  const flow::Tape& tape;
  std::vector<Step> steps;

  [[nodiscard]] StepId step_of(const Event& event) const { return facts_of(event).step; }
  /// Data that was ready before either side began.
  [[nodiscard]] bool is_input(const Event& event) const { return facts_of(event).is_input; }
  /// An input that both sides take.
  [[nodiscard]] bool is_common(const Event& event) const { return facts_of(event).is_common; }
  /// Whether nothing that is compared, and no tensor, depends on it.
  [[nodiscard]] bool is_unused(const Event& event) const { return !facts_of(event).is_used; }
  /// Whether it hands on its operand, if all is computed exactly.
  [[nodiscard]] bool passes_on(const Event& event) const;
  /// In a language of tiles an op takes what its view holds, along either axis. An instruction is told a length of its
  /// own, and takes its operands as they were loaded.
  [[nodiscard]] bool is_instruction(const Event& event) const;

  /// The way of an element back through the events that only pass it on, the nearest first.
  [[nodiscard]] std::vector<Hop> hops_behind(Id id) const;
  [[nodiscard]] Id origin_of(Id id) const;
  /// The first element of an event that is `target`, or hands it on; unknown if there is none.
  [[nodiscard]] Id alias_in(const Event& event, Id target) const;

  /// The arguments of a launch, or its results.
  [[nodiscard]] std::vector<const Event*> tensors_of(std::int32_t launch, Role role) const;
  /// The argument of which this is the result, or the other way round; or null.
  [[nodiscard]] const Event* counterpart(const Event& tensor) const;

 private:
  struct Facts {
    StepId step = kNoStep;
    bool is_input = false;
    bool is_common = false;
    bool is_used = false;
  };

  [[nodiscard]] const Facts& facts_of(const Event& event) const { return facts_[event.index]; }
  void find_steps();
  void find_twins();
  void find_inputs(const Failure& failure);

  std::vector<Facts> facts_;
  std::vector<const Event*> tensors_;
};

/// The first position of an id in a list.
std::optional<std::int64_t> position_in(const flow::Ids& ids, Id id);

}  // namespace tileprobe::cause::logic
