#include "ascendc/module/kernel.h"

#include <atomic>
#include <cstring>
#include <sstream>

#include <fmt/core.h>

namespace tileprobe {
namespace {

// Cores take turns, so this counts the kernel calls that have begun and not ended.
std::atomic<int> running_kernels = 0;

struct RunningKernel {
  RunningKernel() { ++running_kernels; }
  RunningKernel(const RunningKernel&) = delete;
  RunningKernel& operator=(const RunningKernel&) = delete;
  ~RunningKernel() { --running_kernels; }
};

}  // namespace

TILEPROBE_API bool tileprobe_on_host() { return running_kernels == 0; }

std::optional<DType> KernelParameter::dtype() const {
  const std::size_t width = size * 8;
  switch (kind) {
    case glue::Kind::record:
      return std::nullopt;
    case glue::Kind::boolean:
      return DType::boolean;
    case glue::Kind::signed_integer:
      return parse_dtype(fmt::format("int{}", width));
    case glue::Kind::unsigned_integer:
      return parse_dtype(fmt::format("uint{}", width));
    case glue::Kind::ieee_float:
      return parse_dtype(fmt::format("fp{}", width));
    case glue::Kind::brain_float:
      return DType::bf16;
  }
  return std::nullopt;
}

Kernel::Kernel(const glue::Kernel& described) : name(described.name), entry(described.entry), call(described.call) {
  std::istringstream names(described.parameter_names);
  for (const glue::Parameter& parameter : std::span(described.parameters, described.parameter_count)) {
    std::string given;
    std::getline(names >> std::ws, given, ',');
    if (given.empty() || given == "?") given = fmt::format("argument {}", parameters.size() + 1);
    parameters.push_back({parameter, given});
  }
}

void KernelCall::add_value(const void* value, std::size_t bytes) {
  arguments_.push_back({.value = std::vector<Chunk>(bytes / sizeof(Chunk) + 1), .bytes = bytes});
  std::memcpy(arguments_.back().value.data(), value, bytes);
}

void KernelCall::add_pointer(std::size_t memory, std::ptrdiff_t offset) {
  arguments_.push_back({.memory = memory, .offset = offset});
}

void KernelCall::operator()(std::span<void* const> memories) const {
  // Each core gets its own copy, which a reference parameter could change.
  std::vector<Argument> own = arguments_;
  std::vector<void*> pointers(own.size());
  std::vector<void*> addresses(own.size());
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (own[i].value.empty()) pointers[i] = static_cast<std::byte*>(memories[own[i].memory]) + own[i].offset;
    addresses[i] = own[i].value.empty() ? static_cast<void*>(&pointers[i]) : own[i].value.data();
  }
  const RunningKernel running;
  kernel_.call(kernel_.entry, addresses.data());
}

}  // namespace tileprobe
