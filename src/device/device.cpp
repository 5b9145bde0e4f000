#include "device/device.h"

#include <cstring>
#include <limits>

#include "base/error.h"
#include "device/bystander.h"
#include "device/fault_findings.h"
#include "device/graph_launch.h"
#include "device/record.h"

namespace tileprobe {
namespace {

constexpr std::size_t kKeptGiB = 1;
constexpr std::size_t kKeptBytes = kKeptGiB << 30;
constexpr std::size_t kKeptLaunches = 1024;
// How far back an unchanged tensor is looked for, to share its snapshot.
constexpr std::size_t kSharingLaunches = 8;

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

std::size_t kept_bytes(const LaunchRecord& record) {
  std::size_t bytes = 0;
  for (const LaunchTensor& tensor : record.tensors)
    bytes += (tensor.before ? tensor.bytes : 0) + (tensor.after && tensor.after != tensor.before ? tensor.bytes : 0);
  return bytes;
}

void forget_tensors(LaunchRecord& record) {
  record.is_replayable = false;
  record.has_tensors = false;
  record.launch.arguments.clear();
  for (LaunchTensor& tensor : record.tensors) {
    tensor.before = tensor.after = nullptr;
    tensor.resident = nullptr;
  }
  for (RegionTrace& region : record.trace.regions) region.stores = {};
}

std::string why_not_completed(const LaunchRecord& record) {
  if (const auto obstacle = obstacle_of(record)) return obstacle->message;
  return record.faults.empty() ? "the kernel did not end" : record.faults.front().message;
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
  auto record = std::make_shared<LaunchRecord>();
  record->number = static_cast<std::int32_t>(history_.size());
  record->launch = launch;
  if (intervention_.one_block) record->launch.blocks = 1;
  record->options = {.chip = find_chip(options_.soc),
                     .blocks = record->launch.blocks,
                     .auto_sync = launch.auto_sync && options_.auto_sync,
                     .seed = options_.seed,
                     .intervention = intervention_};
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
  if (usher() && !is_rehearsal(launch)) usher()(*record);
  const bool has_bystanders = !bystanders().empty() && !is_rehearsal(launch);
  const std::vector<Snapshot> before = has_bystanders ? snapshots_of(*record) : std::vector<Snapshot>{};
  onlooker_.look_at(*record, [&] {
    launch.executable->run(*record);
    record_results(*record);
  });
  record->faults = faults_of(*record);
  remember(record);
  if (has_bystanders) {
    for (const auto& [name, bystander] : bystanders()) bystander(*record, before);
  }

  LaunchResult result{.completed = record->trace.ending == LaunchEnd::completed, .findings = record->faults};
  if (!result.completed) result.why_not = why_not_completed(*record);
  return result;
}

void Device::keep_inputs(LaunchRecord& record) {
  record.is_replayable = options_.keep_history;
  for (LaunchTensor& tensor : record.tensors) tensor.before = record.is_replayable ? snapshot(tensor) : nullptr;
}

Snapshot Device::snapshot(const LaunchTensor& tensor) {
  for (std::size_t back = 1; back <= std::min(kSharingLaunches, history_.size()); ++back) {
    for (const LaunchTensor& old : history_[history_.size() - back]->tensors) {
      const Snapshot& latest = old.after ? old.after : old.before;
      if (!latest || old.addresses() != tensor.addresses()) continue;
      return std::memcmp(latest.get(), tensor.data, tensor.bytes) == 0 ? latest
                                                                       : shelf_.keep(tensor.data, tensor.bytes);
    }
  }
  return shelf_.keep(tensor.data, tensor.bytes);
}

void Device::remember(const std::shared_ptr<LaunchRecord>& record) {
  for (std::size_t i = 0; i < record->tensors.size(); ++i) {
    LaunchTensor& tensor = record->tensors[i];
    const RegionTrace& region = record->trace.regions[i];
    const bool is_input = region.written.empty() && !region.read.empty();
    if (tensor.resident && (is_input || !region.written.empty())) used_[tensor.resident.get()] = tensor.resident;
    if (!options_.keep_history || is_input) continue;
    if (region.written.empty()) {
      tensor.after = tensor.before ? tensor.before : snapshot(tensor);
    } else {
      tensor.after = shelf_.keep(tensor.data, tensor.bytes);
    }
  }
  if (!options_.keep_history) return;
  history_.push_back(record);
  kept_bytes_ += kept_bytes(*record);
  while (oldest_with_tensors_ + 1 < history_.size() &&
         (kept_bytes_ > kKeptBytes || history_.size() - oldest_with_tensors_ > kKeptLaunches)) {
    kept_bytes_ -= kept_bytes(*history_[oldest_with_tensors_]);
    forget_tensors(*history_[oldest_with_tensors_++]);
    add_assumption(
        fmt::format("comparisons are traced only to the last {} launches, and to the last {} GiB of their tensors",
                    kKeptLaunches, kKeptGiB));
  }
}

}  // namespace tileprobe
