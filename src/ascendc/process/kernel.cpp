#include "ascendc/process/kernel.h"

#include <atomic>
#include <cstring>
#include <sstream>

#include <fmt/core.h>

#include "ascendc/calls/call.h"
#include "toolchain/library.h"

namespace tileprobe {
namespace {

// Cores take turns, so this counts the kernel calls that have begun and not ended.
std::atomic<int> running_kernels = 0;

thread_local glue::CoreQuestion* core_question = nullptr;

glue::Function entry_on_cubes(glue::Function entry) {
  return reinterpret_cast<glue::Function>(compiled_for_cubes(reinterpret_cast<void*>(entry)));
}

struct RunningKernel {
  RunningKernel() { ++running_kernels; }
  RunningKernel(const RunningKernel&) = delete;
  RunningKernel& operator=(const RunningKernel&) = delete;
  ~RunningKernel() { --running_kernels; }
};

}  // namespace

TILEPROBE_API bool tileprobe_on_host() { return running_kernels == 0 && core_question == nullptr; }

TILEPROBE_API glue::CoreQuestion* tileprobe_core_question() { return core_question; }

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
  const RunningKernel counted;
  call(in_kernel() && running.machine->core()->is_cube ? entry_on_cubes(kernel_.entry) : kernel_.entry, memories);
}

glue::CoreQuestion KernelCall::ask(std::uint64_t tiling_key) const {
  glue::CoreQuestion question{tiling_key};
  core_question = &question;
  for (const glue::Function entry : {entry_on_cubes(kernel_.entry), kernel_.entry}) call(entry, {});
  core_question = nullptr;
  return question;
}

void KernelCall::call(glue::Function entry, std::span<void* const> memories) const {
  if (entry == nullptr) return;
  // Each core gets its own copy, which a reference parameter could change.
  std::vector<Argument> own = arguments_;
  std::vector<void*> pointers(own.size());
  std::vector<void*> addresses(own.size());
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (own[i].value.empty() && !memories.empty())
      pointers[i] = static_cast<std::byte*>(memories[own[i].memory]) + own[i].offset;
    addresses[i] = own[i].value.empty() ? static_cast<void*>(&pointers[i]) : own[i].value.data();
  }
  kernel_.call(entry, addresses.data());
}

}  // namespace tileprobe
