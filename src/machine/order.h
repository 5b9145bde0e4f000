#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace tileprobe {

enum class Pipe : std::uint8_t { s, v, m, mte1, mte2, mte3, fix };
inline constexpr std::size_t kPipeCount = 7;

/// As Ascend C spells it: "MTE2".
std::string_view name(Pipe pipe);

/// For each pipe of one core, the last epoch that is known to be complete.
using Clock = std::array<std::uint32_t, kPipeCount>;

/// The same for every core. Cores past its end are at zero.
using Frontier = std::vector<Clock>;

void join(Clock& into, const Clock& other);
void join(Frontier& into, const Frontier& other);

/// Happens-before, as one core knows it. Instructions run in program order; this says which of them hardware would
/// be bound to keep in that order. A pipe's work between two of its signals is one epoch.
class Ordering {
 public:
  explicit Ordering(std::uint32_t core) : core_(core) { now_.fill(1); }

  [[nodiscard]] std::uint32_t epoch(Pipe pipe) const { return now_[index(pipe)]; }

  /// Whether that epoch is complete before the next instruction of `pipe` starts.
  [[nodiscard]] bool precedes(std::uint32_t core, Pipe earlier, std::uint32_t epoch, Pipe pipe) const {
    if (core != core_) return core < others_.size() && others_[core][index(earlier)] >= epoch;
    if (earlier == Pipe::s && pipe == Pipe::s) return true;
    // S issues everything, so what it has waited for precedes the later work of every pipe.
    return std::max(done_[index(pipe)][index(earlier)], done_[index(Pipe::s)][index(earlier)]) >= epoch;
  }

  /// What is complete before the next instruction of the pipe starts.
  [[nodiscard]] Clock awaited(Pipe pipe) const;
  /// What is complete once all earlier work of the pipe is.
  Clock signal(Pipe pipe);
  void wait(Pipe pipe, const Clock& clock);
  void order(Pipe earlier, Pipe later) { wait(later, signal(earlier)); }
  void drain();

  Frontier signal_to_cores(Pipe pipe);
  /// Everything that this core has issued, complete or not.
  Frontier signal_everything();
  /// A wait for other cores stops all issue, so it holds for every pipe.
  void wait_for_cores(const Frontier& frontier);

  static std::size_t index(Pipe pipe) { return static_cast<std::size_t>(pipe); }

 private:
  [[nodiscard]] Frontier frontier_with(const Clock& own) const;

  std::uint32_t core_;
  Clock now_{};
  std::array<Clock, kPipeCount> done_{};
  Frontier others_;
};

}  // namespace tileprobe
