// printf and DumpTensor. Neither orders any pipe nor trips any check, so adding them never hides a fault.
#include <fmt/core.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <span>

#include "ascendc/calls/call.h"
#include "flow/probe.h"
#include "machine/recorder.h"

namespace tileprobe {
namespace {

constexpr std::int64_t kMaxDumpBytes = std::int64_t{30} * 1024;

/// One conversion. The argument's own type decides how it is read, so a length modifier changes nothing.
void print_argument(std::string specification, char conversion, const abi::PrintArgument& argument) {
  using Kind = abi::PrintArgument::Kind;
  const bool is_real = argument.kind == Kind::real;
  const auto as_signed = is_real ? static_cast<long long>(argument.real) : static_cast<long long>(argument.integer);
  const unsigned long long as_unsigned = argument.bytes < 8 && !is_real ? argument.integer & UINT32_MAX : as_signed;
  if (std::strchr("fFeEgGaA", conversion) != nullptr) {
    std::printf((specification + conversion).c_str(), is_real ? argument.real : static_cast<double>(as_signed));
  } else if (conversion == 's' && argument.kind == Kind::pointer) {
    std::printf((specification + 's').c_str(), reinterpret_cast<const char*>(argument.integer));
  } else if (conversion == 'c') {
    std::printf((specification + 'c').c_str(), static_cast<int>(as_signed));
  } else if (conversion == 'p') {
    std::printf("0x%llx", as_unsigned);
  } else if (std::strchr("uxXo", conversion) != nullptr) {
    std::printf((specification += std::string("ll") + conversion).c_str(), as_unsigned);
  } else {
    std::printf((specification += "lld").c_str(), as_signed);
  }
}

std::string dump_name(DType dtype) {
  if (dtype == DType::bf16) return "bfloat16";
  return is_float(dtype) ? fmt::format("float{}", bits(dtype)) : std::string(name(dtype));
}

std::string element_text(const Values& values, std::int64_t index) {
  if (index >= values.count()) return "-";
  if (is_float(values.dtype())) return fmt::format("{:.6f}", values.at(index));
  if (bits(values.dtype()) < 64) return fmt::format("{}", static_cast<std::int64_t>(values.at(index)));
  std::int64_t exact = 0;
  std::memcpy(&exact, values.data(index), sizeof exact);
  return values.dtype() == DType::u64 ? fmt::format("{}", static_cast<std::uint64_t>(exact)) : fmt::format("{}", exact);
}

std::string flat_text(const Values& values) {
  std::string text = "[";
  for (std::int64_t i = 0; i < values.count(); ++i) {
    if (i > 0) text += i % 30 == 1 && i > 1 ? ",\n" : ", ";
    text += element_text(values, i);
  }
  return text + "]";
}

std::string nested_text(const Values& values, std::span<const std::uint32_t> shape, std::int64_t& next) {
  if (shape.empty()) return element_text(values, next++);
  std::string text = "[";
  for (std::uint32_t i = 0; i < shape.front(); ++i) {
    if (i > 0) text += shape.size() > 1 ? ",\n" : ",";
    text += nested_text(values, shape.subspan(1), next);
  }
  return text + "]";
}

std::string shaped_text(const Values& values, std::span<const std::uint32_t> shape) {
  double wanted = 1;
  std::string sizes;
  for (const std::uint32_t size : shape) {
    wanted *= std::max(size, 1U);
    sizes += fmt::format("{}{}", sizes.empty() ? "" : ", ", size);
  }
  if (wanted > 8 * kMaxDumpBytes) return flat_text(values);
  std::string text;
  if (const auto count = static_cast<double>(values.count()); wanted != count) {
    text = fmt::format("shape is [{}], dumpSize is {}, {}.\n", sizes, values.count(),
                       wanted > count ? "too few values" : "too many values");
  }
  std::int64_t next = 0;
  return text + nested_text(values, shape, next);
}

void note_debug_output(const Call& call) {
  call.core.raise(check::kDebugOutput, call.site, {}, [&] {
    return Wording{.message = fmt::format("{} is left in the kernel", call.core.call(call.site)),
                   .label = "costs time on a device, and changes the timing",
                   .fix = "remove it when done; `--watch` shows a line's values with no edit"};
  });
}

}  // namespace

void abi::tileprobe_print(const char* format, const PrintArgument* arguments, int count) {
  std::optional<Call> call;
  if (in_kernel()) note_debug_output(call.emplace("printf", __builtin_frame_address(0)));
  std::span rest(arguments, static_cast<std::size_t>(count));
  for (const char* at = format; *at != '\0';) {
    if (*at != '%' || at[1] == '%' || rest.empty()) {
      std::putchar(*at);
      at += at[0] == '%' && at[1] == '%' ? 2 : 1;
      continue;
    }
    const std::string specification(at, 1 + std::strspn(at + 1, "-+ #0123456789."));
    at += specification.size();
    at += std::strspn(at, "hlzjtL");
    if (*at == '\0') break;
    print_argument(specification, *at++, rest.front());
    rest = rest.subspan(1);
  }
}

/// C's printf, which is what a kernel gets unless it names the namespace.
TILEPROBE_API int tileprobe_printf(const char* format, ...) {
  std::optional<Call> call;
  if (in_kernel()) note_debug_output(call.emplace("printf", __builtin_frame_address(0)));
  std::va_list arguments;
  va_start(arguments, format);
  const int written = std::vprintf(format, arguments);
  va_end(arguments);
  return written;
}

void abi::tileprobe_dump(const Local* local, const Global* global, std::uint32_t desc, std::uint32_t count,
                         const std::uint32_t* shape, int rank) {
  const Call call("DumpTensor");
  note_debug_output(call);
  Core& core = call.core;
  if (local != nullptr && is_foreign(core, operand_of(*local))) return;
  const DType dtype = dtype_of(local != nullptr ? local->type : global->type);
  const Memory* memory = local != nullptr ? &core.ub : core.machine.region_at(global->address);
  if (memory == nullptr || byte_size(dtype, count) > kMaxDumpBytes) {
    core.raise(check::kNoEffect, call.site, {}, [&] {
      return Wording{.message = "DumpTensor prints nothing",
                     .label = memory == nullptr ? "is given a tensor that has no memory" : "asks for more than 30 KiB"};
    });
    return;
  }
  // An offset into the tensor stands for a GM address, which would differ from run to run.
  const std::int64_t address =
      local != nullptr ? local->address : reinterpret_cast<std::byte*>(global->address) - memory->data;
  const Ranges footprint{{address, address + byte_size(dtype, count)}};
  Values values = gather(*memory, footprint, dtype, core.machine.garbage_word());
  if (const auto recorder = Recorder::at(core, call.site)) {
    Recorder::fetch(*memory, footprint, values);
    recorder->tape.add(flow::probe(recorder->ids_of(values), dtype, recorder->place, desc));
  }
  const std::string text =
      rank == 0 ? flat_text(values) : shaped_text(values, {shape, static_cast<std::size_t>(std::min(rank, 8))});
  const SpaceFacts& space = facts(local != nullptr ? space_of(address) : Space::ub);
  std::fputs(fmt::format("[{} Block {}] DumpTensor: desc={}, addr={:#x}, data_type={}, position={}, dump_size={}\n{}\n",
                         core.is_cube ? "AIC" : "AIV", core.is_cube ? core.block : core.id, desc, address - space.base,
                         dump_name(dtype), local != nullptr ? space.name : "GM", count, text)
                 .c_str(),
             stdout);
}

}  // namespace tileprobe
