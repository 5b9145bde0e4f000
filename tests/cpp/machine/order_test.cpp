#include "machine/order.h"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

#include "machine/scheduler.h"

namespace tileprobe {
namespace {

constexpr int kSteps = 40;
using Work = std::bitset<kSteps>;

// The oracle keeps, for each pipe, the explicit set of instructions that it has issued and that it has waited for.
TEST(Ordering, AgreesWithTheTransitiveClosureOfFlags) {
  constexpr Pipe kPipes[] = {Pipe::s, Pipe::v, Pipe::mte2, Pipe::mte3};
  std::mt19937 random(3);
  for (int round = 0; round < 300; ++round) {
    Ordering ordering(0);
    std::array<Work, 4> issued{};
    std::array<Work, 4> awaited{};
    std::vector<std::pair<Clock, Work>> flags;
    std::vector<std::tuple<int, int, std::uint32_t>> instructions;
    for (int step = 0; step < kSteps; ++step) {
      const auto pipe = static_cast<int>(random() % 4);
      if (const auto choice = random() % 3; choice == 0) {
        flags.emplace_back(ordering.signal(kPipes[pipe]), issued[pipe] | awaited[pipe] | awaited[0]);
      } else if (choice == 1 && !flags.empty()) {
        const auto& [clock, work] = flags[random() % flags.size()];
        ordering.wait(kPipes[pipe], clock);
        awaited[pipe] |= work;
      } else {
        for (const auto& [earlier, its_pipe, epoch] : instructions) {
          const bool expected = (pipe == 0 && its_pipe == 0) || awaited[pipe][earlier] || awaited[0][earlier];
          ASSERT_EQ(ordering.precedes(0, kPipes[its_pipe], epoch, kPipes[pipe]), expected);
        }
        issued[pipe].set(step);
        instructions.emplace_back(step, pipe, ordering.epoch(kPipes[pipe]));
      }
    }
  }
}

TEST(Ordering, ASignalToOtherCoresCoversOnlyItsPipe) {
  Ordering sender(0);
  Ordering receiver(1);
  const std::uint32_t store = sender.epoch(Pipe::mte3);
  const std::uint32_t load = sender.epoch(Pipe::mte2);
  EXPECT_FALSE(receiver.precedes(0, Pipe::mte3, store, Pipe::mte2));
  receiver.wait_for_cores(sender.signal_to_cores(Pipe::mte3));
  EXPECT_TRUE(receiver.precedes(0, Pipe::mte3, store, Pipe::mte2));
  EXPECT_FALSE(receiver.precedes(0, Pipe::mte2, load, Pipe::mte3));
  EXPECT_FALSE(receiver.precedes(0, Pipe::mte3, sender.epoch(Pipe::mte3), Pipe::mte2));
}

TEST(Scheduler, ABarrierPassesOnlyIfEveryBlockHasASeat) {
  const std::vector<std::uint32_t> blocks{2, 0, 1};
  for (const std::uint32_t seats : {2U, 3U}) {
    Scheduler scheduler;
    int arrived = 0;
    int passed = 0;
    const auto waiting = scheduler.run(blocks, seats, [&](std::uint32_t, std::uint32_t) {
      ++arrived;
      scheduler.wait_until([&] { return arrived == 3; });
      ++passed;
    });
    EXPECT_EQ(passed, seats == 3 ? 3 : 0);
    EXPECT_EQ(waiting, (seats == 3 ? std::vector<std::uint32_t>{} : std::vector<std::uint32_t>{2, 0}));
  }
}

}  // namespace
}  // namespace tileprobe
