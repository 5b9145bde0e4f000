#include "ascendc/module/arguments.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "ascendc/process/native_kernel.h"
#include "base/error.h"
#include "numeric/cast.h"

namespace tileprobe {
namespace {

std::string describe(const Argument& argument) {
  constexpr std::size_t kMostDigits = 24;
  if (const auto* integer = std::get_if<IntegerArgument>(&argument)) {
    return integer->digits.size() > kMostDigits ? "an integer this large" : "the integer " + integer->digits;
  }
  if (const auto* real = std::get_if<double>(&argument)) return fmt::format("the float {}", *real);
  if (const auto* array = std::get_if<ArrayArgument>(&argument)) {
    return fmt::format("an array of {} {}", name(array->tensor.dtype), to_string(array->tensor.shape));
  }
  if (const auto* other = std::get_if<OtherArgument>(&argument)) return other->description;
  return "None";
}

// A device sees raw memory: from the first element to the end of the last, gaps and all.
std::size_t span_in_bytes(const Tensor& tensor) {
  return tensor.count() == 0 ? 0 : bytes_of(tensor.dtype, tensor.offset_of(tensor.count() - 1) + 1);
}

bool runs_backwards(const Tensor& tensor) {
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    if (tensor.shape[axis] > 1 && tensor.strides[axis] < 0) return true;
  }
  return false;
}

/// Binds one argument.
struct Binder {
  const Kernel& kernel;
  const KernelParameter& parameter;
  const Argument& argument;
  KernelCall& call;
  std::vector<double>& exact_floats;

  [[noreturn]] void mismatch(std::string_view wanted) const {
    refuse("parameter `{}` of {} takes {}, not {}", parameter.name, kernel.name, wanted, describe(argument));
  }

  void bind_pointer(std::vector<GmArgument>& memories) const {
    if (const void* null = nullptr; std::holds_alternative<std::nullptr_t>(argument)) {
      return call.add_value(&null, sizeof null);
    }
    const auto* array = std::get_if<ArrayArgument>(&argument);
    if (array == nullptr) mismatch("an array, a tensor, bytes, a struct or None");
    const Tensor& tensor = array->tensor;
    if (runs_backwards(tensor)) {
      refuse("the array for `{}` of {} has a negative stride, which no device tensor has: pass a copy", parameter.name,
             kernel.name);
    }
    call.add_pointer(memories.size());
    memories.push_back({.name = parameter.name,
                        .data = const_cast<std::byte*>(tensor.data),
                        .bytes = span_in_bytes(tensor),
                        .dtype = tensor.dtype,
                        .shape = tensor.shape,
                        .contiguous = tensor.contiguous(),
                        .writable = array->writable});
  }

  void bind_record() const {
    const auto* array = std::get_if<ArrayArgument>(&argument);
    const std::string wanted = fmt::format("a struct of {} bytes", parameter.size);
    if (array == nullptr || !array->tensor.contiguous()) mismatch(wanted);
    if (const std::size_t given = span_in_bytes(array->tensor); given != parameter.size) {
      refuse("parameter `{}` of {} takes {}, not {} bytes", parameter.name, kernel.name, wanted, given);
    }
    call.add_value(array->tensor.data, parameter.size);
  }

  template <typename Integer>
  void bind_integer(DType dtype, Integer lowest, Integer highest) const {
    const auto* integer = std::get_if<IntegerArgument>(&argument);
    if (integer == nullptr) mismatch(fmt::format("an integer ({})", name(dtype)));
    Integer value = 0;
    const std::string& digits = integer->digits;
    const bool parsed = std::from_chars(digits.data(), digits.data() + digits.size(), value).ec == std::errc();
    if (!parsed || value < lowest || value > highest) {
      mismatch(fmt::format("an integer from {} to {} ({})", lowest, highest, name(dtype)));
    }
    call.add_value(&value, parameter.size);  // Our hosts keep the low bytes first.
  }

  void bind_float(DType dtype) const {
    const auto* integer = std::get_if<IntegerArgument>(&argument);
    const auto* real = std::get_if<double>(&argument);
    if (integer == nullptr && real == nullptr) mismatch(fmt::format("a number ({})", name(dtype)));
    const double value = real != nullptr ? *real : std::strtod(integer->digits.c_str(), nullptr);
    double stored = 0;
    store(dtype, &stored, 0, value);
    if (std::isinf(load(dtype, &stored)) && (integer != nullptr || std::isfinite(value))) {
      mismatch(fmt::format("a number of magnitude up to {} ({})", largest(dtype), name(dtype)));
    }
    exact_floats.push_back(value);
    call.add_value(&stored, parameter.size);
  }

  void bind_value() const {
    const std::optional<DType> dtype = parameter.dtype();
    if (!dtype) return bind_record();
    if (is_float(*dtype)) return bind_float(*dtype);
    const std::size_t unused_bits = 64 - 8 * parameter.size;
    if (parameter.kind == glue::Kind::signed_integer) {
      return bind_integer<std::int64_t>(*dtype, INT64_MIN >> unused_bits, INT64_MAX >> unused_bits);
    }
    bind_integer<std::uint64_t>(*dtype, 0, *dtype == DType::boolean ? 1 : UINT64_MAX >> unused_bits);
  }
};

}  // namespace

void bind_arguments(const Kernel& kernel, std::span<const Argument> arguments, Launch& launch) {
  const std::size_t count = kernel.parameters.size();
  if (arguments.size() != count) {
    std::string names;
    for (const KernelParameter& parameter : kernel.parameters) names += (names.empty() ? "" : ", ") + parameter.name;
    refuse("{}({}) takes {} argument{}, not {}", kernel.name, names, count, count == 1 ? "" : "s", arguments.size());
  }
  KernelCall call(kernel);
  std::vector<double> exact_floats;
  for (std::size_t i = 0; i < count; ++i) {
    const Binder binder{kernel, kernel.parameters[i], arguments[i], call, exact_floats};
    if (kernel.parameters[i].is_pointer) {
      binder.bind_pointer(launch.arguments);
    } else {
      binder.bind_value();
    }
  }
  launch.kernel = kernel.name;
  const auto native = std::make_shared<NativeKernel>(std::move(call));
  native->exact_arguments = std::move(exact_floats);
  launch.executable = native;
}

}  // namespace tileprobe
