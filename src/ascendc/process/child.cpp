#include "ascendc/process/child.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "ascendc/calls/arithmetic.h"
#include "ascendc/calls/call.h"
#include "ascendc/calls/early_flags.h"
#include "ascendc/cube/parameters.h"
#include "ascendc/process/hooks.h"
#include "ascendc/process/launch_events.h"
#include "ascendc/process/watchdog.h"
#include "base/error.h"
#include "base/file.h"
#include "device/device.h"
#include "machine/scalar.h"

namespace tileprobe {
namespace {

using Purpose = LaunchProcess::Purpose;

constexpr std::size_t kLargeBytes = std::size_t{1} << 20;

/// Puts a tensor between guards. The whole pages of a large one are moved, not copied; only this process sees that.
std::shared_ptr<GuardedMemory> relocate(std::byte* data, std::size_t bytes, bool writable) {
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  const bool is_large = bytes >= kLargeBytes;
  // A small tensor starts on a page, as aligned as a device's would be, but in step with its poison.
  const std::int64_t skew =
      address_of(data) % (is_large ? static_cast<std::int64_t>(GuardedMemory::kHugePageBytes) : kWordBytes);
  auto memory = std::make_shared<GuardedMemory>(bytes, skew);
  const auto size = static_cast<std::int64_t>(bytes);
  Range moved{round_up(skew, page) - skew, (skew + size) / page * page - skew};
  if (!is_large || !writable ||
      mremap(data + moved.begin, moved.size(), moved.size(), MREMAP_MAYMOVE | MREMAP_FIXED,
             memory->data() + moved.begin) == MAP_FAILED) {
    moved = {};
  }
  for (const Range rest : subtract({{0, size}}, as_set({moved})))
    std::memcpy(memory->data() + rest.begin, data + rest.begin, rest.size());
  return memory;
}

Region region_of(const LaunchTensor& tensor, Purpose purpose) {
  Region region;
  region.name = tensor.name;
  region.passed_as = tensor.dtype.value_or(DType::u8);
  region.writable = tensor.writable;
  region.may_be_unwritten = tensor.may_be_unwritten;
  region.storage = tensor.resident;
  if (tensor.resident) {
    region.data = tensor.data;
    if (purpose == Purpose::replay) {
      tensor.resident->open(tensor.data, tensor.bytes);
      std::memcpy(region.data, tensor.before.get(), tensor.bytes);
    }
  } else {
    region.storage =
        relocate(purpose == Purpose::replay ? tensor.before.get() : tensor.data, tensor.bytes, tensor.writable);
    region.data = region.storage->data();
  }
  region.size = static_cast<std::int64_t>(tensor.bytes);
  return region;
}

void inherit_taint(Machine& machine, const LaunchRecord& record) {
  for (std::size_t i = 0; i < record.tensors.size(); ++i) {
    Region& region = machine.regions[i];
    for (const auto& [range, origin] : record.tensors[i].inherited) {
      region.taint.assign(range, machine.trace.origins.add(origin));
      if (origin.is_undefined() && machine.garbage_word() != machine.poison)
        fill_with_word(region.data + range.begin, range.size(), machine.garbage_word());
    }
  }
}

std::vector<void*> argument_addresses(const Machine& machine, const LaunchRecord& record) {
  std::vector<void*> addresses;
  for (const GmArgument& argument : record.launch.arguments) {
    const std::size_t region = record.region_of(argument);
    addresses.push_back(region == record.tensors.size()
                            ? nullptr
                            : machine.regions[region].data + (argument.data - record.tensors[region].data));
  }
  return addresses;
}

[[gnu::noinline]] void on_watched_access(const void* address, std::size_t bytes, Access access, const void* frame) {
  const Call call("scalar code", frame, access == Access::write ? nullptr : address);
  announce_access(call.core, call.site, address, bytes, access);
}

void on_access(const void* address, std::size_t bytes, bool write, const void* frame) {
  Core* core = running.machine->core();
  const Access access = write ? Access::write : Access::read;
  if (core != nullptr && running.in_simulator == 0 && is_watched(*core, address, bytes, access))
    on_watched_access(address, bytes, access, frame);
}

void on_divide_by_zero(const void* frame) {
  if (!in_kernel()) return;
  const Call call("a scalar division", frame);
  announce_division_by_zero(call.core, call.site);
}

/// Writes to the parent. Large ranges are lent to the pipe page by page, which saves a copy.
class Sender {
 public:
  explicit Sender(int channel) : channel_(channel) {}

  void send(const void* data, std::size_t bytes) {
    const auto* start = static_cast<const std::byte*>(data);
    if (bytes < kLargeBytes / 16) {
      buffer_.insert(buffer_.end(), start, start + bytes);
      if (buffer_.size() >= kLargeBytes) flush();
      return;
    }
    flush();
    for (iovec rest{const_cast<std::byte*>(start), bytes}; rest.iov_len > 0;) {
      const ssize_t sent = vmsplice(channel_, &rest, 1, 0);
      if (sent < 0) return put({static_cast<std::byte*>(rest.iov_base), rest.iov_len});
      rest = {static_cast<std::byte*>(rest.iov_base) + sent, rest.iov_len - sent};
    }
  }

  void flush() {
    put(buffer_);
    buffer_.clear();
  }

 private:
  void put(std::span<const std::byte> bytes) const {
    if (!write_all(channel_, {reinterpret_cast<const char*>(bytes.data()), bytes.size()})) _exit(1);
  }

  int channel_;
  std::vector<std::byte> buffer_;
};

/// The sites whose call stacks begin with these lines.
std::vector<Site> sites_under(const std::vector<Location>& lines, const LaunchRecord& record) {
  std::vector<Site> found;
  for (Site site = kNoSite + 1; !lines.empty() && site < record.trace.sites.size(); ++site) {
    if (std::ranges::mismatch(lines, record.trace.sites.lines(site)).in1 == lines.end()) found.push_back(site);
  }
  return found;
}

Machine& run_kernel(const NativeKernel& kernel, const LaunchRecord& record, const Intervention& intervention,
                    Purpose purpose, const Habits& habits) {
  std::vector<Region> regions;
  for (const LaunchTensor& tensor : record.tensors) regions.push_back(region_of(tensor, purpose));
  MachineOptions options = record.options;
  options.intervention = intervention;
  // Never freed: the pipe may still hold its pages when this process ends.
  Machine& machine = *new Machine(options, std::move(regions), record.trace.sites);
  inherit_taint(machine, record);
  const std::vector<void*> addresses = argument_addresses(machine, record);
  if (flow::recording() != nullptr && purpose != Purpose::replay) {
    machine.habits = habits;
    follow_scalar_arithmetic();
  }
  if (purpose == Purpose::taping) start_taping(machine, record, kernel.exact_arguments);

  parameter_log = {.adjustment = kernel.adjustment, .adjusted_sites = sites_under(kernel.adjustment.lines, record)};
  running.machine = &machine;
  running.tiling_key = kernel.tiling_key;
  running.in_simulator = 1;
  set_kernel_hooks({.access = on_access, .divide_by_zero = on_divide_by_zero});
  start_watchdog(Device::instance().seconds_left(), Device::instance().options().timeout);
  machine.run([&](Core& core) {
    enter_kernel(core);
    kernel.body(addresses);
    running.in_simulator = 1;
  });
  stop_watchdog(machine);
  blame_early_flags(machine);
  return machine;
}

void send_writes(Wire& wire, const Machine& machine) {
  for (std::size_t i = 0; i < machine.regions.size(); ++i) {
    for (const Range range : machine.trace.regions[i].written)
      wire.bytes(machine.regions[i].data + range.begin, range.size());
  }
}

}  // namespace

void run_child(const NativeKernel& kernel, const LaunchRecord& record, const Intervention& intervention,
               Purpose purpose, const Habits& habits, int channel) {
  if (purpose != Purpose::first_run) dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
  Sender sender(channel);
  Wire wire([&](void* data, std::size_t bytes) { sender.send(data, bytes); });
  std::string failure;
  const std::size_t first_event = purpose == Purpose::taping ? flow::recording()->tape.events().size() : 0;
  Machine* machine = nullptr;
  try {
    machine = &run_kernel(kernel, record, intervention, purpose, habits);
  } catch (const std::bad_alloc&) {
    failure = "there is not enough memory";
  } catch (const std::exception& error) {
    failure = error.what();
  } catch (...) {
    failure = "it throws an exception";
  }
  std::fflush(stdout);
  wire(failure);
  if (machine != nullptr) {
    std::vector<ParameterUse> parameters;
    for (const auto& entry : parameter_log.uses) parameters.push_back(entry.second);
    wire(machine->trace, machine->habits ? *machine->habits : machine->habits.emplace(), parameters);
    if (purpose == Purpose::taping) {
      send_events(wire, *machine, record, first_event);
    } else {
      send_writes(wire, *machine);
    }
  }
  sender.flush();
  _exit(0);
}

}  // namespace tileprobe
