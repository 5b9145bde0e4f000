#include "toolchain/vendor_headers.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include <fmt/core.h>

#include "base/file.h"
#include "toolchain/vendor_names.h"

namespace tileprobe {
namespace {

constexpr auto kApiHeaders = std::to_array<const char*>({
    "adv_api/*",      "basic_api/*",    "impl/dav_c220/*", "lib/*",           "utils/std/*",
    "utils/debug/*",  "utils/base/*",   "kernel_*_intf.h", "kernel_struct_*", "kernel_common.h",
    "kernel_event.h", "kernel_log.h",   "kernel_macros.h", "kernel_tensor.h", "kernel_tpipe.h",
    "kernel_type.h",  "kernel_utils.h", "kernel_fp16.h",   "kernel_bf16.h",
});

constexpr auto kTorchHeaders = std::to_array<const char*>({"ATen/*", "c10/*", "pybind11/*", "torch/*", "torch_npu/*"});

struct StandIn {
  const char* pattern;
  std::string_view header;  ///< Empty for a part of the API that is not simulated.
};

// The first match counts.
constexpr auto kStandIns = std::to_array<StandIn>({
    {"*hccl*", {}},
    {"*conv*/*", {}},
    {"*reg_compute*", {}},
    {"*_tiling.h", "tiling/tiling_api.h"},
    {"*matmul*", "lib/matmul_intf.h"},
    {"*list_tensor*", "kernel_operator_list_tensor_intf.h"},
    {"*", "kernel_operator.h"},
});

std::optional<std::string_view> header_in_place_of(std::string_view header) {
  const auto matches = [path = std::string(header)](const char* pattern) {
    return fnmatch(pattern, path.c_str(), 0) == 0;
  };
  if (matches("*..*")) return std::nullopt;
  if (matches("aclrtlaunch_*.h")) return "tileprobe/aclrtlaunch.h";
  if (std::ranges::any_of(kTorchHeaders, matches)) return "tileprobe/torch/all.h";
  if (std::ranges::none_of(kApiHeaders, matches)) return std::nullopt;
  const std::string_view ours = std::ranges::find_if(kStandIns, matches, &StandIn::pattern)->header;
  return ours.empty() || ours == header ? std::nullopt : std::optional(ours);
}

}  // namespace

bool supply_vendor_header(std::string_view output, const std::filesystem::path& folder) {
  constexpr std::string_view kFatal = "fatal error: ";
  const std::size_t start = output.find(kFatal);
  if (start == output.npos) return false;
  output.remove_prefix(start + kFatal.size());
  const std::optional<std::string_view> header = missing_header(output.substr(0, output.find('\n')));
  const std::optional<std::string_view> ours = header ? header_in_place_of(*header) : std::nullopt;
  if (!ours || std::filesystem::exists(folder / *header)) return false;
  std::filesystem::create_directories((folder / *header).parent_path());
  write_file(folder / *header, fmt::format("#include \"{}\"\n", *ours));
  return true;
}

}  // namespace tileprobe
