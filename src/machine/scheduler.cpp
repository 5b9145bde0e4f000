#include "machine/scheduler.h"

#include <ucontext.h>

#include <cstdlib>
#include <exception>
#include <optional>

#include "machine/guarded_memory.h"

namespace tileprobe {
namespace {

// makecontext passes no pointer portably.
thread_local Scheduler* entering = nullptr;

}  // namespace

struct Scheduler::Fiber {
  GuardedMemory stack{kStackBytes};
  ucontext_t context{};
  std::optional<std::uint32_t> block;
  const std::function<bool()>* ready = nullptr;
};

struct Scheduler::Home {
  ucontext_t context{};
  const std::function<void(std::uint32_t, std::uint32_t)>* body = nullptr;
  std::exception_ptr failure;
};

Scheduler::Scheduler() : home_(std::make_unique<Home>()) {}
Scheduler::~Scheduler() = default;

void Scheduler::enter() {
  Scheduler& self = *entering;
  try {
    (*self.home_->body)(*self.fibers_[self.running_]->block, self.running_);
  } catch (...) {
    self.home_->failure = std::current_exception();
    self.stopped_ = true;
  }
  self.abandon();
}

void Scheduler::start(Fiber& fiber, std::uint32_t block) {
  fiber.block = block;
  fiber.ready = nullptr;
  getcontext(&fiber.context);
  fiber.context.uc_stack = {.ss_sp = fiber.stack.data(), .ss_size = kStackBytes};
  fiber.context.uc_link = nullptr;
  makecontext(&fiber.context, enter, 0);
}

void Scheduler::resume(int seat) {
  Fiber& fiber = *fibers_[seat];
  const auto bottom = address_of(fiber.stack.data());
  stack_ = {bottom, bottom + static_cast<std::int64_t>(kStackBytes)};
  entering = this;
  running_ = seat;
  swapcontext(&home_->context, &fiber.context);
  running_ = -1;
}

std::vector<std::uint32_t> Scheduler::run(std::span<const std::uint32_t> blocks, std::uint32_t seats,
                                          const std::function<void(std::uint32_t, std::uint32_t)>& body) {
  home_->body = &body;
  auto next = blocks.begin();
  for (bool moved = true; moved && !stopped_;) {
    moved = false;
    for (std::uint32_t seat = 0; seat < seats && !stopped_; ++seat) {
      if (seat == fibers_.size()) {
        if (next == blocks.end()) break;
        fibers_.push_back(std::make_unique<Fiber>());
      }
      Fiber& fiber = *fibers_[seat];
      // A seat is used again at once, so that blocks which never wait share one stack and one UB.
      do {
        if (!fiber.block && next != blocks.end()) start(fiber, *next++);
        if (!fiber.block || (fiber.ready != nullptr && !(*fiber.ready)())) break;
        resume(static_cast<int>(seat));
        moved = true;
      } while (!fiber.block && !stopped_);
    }
  }
  if (home_->failure) std::rethrow_exception(home_->failure);
  std::vector<std::uint32_t> waiting;
  for (const auto& fiber : fibers_) {
    if (fiber->block && !stopped_) waiting.push_back(*fiber->block);
  }
  return waiting;
}

bool Scheduler::near_stack(const void* address) const { return fibers_[running_]->stack.claims(address); }

void Scheduler::yield() { swapcontext(&fibers_[running_]->context, &home_->context); }

void Scheduler::wait_until(const std::function<bool()>& ready) {
  if (ready()) return;
  Fiber& fiber = *fibers_[running_];
  fiber.ready = &ready;
  yield();
  fiber.ready = nullptr;
}

void Scheduler::abandon() {
  fibers_[running_]->block.reset();
  setcontext(&home_->context);
  std::abort();
}

void Scheduler::abandon_all() {
  stopped_ = true;
  abandon();
}

}  // namespace tileprobe
