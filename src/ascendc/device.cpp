#include "ascendc/device.h"

#include <cstring>
#include <limits>

#include "ascendc/fault_findings.h"
#include "ascendc/process/launch_process.h"
#include "ascendc/record.h"
#include "base/error.h"

namespace tileprobe {
namespace {

constexpr std::uint32_t kMaxBlocks = 65535;
constexpr std::size_t kKeptBytes = std::size_t{1} << 30;
constexpr std::size_t kKeptLaunches = 1024;

using Purpose = LaunchProcess::Purpose;

bool outlives_its_launch(const Origin& origin) { return origin.kind != Origin::Kind::clean && !origin.is_unintended(); }

/// Taint stays in a tensor between launches, for as long as the host leaves those bytes alone.
void inherit_taint(LaunchTensor& tensor, const LaunchRecord& earlier, Ranges& unclaimed) {
  for (std::size_t i = 0; i < earlier.tensors.size(); ++i) {
    const LaunchTensor& old = earlier.tensors[i];
    if (!old.after || !old.addresses().overlaps(tensor.addresses())) continue;
    const std::int64_t shift = old.addresses().begin - tensor.addresses().begin;
    for (const auto& [range, taint] : earlier.trace.regions[i].tainted) {
      const Origin& origin = earlier.trace.origins[taint];
      if (!outlives_its_launch(origin)) continue;
      for (const Range part : intersect({{range.begin + shift, range.end + shift}}, unclaimed)) {
        if (std::memcmp(tensor.data + part.begin, old.after.get() + part.begin - shift, part.size()) != 0) continue;
        tensor.inherited.emplace_back(
            part, Origin{.kind = origin.kind, .earlier_launch = earlier.number, .earlier_taint = taint});
      }
    }
    unclaimed = subtract(unclaimed, {{shift, shift + static_cast<std::int64_t>(old.bytes)}});
  }
}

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
std::vector<Site> find_polls(LaunchRecord& record) {
  std::vector<Site> polls = record.trace.polls;
  if (record.trace.ending != LaunchEnd::completed || record.trace.faults.first_of(Family::cores) < 0) return polls;
  LaunchProcess reversed(record, {.reverse_cores = true}, Purpose::probe);
  Trace trace = reversed.receive_trace();
  if (trace.polls.empty()) return polls;
  polls.insert(polls.end(), trace.polls.begin(), trace.polls.end());
  record.trace.sites = std::move(trace.sites);
  return polls;
}

std::size_t kept_bytes(const LaunchRecord& record) {
  std::size_t bytes = 0;
  for (const LaunchTensor& tensor : record.tensors)
    bytes += (tensor.before ? tensor.bytes : 0) + (tensor.after ? tensor.bytes : 0);
  return bytes;
}

void forget_tensors(LaunchRecord& record) {
  record.is_replayable = false;
  record.launch.arguments.clear();
  record.launch.body = nullptr;
  for (LaunchTensor& tensor : record.tensors) {
    tensor.before = tensor.after = nullptr;
    tensor.resident = nullptr;
  }
  for (RegionTrace& region : record.trace.regions) region.stores = {};
}

std::string why_not_completed(const LaunchRecord& record, const std::vector<Finding>& findings) {
  if (const auto obstacle = obstacle_of(record)) return obstacle->message;
  return findings.empty() ? "the kernel did not end" : findings.front().message;
}

}  // namespace

Device& Device::instance() {
  // Never destroyed: its launches hold Python objects, which must not be released after the interpreter has gone.
  static auto* const device = new Device;
  return *device;
}

void Device::configure(DeviceOptions options) {
  find_chip(options.soc);
  options_ = std::move(options);
  configured_at_ = std::chrono::steady_clock::now();
}

double Device::seconds_left() const {
  if (options_.timeout <= 0) return std::numeric_limits<double>::infinity();
  return options_.timeout - std::chrono::duration<double>(std::chrono::steady_clock::now() - configured_at_).count();
}

void Device::poison(void* data, std::size_t bytes) {
  fill_with_word(static_cast<std::byte*>(data), bytes, poison_word(options_.seed));
  poisoned_.assign({address_of(data), address_of(data) + static_cast<std::int64_t>(bytes)}, true);
}

void Device::add_assumption(const std::string& assumption) {
  if (std::ranges::count(assumptions_, assumption) == 0) assumptions_.push_back(assumption);
}

bool Device::was_used(const GuardedMemory& memory) const {
  const auto found = used_.find(&memory);
  return found != used_.end() && !found->second.expired();
}

std::shared_ptr<LaunchRecord> Device::prepare(const Launch& launch) {
  if (launch.blocks < 1 || launch.blocks > kMaxBlocks) {
    refuse("`{}` is launched with {} blocks, and the number must be from 1 to {}", launch.kernel, launch.blocks,
           kMaxBlocks);
  }
  auto record = std::make_shared<LaunchRecord>();
  record->number = static_cast<std::int32_t>(history_.size());
  record->launch = launch;
  record->options = {.chip = find_chip(options_.soc),
                     .blocks = launch.blocks,
                     .auto_sync = launch.auto_sync && options_.auto_sync,
                     .seed = options_.seed};
  record->tensors = tensors_of(launch);
  for (LaunchTensor& tensor : record->tensors) {
    poisoned_.visit(tensor.addresses(), [&](Range, bool poisoned) { tensor.may_be_unwritten |= poisoned; });
    Ranges unclaimed{{0, static_cast<std::int64_t>(tensor.bytes)}};
    for (std::size_t i = history_.size(); i > oldest_with_tensors_ && !unclaimed.empty(); --i) {
      inherit_taint(tensor, *history_[i - 1], unclaimed);
    }
  }
  return record;
}

LaunchResult Device::launch(const Launch& launch) {
  const std::shared_ptr<LaunchRecord> record = prepare(launch);
  std::optional<LaunchProcess> process(std::in_place, *record, Intervention{}, Purpose::first_run);
  record->trace = process->receive_trace();
  if (std::vector<Site> polls = find_polls(*record); !polls.empty()) {
    add_assumption(
        fmt::format("`{}` waits for other cores by polling GM, which is taken to order them", launch.kernel));
    record->options.intervention.polls = std::move(polls);
    process.emplace(*record, record->options.intervention, Purpose::probe);
    record->trace = process->receive_trace();
  }

  record->is_replayable = options_.keep_history && may_need_experiments(record->trace);
  std::vector<std::byte*> targets;
  for (LaunchTensor& tensor : record->tensors) {
    if (record->is_replayable) tensor.before = snapshot_of(tensor.data, tensor.bytes);
    targets.push_back(tensor.writable ? tensor.data : nullptr);
  }
  process->receive_writes(record->trace, targets);
  process.reset();
  remember(record);

  LaunchResult result{.completed = record->trace.ending == LaunchEnd::completed, .findings = faults_of(*record)};
  if (!result.completed) result.why_not = why_not_completed(*record, result.findings);
  return result;
}

void Device::remember(const std::shared_ptr<LaunchRecord>& record) {
  for (std::size_t i = 0; i < record->tensors.size(); ++i) {
    LaunchTensor& tensor = record->tensors[i];
    const RegionTrace& region = record->trace.regions[i];
    const bool is_input = region.written.empty() && !region.read.empty();
    if (tensor.resident && (is_input || !region.written.empty())) used_[tensor.resident.get()] = tensor.resident;
    if (options_.keep_history && !is_input) tensor.after = snapshot_of(tensor.data, tensor.bytes);
  }
  if (!options_.keep_history) return;
  history_.push_back(record);
  kept_bytes_ += kept_bytes(*record);
  while (oldest_with_tensors_ + 1 < history_.size() &&
         (kept_bytes_ > kKeptBytes || history_.size() - oldest_with_tensors_ > kKeptLaunches)) {
    kept_bytes_ -= kept_bytes(*history_[oldest_with_tensors_]);
    forget_tensors(*history_[oldest_with_tensors_++]);
    add_assumption("comparisons are traced only to the last 1,024 launches, and to the last 1 GiB of their outputs");
  }
}

}  // namespace tileprobe
