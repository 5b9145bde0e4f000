#include "machine/order.h"

namespace tileprobe {

void join(Clock& into, const Clock& other) {
  for (std::size_t pipe = 0; pipe < kPipeCount; ++pipe) into[pipe] = std::max(into[pipe], other[pipe]);
}

std::string_view name(Pipe pipe) {
  constexpr std::string_view kNames[kPipeCount] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX"};
  return kNames[Ordering::index(pipe)];
}

void join(Frontier& into, const Frontier& other) {
  into.resize(std::max(into.size(), other.size()));
  for (std::size_t core = 0; core < other.size(); ++core) join(into[core], other[core]);
}

Clock Ordering::awaited(Pipe pipe) const {
  Clock clock = done_[index(pipe)];
  join(clock, done_[index(Pipe::s)]);
  return clock;
}

Clock Ordering::signal(Pipe pipe) {
  Clock clock = awaited(pipe);
  clock[index(pipe)] = now_[index(pipe)]++;
  return clock;
}

void Ordering::wait(Pipe pipe, const Clock& clock) { join(done_[index(pipe)], clock); }

void Ordering::drain() {
  for (std::size_t pipe = 0; pipe < kPipeCount; ++pipe) order(static_cast<Pipe>(pipe), Pipe::s);
}

Frontier Ordering::frontier_with(const Clock& own) const {
  Frontier frontier = others_;
  frontier.resize(std::max<std::size_t>(frontier.size(), core_ + 1));
  frontier[core_] = own;
  return frontier;
}

Frontier Ordering::signal_to_cores(Pipe pipe) {
  Clock clock = signal(pipe);
  // The signal is itself issued by S, after S's own earlier work.
  join(clock, signal(Pipe::s));
  return frontier_with(clock);
}

Frontier Ordering::signal_everything() {
  const Clock clock = now_;
  for (std::uint32_t& epoch : now_) ++epoch;
  return frontier_with(clock);
}

void Ordering::wait_for_cores(const Frontier& frontier) {
  join(others_, frontier);
  if (core_ < frontier.size()) wait(Pipe::s, frontier[core_]);
}

}  // namespace tileprobe
