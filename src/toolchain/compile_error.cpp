#include "toolchain/compile_error.h"

#include <fmt/core.h>

namespace tileprobe {
namespace {

std::string describe(const std::vector<CompileProblem>& problems) {
  std::string text;
  for (const CompileProblem& problem : problems) {
    if (!text.empty()) text += '\n';
    if (problem.location) text += fmt::format("{}:{}: ", problem.location->file, problem.location->line);
    text += problem.message;
  }
  return text;
}

}  // namespace

std::string_view name(CompileProblem::Kind kind) {
  return kind == CompileProblem::Kind::unsupported ? "unsupported" : "compile-error";
}

CompileError::CompileError(std::vector<CompileProblem> problems)
    : std::runtime_error(describe(problems)), problems_(std::move(problems)) {}

}  // namespace tileprobe
