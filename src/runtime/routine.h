#pragma once

// A function, made ready for the cores once for all its calls.

#include <optional>

#include "ir/usage.h"
#include "machine/flags.h"
#include "machine/fractals.h"
#include "passes/footprint.h"
#include "runtime/runtime.h"

namespace tileprobe::runtime {

inline constexpr std::size_t kSpaceCount = static_cast<std::size_t>(ir::Space::bias) + 1;

/// Where a tile lies.
struct Place {
  ir::Space space = ir::Space::global;  ///< Private scratch in GM has bytes of its own, counted for each function.
  Range bytes;
  /// False for scratch, and for a tile at an address that the chip lacks. Those are kept aside.
  bool is_on_chip = false;
  std::optional<FractalLayout> fractals;  ///< Of each matrix of the tile. Without them it is row-major and dense.
};

/// By value. Only tiles have one.
using Places = std::unordered_map<ir::Value, Place>;

/// One node of a function.
struct Command {
  enum class Kind : std::uint8_t { argument, work, set_flag, wait_flag, barrier, full_barrier };

  const ir::Node* node = nullptr;
  Kind kind = Kind::argument;
  Pipe pipe = Pipe::s;  ///< That executes it.
  Event event;
  std::int64_t flag = 0;
  std::vector<const Place*> operands;  ///< Null for a tensor in GM.
  std::vector<const Place*> results;
  std::optional<Box> window;         ///< The part of its tile that a `view` reads, if that is known before the run.
  std::vector<ir::Value> last_uses;  ///< The tiles that nothing needs after it.
  bool is_in_place = false;          ///< A result lies in the bytes of an operand.

  // Its place in the order of the core.
  std::uint32_t epoch = 0;
  Clock awaited{};

  [[nodiscard]] bool follows(const Command& earlier) const {
    return awaited[Ordering::index(earlier.pipe)] >= earlier.epoch;
  }
};

struct Routine {
  /// Refuses a function that no core could execute.
  Routine(const ir::Node& function, const ir::Graph& graph, const ir::Usage& usage, const Options& options);
  Routine(const Routine&) = delete;

  const ir::Node& function;
  /// Each with its index in a call.
  std::vector<std::pair<ir::Value, std::size_t>> tensor_arguments, scalar_arguments;
  Places places;
  std::vector<Command> commands;  ///< One for each node.
  std::vector<passes::Reach> reaches;
  bool needs_cube = false;
  bool needs_vector = false;
  std::int64_t cycles = 0;
  /// What is wrong on the chip, whatever the arguments. They name no call.
  std::vector<Hazard> hazards;
};

}  // namespace tileprobe::runtime
