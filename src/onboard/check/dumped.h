#pragma once

// The device's tensors, sorted by the launch that they belong to.

#include <cmath>

#include "dumps/catalog.h"
#include "flow/tape.h"

namespace tileprobe::onboard {

/// How a dump tells what its tensors are.
enum class Scope : std::uint8_t {
  launch,  ///< An operator dump: whole arguments, in order.
  boxes,   ///< .tdump files: boxes of raw tensors.
  tasks,   ///< The args dump of `pl`: the tensors of each task.
  probes,  ///< DumpTensor, by core, `desc` and occurrence.
};

/// The entries that one launch left; or of probes, those of all launches.
struct DumpedLaunch {
  Scope scope = Scope::launch;
  std::vector<const dumps::Entry*> entries;
};

/// Leaves out entries without elements, and those that no device made.
std::vector<DumpedLaunch> launches_in(const dumps::Catalog& catalog);

/// A dumped tensor with its elements, and the place on the tape that it is taken to have.
struct Reading {
  const dumps::Entry* entry = nullptr;
  Tensor values;
  std::int64_t raw_count = 0;  ///< Of the tensor that it is a box of.
  Ranges positions;            ///< In that tensor.

  flow::Ids ids;  ///< Empty while it has no place. Nothing is said of an element whose id is unknown.
  /// Whether the place follows from more than a likeness, so that a difference counts against the device.
  bool is_certain = false;
  bool is_accused = false;  ///< An experiment has shown that its values explain later ones.
  std::string name;         ///< Of the kernel's tensor, if it is one.
  Site shown_at = kNoSite;  ///< The DumpTensor call, if it is of one.

  [[nodiscard]] bool is_input() const { return entry->role == dumps::Role::input; }
  [[nodiscard]] bool is_placed() const { return ids.size() > 0; }
};
using Readings = std::vector<Reading>;

/// "AIV-2" is 2. A log that names no core is taken for core 0's.
std::int64_t core_number(const std::string& core);

/// Those that cannot be read are added to `skipped`.
Readings load_readings(const DumpedLaunch& launch, std::vector<dumps::Skipped>& skipped);

/// How much dumped values look like those of the tape, on a sample.
struct Likeness {
  double share = 0;  ///< Of the elements that are near, among those that are not zero on both sides.
  double error = 0;  ///< The mean, in units of what counts as near.
  double cosine = 0;

  [[nodiscard]] bool is_alike() const { return share >= 0.5; }
  /// Higher for the likelier place, also where none is alike.
  [[nodiscard]] double score() const { return share + (std::abs(cosine) - std::min(error, 1.0)) / 16; }
};

Likeness likeness(std::span<const double> simulated, std::span<const double> dumped, DType dtype);
Likeness likeness(const flow::Tape& tape, const flow::Ids& ids, const Tensor& values);

/// How far a dumped value may lie from the one that the device went on with.
double slack(DType dtype, double value, double text_error);

}  // namespace tileprobe::onboard
