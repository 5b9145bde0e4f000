#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/address.h"
#include "base/ranges.h"

namespace tileprobe {

/// Runs blocks as fibers on a fixed number of seats, one at a time, each until it ends or gives way.
class Scheduler {
 public:
  static constexpr std::size_t kStackBytes = std::size_t{1} << 20;

  Scheduler();
  ~Scheduler();

  /// Calls `body(block, seat)` for each block, starting them in the given order. Returns the blocks that were all
  /// left waiting: a deadlock. An exception from `body` is thrown again here.
  std::vector<std::uint32_t> run(std::span<const std::uint32_t> blocks, std::uint32_t seats,
                                 const std::function<void(std::uint32_t, std::uint32_t)>& body);

  /// The seat of the running fiber, or -1 between fibers.
  [[nodiscard]] int seat() const { return running_; }

  /// Whether an address lies on the running fiber's stack.
  [[nodiscard]] bool on_stack(const void* address) const { return stack_.contains(address_of(address)); }

  /// The same, or in the guards around it.
  [[nodiscard]] bool near_stack(const void* address) const;

  void yield();
  void wait_until(const std::function<bool()>& ready);

  /// Ends the running fiber without unwinding it. Safe in a signal handler, as is the next.
  [[noreturn]] void abandon();
  [[noreturn]] void abandon_all();

 private:
  struct Fiber;
  struct Home;

  static void enter();
  void start(Fiber& fiber, std::uint32_t block);
  void resume(int seat);

  std::vector<std::unique_ptr<Fiber>> fibers_;
  std::unique_ptr<Home> home_;
  int running_ = -1;
  Range stack_;
  bool stopped_ = false;
};

}  // namespace tileprobe
