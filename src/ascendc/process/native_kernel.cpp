#include "ascendc/process/native_kernel.h"

#include "ascendc/process/kernel.h"
#include "ascendc/process/kernel_type.h"
#include "ascendc/process/launch_process.h"
#include "base/error.h"
#include "device/device.h"
#include "ops/approximation.h"
#include "toolchain/outline.h"

namespace tileprobe {
namespace {

using Purpose = LaunchProcess::Purpose;

/// Whether a diagnosis may have to run the launch again: some garbage has gone where it can do harm.
bool may_need_experiments(const Trace& trace) {
  const auto is_garbage = [&](const TaintedRange& run) {
    return trace.origins[run.taint].is_undefined() || trace.origins[run.taint].is_unintended();
  };
  return !trace.escapes.empty() || std::ranges::any_of(trace.regions, [&](const RegionTrace& region) {
    return std::ranges::any_of(region.tainted, is_garbage);
  });
}

/// A race between cores may be a flag in GM that one of them polls. That shows only when the reader runs first, so
/// both orders are tried; the polls that turn up are then taken as syncs.
std::vector<Site> find_polls(const NativeKernel& kernel, LaunchRecord& record) {
  std::vector<Site> polls = record.trace.polls;
  if (record.trace.ending != LaunchEnd::completed || record.trace.faults.first_of(Family::cores) < 0) return polls;
  Intervention other_order = record.options.intervention;
  other_order.reverse_cores = !other_order.reverse_cores;
  LaunchProcess reversed(kernel, record, other_order, Purpose::probe);
  Trace trace = reversed.receive_trace();
  if (trace.polls.empty()) return polls;
  polls.insert(polls.end(), trace.polls.begin(), trace.polls.end());
  record.trace.sites = std::move(trace.sites);
  return polls;
}

/// The sites whose innermost line is one of these. A file may be given by the end of its path.
std::vector<Site> sites_on(const std::vector<Location>& lines, const Sites& sites) {
  std::vector<Site> found;
  for (Site site = kNoSite + 1; !lines.empty() && site < sites.size(); ++site) {
    if (sites.lines(site).empty()) continue;
    const Location& own = sites.lines(site).front();
    const auto is_own = [&](const Location& line) {
      return line.line == own.line && (line.file == own.file || own.file.ends_with("/" + line.file));
    };
    if (std::ranges::any_of(lines, is_own)) found.push_back(site);
  }
  return found;
}

}  // namespace

void NativeKernel::run(LaunchRecord& record) {
  Device& device = Device::instance();
  Intervention& intervention = record.options.intervention;
  record.options.mix = find_mix(*this);
  std::optional<LaunchProcess> process;
  const auto run_as = [&](Purpose purpose) {
    record.trace = process.emplace(*this, record, intervention, purpose).receive_trace();
  };
  run_as(Purpose::first_run);
  parameters_ = process->parameters();
  // Only a run tells which sites there are.
  intervention.barriers = sites_on(intervention.barrier_lines, record.trace.sites);
  if (!intervention.barriers.empty()) run_as(Purpose::probe);
  if (std::vector<Site> polls = find_polls(*this, record); !polls.empty()) {
    device.add_assumption(
        fmt::format("`{}` waits for other cores by polling GM, which is taken to order them", record.launch.kernel));
    intervention.polls = std::move(polls);
    run_as(Purpose::probe);
  }

  if (device.keeps_all_inputs() || flow::recording() != nullptr || may_need_experiments(record.trace))
    device.keep_inputs(record);
  if (record.trace.approximates) {
    device.add_assumption(
        fmt::format("Rsqrt and Reciprocal are modelled as exact to {} bits; the vendor says that they are approximate, "
                    "and gives no bound",
                    kApproximateBits));
  }
  record_arguments(record, exact_arguments);
  if (flow::recording() != nullptr && record.trace.ending == LaunchEnd::completed) {
    LaunchProcess taping(*this, record, intervention, Purpose::taping, process->habits());
    if (const Trace trace = taping.receive_trace(); trace.ending == LaunchEnd::completed)
      taping.receive_events(trace, record);
  }
  std::vector<std::byte*> targets;
  for (const LaunchTensor& tensor : record.tensors) targets.push_back(tensor.writable ? tensor.data : nullptr);
  process->receive_writes(record.trace, targets);
}

std::vector<Snapshot> NativeKernel::replay(const LaunchRecord& record, const Intervention& intervention) const {
  Intervention in_same_order = intervention;
  in_same_order.polls = record.options.intervention.polls;
  in_same_order.reverse_cores ^= record.options.intervention.reverse_cores;
  LaunchProcess process(*this, record, in_same_order, Purpose::replay);
  const Trace trace = process.receive_trace();
  if (trace.ending == LaunchEnd::out_of_time) return {};
  if (!adjustment.name.empty() && trace.faults.first_of(Family::memory) >= 0) return {};
  std::vector<Snapshot> results;
  std::vector<std::byte*> targets;
  for (const LaunchTensor& tensor : record.tensors) {
    results.push_back(snapshot_of(tensor.before.get(), tensor.bytes));
    targets.push_back(results.back().get());
  }
  process.receive_writes(trace, targets);
  return results;
}

std::vector<Snapshot> NativeKernel::replay_with(const LaunchRecord& record, const Adjustment& change) const {
  NativeKernel adjusted = *this;
  adjusted.adjustment = change;
  return adjusted.replay(record, {});
}

std::optional<Location> NativeKernel::assignment_for(const Location& line, std::string_view member) const {
  return member_assignment(line, member);
}

std::vector<SwappedArguments> NativeKernel::with_swapped_arguments() const {
  const auto* call = body.target<KernelCall>();
  if (call == nullptr) return {};
  const std::vector<KernelParameter>& parameters = call->kernel().parameters;
  std::vector<SwappedArguments> swaps;
  for (std::size_t distance = 1; distance < parameters.size(); ++distance) {
    for (std::size_t i = 0, j = distance; j < parameters.size(); ++i, ++j) {
      const KernelParameter &one = parameters[i], &other = parameters[j];
      const bool are_alike =
          one.is_pointer ? other.is_pointer : !other.is_pointer && one.dtype() && one.dtype() == other.dtype();
      if (!are_alike) continue;
      KernelCall swapped = *call;
      swapped.swap_arguments(i, j);
      swaps.push_back({one.name, other.name, std::make_shared<NativeKernel>(std::move(swapped), tiling_key)});
    }
  }
  return swaps;
}

std::optional<Location> NativeKernel::loop_around(const Location& line) const { return enclosing_loop(line); }

void require_native_chip() {
  const Chip chip = find_chip(Device::instance().options().soc);
  const Chip simulated = find_chip({});
  if (chip.architecture != simulated.architecture)
    refuse("Ascend C is not simulated on the chip `{}`, only on {}", chip.name, simulated.name);
}

}  // namespace tileprobe
