// A launch through a function that the vendor's build would have generated, which knows its kernel only by name.
#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "ascendc/host/extension.h"
#include "ascendc/host/host.h"
#include "ascendc/host/launches.h"
#include "numeric/cast.h"
#include "tileprobe/stubs.h"

namespace tileprobe {
namespace {

using glue::Kind;

const Kernel* kernel_called(const std::string& name, const CallStack& caller) {
  if (embedder() != nullptr) return embedder()->kernel(name, caller);
  const auto found =
      std::ranges::find_if(host().kernels, [&](const Kernel& kernel) { return kernel.answers_to(name); });
  return found != host().kernels.end() ? &*found : nullptr;
}

bool is_real(const glue::Parameter& type) { return type.kind == Kind::ieee_float || type.kind == Kind::brain_float; }

// Our hosts keep the low bytes first, so the result serves any narrower type too.
std::int64_t widened(const glue::Parameter& type, const void* value) {
  std::int64_t bits = 0;
  std::memcpy(&bits, value, type.size);
  const std::size_t unused = 64 - 8 * type.size;
  return type.kind == Kind::signed_integer ? bits << unused >> unused : bits;
}

/// The argument as the parameter takes it, by the implicit conversions of C++; null if there is none. A number is
/// made in `room`.
const void* converted(const KernelParameter& given, const void* value, const KernelParameter& wanted,
                      std::int64_t& room) {
  // The generated functions take a struct by its address.
  if (!wanted.is_pointer && wanted.kind == Kind::record) {
    if (given.is_pointer) return *static_cast<const void* const*>(value);
    return given.kind == Kind::record && given.size == wanted.size ? value : nullptr;
  }
  if (given.is_pointer) return wanted.is_pointer ? value : nullptr;
  if (given.kind == Kind::record) return nullptr;
  const double real = load(*given.dtype(), value);
  if (wanted.is_pointer) return !is_real(given) && real == 0 ? &(room = 0) : nullptr;
  if (is_real(wanted)) {
    store(*wanted.dtype(), &room, 0, real);
  } else if (wanted.kind == Kind::boolean) {
    room = real != 0 ? 1 : 0;
  } else {
    room = is_real(given) ? static_cast<std::int64_t>(real) : widened(given, value);
  }
  return &room;
}

}  // namespace

TILEPROBE_API void tileprobe_launch_by_name(const char* name, const glue::Parameter* given,
                                            const void* const* arguments, std::size_t count) {
  const CallStack stack = stack_above(__builtin_frame_address(0));
  const Kernel* kernel = kernel_called(name, stack);
  if (kernel == nullptr) stop_program(fmt::format("none of the sources defines a kernel called {}", name), stack);
  if (count != kernel->parameters.size()) {
    stop_program(fmt::format("kernel {} takes {} arguments, and is given {}", name, kernel->parameters.size(), count),
                 stack);
  }
  std::vector<std::int64_t> numbers(count);
  std::vector<const void*> values;
  for (std::size_t i = 0; i < count; ++i) {
    const KernelParameter& wanted = kernel->parameters[i];
    values.push_back(converted({given[i], {}}, arguments[i], wanted, numbers[i]));
    if (values.back() == nullptr)
      stop_program(fmt::format("the argument for `{}` of kernel {} has the wrong type", wanted.name, name), stack);
  }
  launch_configured(*kernel, values.data());
}

}  // namespace tileprobe
