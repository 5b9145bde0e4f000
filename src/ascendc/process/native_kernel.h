#pragma once

#include <functional>
#include <span>

#include "device/adjustable.h"
#include "machine/core_mix.h"

namespace tileprobe {

/// A compiled Ascend C kernel with its scalars. Each run of it is a LaunchProcess.
class NativeKernel : public Executable, public Adjustable {
 public:
  /// Calls the kernel once, given where each argument now lies. It calls no Python.
  using Body = std::function<void(std::span<void* const>)>;

  explicit NativeKernel(Body kernel_body, std::uint64_t key = 0) : body(std::move(kernel_body)), tiling_key(key) {}

  void run(LaunchRecord& record) override;
  [[nodiscard]] std::vector<Snapshot> replay(const LaunchRecord& record,
                                             const Intervention& intervention) const override;
  [[nodiscard]] std::vector<SwappedArguments> with_swapped_arguments() const override;
  [[nodiscard]] std::optional<Location> loop_around(const Location& line) const override;

  [[nodiscard]] const std::vector<ParameterUse>& parameters() const override { return parameters_; }
  [[nodiscard]] std::vector<Snapshot> replay_with(const LaunchRecord& record,
                                                  const Adjustment& adjustment) const override;
  [[nodiscard]] std::optional<Location> assignment_for(const Location& line, std::string_view member) const override;

  const Body body;
  const std::uint64_t tiling_key;
  std::optional<CoreMix> mix;           ///< Set by a launch that overrules what the kernel says about its cores.
  std::vector<double> exact_arguments;  ///< Its float arguments before they were rounded, where that is known.
  Adjustment adjustment;

 private:
  std::vector<ParameterUse> parameters_;
};

/// Refuses a chip whose instructions the machine does not simulate.
void require_native_chip();

}  // namespace tileprobe
