#include "toolchain/probes.h"

#include <fmt/core.h>

#include <map>
#include <optional>
#include <utility>

namespace tileprobe {
namespace probes {
namespace {

// While the probe is off, this touches no flag and returns at once. Otherwise it saves all that a call may change.
constexpr std::string_view kStub = R"(
  .text
.Ltileprobe_probe:
  pushq %rcx; movq tileprobe_probe@GOTPCREL(%rip), %rcx; movq (%rcx), %rcx
  jrcxz 1f
  jmp 2f
1: popq %rcx; ret
2: xchgq %rbp, (%rsp); xchgq %rbp, %rcx
  pushq %rcx; movq %rbp, %rcx; leaq 8(%rsp), %rbp
  pushfq; pushq %rax; pushq %rdx; pushq %rsi; pushq %rdi; pushq %r8; pushq %r9; pushq %r10; pushq %r11
  subq $512, %rsp; andq $-16, %rsp; fxsave (%rsp)
  movq %rbp, %rdi; call *%rcx
  fxrstor (%rsp); leaq -80(%rbp), %rsp
  popq %r11; popq %r10; popq %r9; popq %r8; popq %rdi; popq %rsi; popq %rdx; popq %rax; popfq
  popq %rcx; popq %rbp; ret
)";

struct Found {
  int step;
  bool is_double;
};
using Names = std::map<std::string, Found, std::less<>>;

Names names_in(std::string_view ProbedStep::* column) {
  Names names;
  for (int step = 0; step < std::ssize(kProbedSteps); ++step) {
    for (const bool is_double : {false, true}) {
      std::string name(kProbedSteps[step].*column);
      if (name.empty()) continue;
      if (const std::size_t mark = name.find('#'); mark != name.npos) {
        name[mark] = is_double ? 'd' : 's';
      } else if (!is_double) {
        name += 'f';
      }
      names[name] = {step, is_double};
    }
  }
  return names;
}

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t*");
  return first == text.npos ? std::string_view() : text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

/// Puts an operand into a word of the `Probed`. One in memory goes through a register that is then restored.
std::string kept(std::string_view operand, int offset, bool is_double) {
  if (operand.starts_with("%xmm")) return fmt::format("movq {}, {}(%rsp)", operand, offset);
  return fmt::format("movups %xmm0, 32(%rsp); movs{} {}, %xmm0; movq %xmm0, {}(%rsp); movups 32(%rsp), %xmm0",
                     is_double ? 'd' : 's', operand, offset);
}

/// `second` is empty if there is one operand, and `result` if it is in no vector register.
std::string probed(std::string_view line, Found found, std::string_view first, std::string_view second,
                   std::string_view result) {
  std::string code = fmt::format("leaq -48(%rsp), %rsp; {}\n", kept(first, 0, found.is_double));
  if (!second.empty()) code += kept(second, 8, found.is_double) + "\n";
  code += fmt::format("{}\n", line);
  if (!result.empty()) code += kept(result, 16, found.is_double) + "\n";
  return code + fmt::format("movl ${}, 24(%rsp); call .Ltileprobe_probe; leaq 48(%rsp), %rsp",
                            found.step + (found.is_double ? 1 << 16 : 0));
}

/// `symbol` is the last whose address was taken: clang calls through a register.
std::optional<std::string> probed(std::string_view line, std::string_view& symbol) {
  static const Names kInstructions = names_in(&ProbedStep::instruction);
  static const Names kFunctions = names_in(&ProbedStep::function);
  const std::string_view statement = trimmed(line.substr(0, line.find('#')));
  const std::string_view mnemonic = statement.substr(0, statement.find_first_of(" \t"));
  const std::string_view operands = trimmed(statement.substr(mnemonic.size()));
  if (const std::size_t end = operands.find('@'); end != operands.npos) symbol = operands.substr(0, end);
  if (mnemonic.starts_with("call")) {
    const auto function = kFunctions.find(std::exchange(symbol, {}));
    if (function == kFunctions.end()) return std::nullopt;
    return probed(line, function->second, "%xmm0", "%xmm1", "%xmm0");
  }
  const auto instruction = kInstructions.find(mnemonic);
  // The probe moves the stack pointer.
  if (instruction == kInstructions.end() || operands.find("%rsp") != operands.npos) return std::nullopt;
  const std::size_t comma = operands.rfind(',');
  const std::string_view source = operands.substr(0, comma);
  const std::string_view target = trimmed(operands.substr(comma + 1));
  const bool is_unary = mnemonic.starts_with("cvt") || mnemonic.starts_with("sqrt");
  return probed(line, instruction->second, is_unary ? source : target, is_unary ? "" : source,
                target.starts_with("%xmm") ? target : "");
}

}  // namespace
}  // namespace probes

std::string with_probes(std::string_view assembly) {
  std::string result;
  std::string_view symbol;
  bool is_ours = false;
  while (!assembly.empty()) {
    const std::string_view line = assembly.substr(0, assembly.find('\n'));
    assembly.remove_prefix(std::min(line.size() + 1, assembly.size()));
    const bool is_indented = line.starts_with('\t');
    if (!is_indented && !line.empty() && line[0] != '.' && line[0] != '#') is_ours = line.starts_with("_ZN9tileprobe");
    const std::optional<std::string> code = is_indented && !is_ours ? probes::probed(line, symbol) : std::nullopt;
    result.append(code ? *code : line).push_back('\n');
  }
  return result.append(probes::kStub);
}

}  // namespace tileprobe
