#include "ascendc/cube/unit_flags.h"

#include <fmt/core.h>

namespace tileprobe {

void take_turn(Instruction& instruction, const Local& sums, const Ranges& footprint, int unit_flag) {
  if (unit_flag < 2) return;
  Core& core = instruction.core;
  auto& flags = cube_registers(core).unit_flags;
  const bool is_mmad = instruction.pipe == Pipe::m;
  const std::int64_t start = sums.address + footprint.front().begin;
  const auto first = flags.find(start / kSumFractalBytes);
  // A Fixpipe may start inside a fractal whose flag the one before it has taken down.
  if ((first != flags.end()) == is_mmad && start % kSumFractalBytes == 0) {
    const Site other = is_mmad ? first->second : core.ub.history.at(start).write.site;
    instruction.remark(check::kDeadlock, instruction.buffer(sums).subject(), [&] {
      return Wording{.message = fmt::format("{} waits for a unit flag that {}", instruction.call(),
                                            is_mmad ? "no Fixpipe takes down" : "no Mmad raises"),
                     .label = "never starts on hardware",
                     .fix =
                         "give unitFlag 3 to the last Mmad of a sum and to the Fixpipe that reads it, and 2 to the "
                         "Mmad calls before; or give all of them 0",
                     .related = {{other, is_mmad ? "raises it" : "writes these sums last, and does not raise it"}}};
    });
  }
  core.order.order(is_mmad ? Pipe::fix : Pipe::m, instruction.pipe);
  if (unit_flag != 3) return;
  for (const Range range : footprint) {
    for (std::int64_t fractal = (sums.address + range.begin) / kSumFractalBytes;
         fractal * kSumFractalBytes < sums.address + range.end; ++fractal) {
      flags.erase(fractal);
      if (is_mmad) flags.emplace(fractal, instruction.site);
    }
  }
}

}  // namespace tileprobe
