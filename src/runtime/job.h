#pragma once

#include "ir/run/state.h"
#include "runtime/ledger.h"
#include "runtime/routine.h"

namespace tileprobe::runtime {

/// A tensor in GM as a call saw it. The control CPU may have gone on to declare its value again.
struct Binding {
  std::shared_ptr<ir::State::Cell> cell;
  Shape shape;
  Shape valid;
};

/// What one node touched of GM: no more than the valid box of its tile.
struct Touched {
  Box box;
  Shape shape;
};

/// Two reaches that may overlap, and that the compiled code leaves in no order. What they touch will tell.
struct Suspicion {
  Ledger::Entry earlier;
  std::uint32_t reach = 0;
};

/// A task, with what the device needs to run it.
struct Job {
  Task task;
  const Routine* routine = nullptr;
  std::vector<Binding> tensors;
  Shape scalars;
  std::uint32_t waits = 0;  ///< For so many tasks of its device task.
  std::vector<Suspicion> suspicions;
  /// By reach, and filled in as the task runs. Empty unless a suspicion needs it.
  std::vector<Touched> touched;

  /// Gives the function's scalar arguments their values.
  void pass_scalars(ir::State& state) const {
    for (const auto& [value, index] : routine->scalar_arguments) state.scalars[value] = scalars[index];
  }
};

}  // namespace tileprobe::runtime
