#include "toolchain/vendor_names.h"

#include <algorithm>
#include <array>
#include <cctype>

#include <fmt/core.h>

namespace tileprobe {
namespace {

constexpr auto kNamePrefixes = std::to_array<std::string_view>({
    "acl",
    "ACL_",
    "ACLRT_",
    "asc_",
    "ascendc_",
    "ASCEND",
    "ICPU_",
    "GET_TILING_",
    "REGISTER_TILING_",
    "REGIST_MATMUL",
    "TILING_KEY_",
    "TILING_DATA_",
    "BEGIN_TILING_",
    "KERNEL_TYPE_",
    "PIPE_",
    "EVENT_ID",
    "platform_ascendc",
    "matmul_tiling",
    "__simd_",
    "__simt_",
    "AT_",
    "C10_",
    "TORCH_",
    "PYBIND11_",
});

constexpr auto kTorchNamespaces =
    std::to_array<std::string_view>({"at", "at_npu", "c10", "c10_npu", "py", "pybind11", "torch", "torch_npu"});

constexpr auto kHeaderPrefixes = std::to_array<std::string_view>({
    "acl/",           "atvoss/",       "aclnn",        "aclrtlaunch_", "adv_api/",   "ascendc/",
    "basic_api/",     "c_api/",        "exe_graph/",   "graph/",       "hccl/",      "kernel_operator",
    "kernel_tiling/", "kernel_tensor", "kernel_tpipe", "kernel_utils", "lib/",       "platform/",
    "register/",      "simt_api/",     "tensor_api/",  "tiling/",      "torch_npu/", "utils/debug/",
    "utils/std/",
});

// What the vendor's reference gives for the Ascend 950 alone. Each is the start of a name, or of a header's path.
constexpr auto kOnlyOn950 = std::to_array<std::string_view>({
    "__simd_",
    "__simt_",
    "__VEC_SCOPE__",
    "simt_api/",
    "MicroAPI",
    "Reg::",
    "RegTensor",
    "Simt",
    "VF_CALL",
    "asc_vf_call",
    "NdDma",
    "MultiCopy",
    "MmadMx",
    "Mutex",
    "AllocMutexID",
    "ReleaseMutexID",
    "Interleave",
    "DeInterleave",
    "LoopMode",
    "fp8_e",
    "fp4x2_",
    "hifloat8_t",
    "FixpipeParamsC310",
    "FixpipeParamsArch3510",
    "Dn2NzParams",
    "LoadDataWithStride",
    "SetLoadDataRepeatWithStride",
    "Te::",
    "tensor_api/",
});
constexpr auto kOnlyOnOlderChips = std::to_array<std::string_view>({"Gemm", "GetGemmTiling", "Conv2D", "Conv2d"});

// How g++ and clang++ say that a name is unknown. @ stands for the name, % for its scope, and * for any text.
constexpr auto kUnknownName = std::to_array<std::string_view>({
    "'@' is not a member of '%'*",
    "'@' in namespace '%' does not name a*",
    "'@' in '%' does not name a*",
    "'%' {aka *} has no member named '@'*",
    "'%' has no member named '@'*",
    "'@' has not been declared in '%'*",
    "no * named '@' in namespace '%'*",
    "no * named '@' in '%'*",
    "'@' was not declared in this scope*",
    "'@' has not been declared*",
    "'@' does not name a type*",
    "use of undeclared identifier '@'*",
    "unknown type name '@'*",
    "no template named '@'*",
});

constexpr auto kUnknownHeader = std::to_array<std::string_view>({"@: No such file or directory", "'@' file not found"});

struct Match {
  std::string_view name;
  std::string_view scope;
};

// Each placeholder takes the text up to the first occurrence of what follows it.
std::optional<Match> match(std::string_view pattern, std::string_view text) {
  Match found;
  char placeholder = '\0';
  while (true) {
    const std::string_view literal = pattern.substr(0, pattern.find_first_of("@%*"));
    const std::size_t at = pattern.empty() ? text.size() : text.find(literal);
    if (at == text.npos || (placeholder == '\0' && at != 0)) return std::nullopt;
    if (placeholder == '@') found.name = text.substr(0, at);
    if (placeholder == '%') found.scope = text.substr(0, at);
    if (literal.size() == pattern.size()) return found;
    text.remove_prefix(at + literal.size());
    placeholder = pattern[literal.size()];
    pattern.remove_prefix(literal.size() + 1);
  }
}

template <std::size_t N>
std::optional<Match> match_any(const std::array<std::string_view, N>& patterns, std::string_view text) {
  for (const std::string_view pattern : patterns) {
    if (const std::optional<Match> found = match(pattern, text)) return found;
  }
  return std::nullopt;
}

template <std::size_t N>
bool starts_with_any(std::string_view text, const std::array<std::string_view, N>& prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

// "AscendC::TQue" for "const class AscendC::TQue<AscendC::TPosition::VECIN, 2>".
std::string_view bare_scope(std::string_view scope) {
  scope = scope.substr(0, scope.find('<'));
  return scope.substr(scope.rfind(' ') + 1);
}

bool is_camel_case(std::string_view name) {
  return !name.empty() && std::isupper(static_cast<unsigned char>(name[0])) != 0 &&
         std::ranges::any_of(name, [](unsigned char c) { return std::islower(c) != 0; });
}

}  // namespace

bool is_vendor_name(std::string_view name) {
  const std::string_view outermost = name.substr(0, name.find("::"));
  return name.starts_with("AscendC::") || starts_with_any(name, kNamePrefixes) ||
         std::ranges::find(kTorchNamespaces, outermost) != kTorchNamespaces.end();
}

std::optional<std::string_view> chips_that_have(std::string_view missing) {
  for (const std::string_view lead : {"the header ", "AscendC::"}) {
    if (missing.starts_with(lead)) missing.remove_prefix(lead.size());
  }
  if (missing == "Reg" || missing == "Te" || starts_with_any(missing, kOnlyOn950)) return "the Ascend 950";
  if (starts_with_any(missing, kOnlyOnOlderChips)) return "older Atlas chips";
  return std::nullopt;
}

std::optional<std::string_view> missing_header(std::string_view error) {
  const std::optional<Match> header = match_any(kUnknownHeader, error);
  return header ? std::optional(header->name) : std::nullopt;
}

std::optional<std::string> missing_vendor_name(std::string_view error, bool unqualified_too) {
  if (const std::optional<std::string_view> header = missing_header(error)) {
    if (!starts_with_any(*header, kHeaderPrefixes)) return std::nullopt;
    return fmt::format("the header {}", *header);
  }
  const std::optional<Match> unknown = match_any(kUnknownName, error);
  if (!unknown) return std::nullopt;
  const std::string_view scope = bare_scope(unknown->scope);
  if (scope == "AscendC" || is_vendor_name(scope)) return fmt::format("{}::{}", scope, unknown->name);
  if (!scope.empty()) return std::nullopt;
  if (is_vendor_name(unknown->name) || unknown->name.starts_with("fp8_e") ||
      (unqualified_too && is_camel_case(unknown->name))) {
    return std::string(unknown->name);
  }
  return std::nullopt;
}

}  // namespace tileprobe
