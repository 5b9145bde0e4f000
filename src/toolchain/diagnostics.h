#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "toolchain/compile_error.h"

namespace tileprobe {

struct DiagnosticContext {
  std::string own_headers;
  /// The source says `using namespace AscendC`, so an unknown name like `Gelu` is likely the vendor's.
  bool opens_vendor_namespace = false;
};

/// Reads what g++, clang++ or the linker printed when it failed. Gives at most ten problems, one to a line of the
/// user's source, and leaves out the errors that merely follow from an unsupported name. Never empty.
std::vector<CompileProblem> parse_diagnostics(std::string_view output, const DiagnosticContext& context);

/// The problem with a function or variable that is used and defined nowhere.
CompileProblem undefined_name(const std::string& name);

}  // namespace tileprobe
