#include "ascendc/host/extension.h"

#include <cmath>
#include <cstdio>
#include <iostream>
#include <set>
#include <utility>

#include "ascendc/host/host.h"
#include "ascendc/host/launches.h"
#include "ascendc/host/program.h"
#include "ascendc/module/module.h"
#include "ascendc/process/native_kernel.h"
#include "device/device.h"
#include "toolchain/late_binding.h"
#include "toolchain/library.h"

namespace tileprobe {
namespace {

const Embedder* current_embedder = nullptr;
std::set<const SourceFiles*> without_auto_sync;

Binary build_unit(BuildRequest request) {
  require_native_chip();
  request.binds_late = true;
  return build(for_host_code(std::move(request)));
}

}  // namespace

Unit::Unit(BuildRequest request, bool auto_sync) : binary_(build_unit(std::move(request))), auto_sync_(auto_sync) {}

void Unit::load() {
  library_.emplace(binary_);
  if (!auto_sync_) without_auto_sync.insert(binary_.files.get());
}

void Unit::initialize() { kernels_ = initialize_kernels(*library_); }

const Embedder* embedder() { return current_embedder; }

std::optional<LentTensor> lent_tensor(const void* address, bool whole) {
  return embedder() != nullptr && address != nullptr ? embedder()->tensor_at(address, whole) : std::nullopt;
}

EmbeddedEnding run_embedded(const Embedder& embedder, const std::function<void()>& code) {
  const auto guarded = [&] {
    try {
      code();
    } catch (const Abandoned&) {
      return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
  };
  struct Scope {
    const Embedder* outer;
    ~Scope() { current_embedder = outer; }
  } const scope{std::exchange(current_embedder, &embedder)};
  if (program_is_running()) return {{.status = guarded()}};

  const double seconds = Device::instance().seconds_left();
  const Ending ending = run_on_fiber(guarded, std::isinf(seconds) ? std::nullopt : std::optional(seconds));
  std::cout.flush();
  std::fflush(nullptr);
  host().configurations.clear();
  host().unawaited_launch.reset();
  return {ending, std::exchange(host().device_failed, false) ? host().failed_launch : ""};
}

bool has_auto_sync(const Kernel& kernel) {
  return without_auto_sync.empty() ||
         !without_auto_sync.contains(source_files_at(reinterpret_cast<const void*>(kernel.entry)).get());
}

TILEPROBE_API void tileprobe_fill_slot(LateSlot* slot) {
  // A kernel cannot call into another source, and its process has no Python to ask.
  if (!tileprobe_on_host()) std::abort();
  if (embedder() == nullptr) {
    stop_program(demangle(slot->symbol) + " is called, but none of the sources defines it",
                 stack_above(__builtin_frame_address(0)));
  }
  slot->target = embedder()->function(slot->symbol, stack_above(__builtin_frame_address(0)));
}

}  // namespace tileprobe
