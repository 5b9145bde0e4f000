#include "ascendc/module/module.h"

#include <map>
#include <mutex>
#include <utility>

#include "ascendc/process/hooks.h"
#include "ascendc/process/native_kernel.h"
#include "base/error.h"
#include "device/submit.h"
#include "toolchain/library.h"

namespace tileprobe {

struct LoadedKernels {
  Library library;
  std::vector<Kernel> kernels;
};

namespace {

// Where the static objects of the library that is being loaded register its kernels.
thread_local std::vector<Kernel> registered;

// Nothing is ever unloaded, so a source that is compiled in a loop must be loaded only once.
std::shared_ptr<const LoadedKernels> load_kernels(const Binary& binary) {
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<const LoadedKernels>> loaded;
  const std::lock_guard lock(mutex);
  if (const auto found = loaded.find(binary.key); found != loaded.end()) return found->second;
  const auto fresh = std::make_shared<LoadedKernels>(LoadedKernels{Library(binary)});
  fresh->kernels = initialize_kernels(fresh->library);
  return loaded[binary.key] = fresh;
}

std::string join(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + name;
  return list;
}

}  // namespace

TILEPROBE_API void tileprobe_register_kernel(const glue::Kernel* kernel) { registered.emplace_back(*kernel); }

std::vector<Kernel> initialize_kernels(const Library& library) {
  std::vector<Kernel> outer = std::exchange(registered, {});  // A constructor may have another library loaded.
  library.initialize();
  return std::exchange(registered, std::move(outer));
}

Module::Module(BuildRequest request, bool auto_sync) : auto_sync_(auto_sync) {
  require_native_chip();
  request.routed = instrumentation_names();
  request.wide_lines = Device::instance().intervention().wide_lines;
  request.poll = Device::instance().options().poll;
  loaded_ = load_kernels(build(request));
  source_ = request.sources.front().filename();
}

std::vector<std::string> Module::kernel_names() const {
  std::vector<std::string> names;
  for (const Kernel& kernel : loaded_->kernels) names.push_back(kernel.name);
  return names;
}

const Kernel& Module::find(const std::string& name) const {
  std::vector<const Kernel*> exact;
  std::vector<const Kernel*> nested;
  for (const Kernel& kernel : loaded_->kernels) {
    if (kernel.name == name) exact.push_back(&kernel);
    if (kernel.name.ends_with("::" + name)) nested.push_back(&kernel);
  }
  const std::vector<const Kernel*>& found = exact.empty() ? nested : exact;
  if (loaded_->kernels.empty()) refuse("{} has no kernel {}: it defines no __global__ function", source_, name);
  if (found.empty()) refuse("{} has no kernel {}: it has {}", source_, name, join(kernel_names()));
  if (found.front()->entry == nullptr) {
    refuse("kernel {} is a template: launch a __global__ function that calls it with its template arguments", name);
  }
  if (found.size() > 1) refuse("{} has several kernels called {}, among {}", source_, name, join(kernel_names()));
  return *found.front();
}

Kernel Module::find(const std::string& name, const std::string& entry, const std::string& call) const {
  const glue::Kernel described{.name = name.c_str(),
                               .parameter_names = "",
                               .entry = reinterpret_cast<glue::Function>(loaded_->library.find(entry.c_str())),
                               .call = reinterpret_cast<decltype(Kernel::call)>(loaded_->library.find(call.c_str()))};
  if (described.entry == nullptr || described.call == nullptr) refuse("{} has no kernel {} ({})", source_, name, entry);
  return Kernel(described);
}

void* Module::address_of(const std::string& symbol) const { return loaded_->library.find(symbol.c_str()); }

void Module::launch(const std::string& name, std::int64_t blocks, std::span<const Argument> arguments,
                    std::optional<Location> location) const {
  const Kernel& kernel = find(name);
  if (blocks < 1 || blocks > kMaxBlocks) refuse("the block count of {} must be from 1 to {}", name, kMaxBlocks);
  Launch launch{.blocks = static_cast<std::uint32_t>(blocks), .auto_sync = auto_sync_, .location = std::move(location)};
  bind_arguments(kernel, arguments, launch);
  submit_or_throw(launch);
}

}  // namespace tileprobe
