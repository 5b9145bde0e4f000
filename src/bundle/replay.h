#pragma once

#include "bundle/bundle.h"
#include "device/record.h"
#include "diagnose/session.h"
#include "ir/run/interpreter.h"

namespace tileprobe::bundle {

/// Writes a bundle's files into a folder, where the compiler and a report find them.
void unpack(const Bundle& bundle, const std::string& folder);

struct Workshop {
  std::string sources;  ///< Where the bundle was unpacked.
  std::string own_headers;
};

/// One run of a bundle on the device, which must be configured for its chip and seed, and keep history.
class Replay {
 public:
  /// Throws CompileError.
  Replay(Bundle bundle, const Workshop& workshop, std::vector<ir::Observer*> observers = {});

  /// Makes the bundle's comparisons. Gives whether they all pass and the launch completed.
  bool compare_in(Session& session) const;

  /// Adds whether the bits are the same. A pass stands only if they are, and if the saved test passed too.
  [[nodiscard]] Report amend(Report report) const;

  /// The bundle with the hashes of this run.
  [[nodiscard]] Bundle hashed(Bundle bundle) const;

  [[nodiscard]] const std::byte* data(std::size_t memory) const { return memories_[memory]->data(); }
  [[nodiscard]] Ranges written(std::size_t memory) const;

  /// What the launch wrote, by parameter. A tensor with gaps is given as its flat memory.
  [[nodiscard]] std::vector<NamedTensor> outputs() const;

 private:
  [[nodiscard]] std::byte* start_of(const View& view) const { return memories_[view.memory]->data() + view.offset; }
  [[nodiscard]] std::optional<std::size_t> region_of(std::size_t memory) const;
  [[nodiscard]] std::string hash(std::size_t memory) const;
  [[nodiscard]] Launch graph_launch(std::vector<ir::Observer*> observers) const;
  [[nodiscard]] Launch native_launch(const std::string& own_headers) const;

  Bundle bundle_;  // Its files are named by where they were unpacked.
  std::vector<std::shared_ptr<GuardedMemory>> memories_;
  std::shared_ptr<const LaunchRecord> record_;
};

}  // namespace tileprobe::bundle
