// A launch from a native program, in its three steps.
#include "ascendc/host/launches.h"

#include <unwind.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "acl/acl.h"
#include "ascendc/host/extension.h"
#include "ascendc/host/fiber.h"
#include "ascendc/host/host.h"
#include "ascendc/process/kernel.h"
#include "ascendc/process/kernel_type.h"
#include "ascendc/process/native_kernel.h"
#include "device/device.h"
#include "device/record.h"
#include "device/submit.h"
#include "machine/memory.h"

namespace tileprobe {
namespace {

std::vector<Configuration>& configurations() {
  const std::lock_guard lock(host().mutex);
  return host().configurations[std::this_thread::get_id()];
}

GmArgument as_argument(const Allocation& allocation) {
  return {.name = allocation.name,
          .data = allocation.memory->data(),
          .bytes = allocation.memory->size(),
          .resident = allocation.memory};
}

void apply_kernel_mode(NativeKernel& kernel) {
  const std::optional<CoreMix> mode = host().kernel_mode;
  if (find_mix(kernel).cubes > 0) {
    kernel.mix = mode;
  } else if (!mode || mode->cubes > 0) {
    Device::instance().add_assumption("CPU mode is not set to AIV_MODE, but its kernels ran on vector cores only");
  }
}

/// Puts one launch together from the values that the kernel was called with.
class Launcher {
 public:
  Launcher(const HostCall& call, const Kernel& kernel) : call_(call), kernel_(kernel), body_(kernel) {}

  /// False if the device could not have run the kernel with this argument.
  bool add(const KernelParameter& parameter, const void* value) {
    const void* pointer = parameter.is_pointer ? *static_cast<const void* const*>(value) : nullptr;
    Allocation* allocation = pointer != nullptr ? host().allocations.near(pointer) : nullptr;
    if (allocation != nullptr && allocation->place != Place::host) {
      add_pointer(parameter, pointer, *allocation);
      return true;
    }
    if (std::optional<LentTensor> tensor = lent_tensor(pointer, false); tensor && tensor->on_device) {
      body_.add_pointer(memories_.size(), static_cast<const std::byte*>(pointer) - tensor->memory.data);
      memories_.emplace_back(std::move(tensor->memory)).name = parameter.name;
      return true;
    }
    // A pointer that was never set does no harm until the kernel uses it, as with many a `workspace`.
    body_.add_value(value, parameter.is_pointer ? sizeof pointer : parameter.size);
    if (allocation == nullptr && !is_readable(pointer)) return true;
    report_host_pointer(parameter, pointer);
    return false;
  }

  Launch finish(std::uint32_t blocks) {
    for (const Allocation& allocation : host().allocations.live()) {
      if (allocation.place != Place::host && index_of(allocation) == memories_.size()) add_unnamed(allocation);
    }
    const auto native = std::make_shared<NativeKernel>(body_, host().tiling_key);
    if (std::exchange(host().is_cpu_mode, false)) apply_kernel_mode(*native);
    return {.kernel = kernel_.name,
            .blocks = blocks,
            .auto_sync = host().auto_sync && has_auto_sync(kernel_),
            .arguments = memories_,
            .executable = native,
            .stack = call_.stack};
  }

 private:
  [[nodiscard]] std::size_t index_of(const Allocation& allocation) const {
    return std::ranges::find(memories_, allocation.memory, &GmArgument::resident) - memories_.begin();
  }

  void add_pointer(const KernelParameter& parameter, const void* pointer, Allocation& allocation) {
    const std::size_t index = index_of(allocation);
    body_.add_pointer(index, static_cast<const std::byte*>(pointer) - allocation.memory->data());
    if (index < memories_.size()) return;
    allocation.name = parameter.name;
    GmArgument& memory = memories_.emplace_back(as_argument(allocation));
    // GM_ADDR points to bytes, whatever the memory holds.
    if (const auto dtype = parameter.dtype(); dtype && dtype != DType::u8 && memory.bytes % parameter.size == 0) {
      memory.dtype = dtype;
      memory.shape = {static_cast<std::int64_t>(memory.bytes / parameter.size)};
    }
    if (allocation.freed_at) report_use_after_free(call_, allocation, fmt::format("{} is given", kernel_.name));
  }

  void add_unnamed(const Allocation& allocation) {
    memories_.push_back(as_argument(allocation));
    memories_.back().name = fmt::format("allocation {}", memories_.size());
  }

  void report_host_pointer(const KernelParameter& parameter, const void* pointer) const {
    const std::optional<Block> block = host().heap.block_at(pointer);
    call_.report({.cause = Cause::argument_mismatch,
                  .message = fmt::format("`{}` of {} points to host memory, which a kernel cannot reach",
                                         parameter.name, kernel_.name),
                  .label = "passes the host's pointer",
                  .fix = embedder() != nullptr ? "move the tensor to the device first"
                                               : "pass memory from aclrtMalloc, or from GmAlloc in CPU mode"},
                 block ? block->allocated_at : CallStack{}, "allocates it on the host");
  }

  const HostCall& call_;
  const Kernel& kernel_;
  KernelCall body_;
  std::vector<GmArgument> memories_;
};

bool check_blocks(const HostCall& call, const Kernel& kernel, std::uint64_t blocks) {
  if (blocks >= 1 && blocks <= kMaxBlocks) return true;
  call.report({.cause = Cause::api_misuse,
               .message = fmt::format("{} is launched on {} blocks", kernel.name, static_cast<std::int64_t>(blocks)),
               .label = "runs nothing",
               .fix = fmt::format("launch from 1 to {} blocks", kMaxBlocks)});
  return false;
}

LaunchResult submit_and_spoil(const Launch& launch) {
  constexpr std::byte kFlipped{0x55};  // Changes the exponent of any float.
  constexpr std::byte kTrue{1};        // Would still be true with those bits flipped.
  LaunchResult result = submit(launch);
  const LaunchRecord& record = *Device::instance().history().back();
  for (std::size_t index = 0; index < std::min(record.tensors.size(), record.trace.regions.size()); ++index) {
    for (const Range run : record.trace.regions[index].written) {
      for (std::byte& byte : std::span(record.tensors[index].data + run.begin, run.size()))
        byte = byte == kTrue ? std::byte{0} : byte ^ kFlipped;
    }
  }
  return result;
}

/// An operator's entry takes its tiling last. Unit tests fill that by hand, and count on GmAlloc's fresh file for
/// zeros.
void clear_unset_tiling(const Kernel& kernel, std::span<const std::string> arguments) {
  if (!host().server || !host().is_cpu_mode || kernel.parameters.empty()) return;
  const KernelParameter& last = kernel.parameters.back();
  if (!last.is_pointer || last.name.find("iling") == std::string::npos) return;
  const Allocation* tiling = host().allocations.near(*reinterpret_cast<void* const*>(arguments.back().data()));
  if (tiling == nullptr || tiling->place != Place::both || tiling->freed_at) return;
  std::byte* data = tiling->memory->data();
  const Range all{0, static_cast<std::int64_t>(tiling->memory->size())};
  const Ranges unset = find_word(data, all, poison_word(Device::instance().options().seed));
  for (const Range run : unset) std::memset(data + run.begin, 0, run.size());
  if (unset.empty()) return;
  Device::instance().add_assumption(
      fmt::format("what the test leaves unset in `{}`, from byte {} on, is 0 as in the vendor's CPU mode", last.name,
                  unset[0].begin));
}

// Why the launch did not complete, if it did not.
std::optional<std::string> run(const HostCall& call, const Kernel& kernel, std::uint64_t blocks,
                               std::span<const std::string> arguments) {
  clear_unset_tiling(kernel, arguments);
  Launcher launcher(call, kernel);
  bool valid = check_blocks(call, kernel, blocks);
  for (std::size_t i = 0; i < arguments.size(); ++i)
    valid = launcher.add(kernel.parameters[i], arguments[i].data()) && valid;
  if (!valid) return "its arguments are not valid";
  const Launch launch = launcher.finish(static_cast<std::uint32_t>(blocks));
  LaunchResult result;
  std::cout.flush();
  off_fiber([&] { result = host().spoils_results ? submit_and_spoil(launch) : submit(launch); });
  host().unawaited_launch = call.stack;
  return result.completed ? std::nullopt : std::optional(result.why_not);
}

aclError run_queued(const HostCall& call, const Kernel& kernel, std::uint64_t blocks,
                    std::span<const std::string> arguments) {
  if (host().device_failed) return ACL_ERROR_RT_VECTOR_CORE_EXCEPTION;
  const std::optional<std::string> why_not = run(call, kernel, blocks, arguments);
  if (!why_not) return ACL_SUCCESS;
  host().device_failed = true;
  host().failed_launch = fmt::format("kernel {} did not complete: {}", kernel.name, *why_not);
  warn(host().failed_launch);
  return call.fail(ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, host().failed_launch);
}

}  // namespace

void stop_program(std::string why, const CallStack& stack) {
  if (!program_is_running()) std::abort();
  end_program({EXIT_FAILURE, std::move(why), stack});
}

void launch_configured(const Kernel& kernel, const void* const* arguments) {
  configurations().back().taken = true;
  // A graph keeps the arguments as they are now.
  std::vector<std::string> values;
  for (const KernelParameter& parameter : kernel.parameters)
    values.emplace_back(static_cast<const char*>(*arguments++), parameter.is_pointer ? sizeof(void*) : parameter.size);
  HostCall("the launch", configurations().back().stack)
      .queue([kernel, blocks = configurations().back().blocks, values = std::move(values)](const HostCall& call) {
        return run_queued(call, kernel, blocks, values);
      });
}

TILEPROBE_API void tileprobe_push_launch(std::uint64_t blocks, const void* frame) {
  configurations().push_back({blocks, stack_above(frame)});
}

TILEPROBE_API void tileprobe_launch(const glue::Kernel* described, void* inside, const void* const* arguments) {
  Kernel kernel(*described);
  kernel.entry = reinterpret_cast<glue::Function>(_Unwind_FindEnclosingFunction(inside));
  if (configurations().empty()) {
    CallStack stack = stack_above(__builtin_frame_address(0));
    std::shift_left(stack.begin(), stack.end(), 2);  // The glue, and the kernel itself.
    stop_program(fmt::format("kernel {} is called like a function, without <<<>>> or ICPU_RUN_KF", kernel.name), stack);
  }
  launch_configured(kernel, arguments);
}

TILEPROBE_API void tileprobe_finish_launch() {
  const Configuration finished = configurations().back();
  configurations().pop_back();
  if (!finished.taken) stop_program("what is launched here is not a __global__ function", finished.stack);
}

}  // namespace tileprobe
