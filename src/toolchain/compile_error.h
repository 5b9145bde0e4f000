#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "trace/finding.h"

namespace tileprobe {

struct CompileProblem {
  enum class Kind : std::uint8_t {
    compile_error,
    unsupported,  ///< The source may well be right: it uses something of the vendor's that we lack.
  };

  Kind kind = Kind::compile_error;
  std::string message;
  std::optional<Location> location;  ///< The user's own line.
};

/// As reports spell it: "compile-error", "unsupported".
std::string_view name(CompileProblem::Kind kind);

/// Its `what()` has a line for each problem.
class CompileError : public std::runtime_error {
 public:
  explicit CompileError(std::vector<CompileProblem> problems);
  explicit CompileError(CompileProblem problem) : CompileError(std::vector{std::move(problem)}) {}

  [[nodiscard]] const std::vector<CompileProblem>& problems() const { return problems_; }

 private:
  std::vector<CompileProblem> problems_;
};

}  // namespace tileprobe
