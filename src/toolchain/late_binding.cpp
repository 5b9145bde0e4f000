#include "toolchain/late_binding.h"

#include <sstream>

#include <fmt/core.h>

#include "toolchain/lexer.h"
#include "toolchain/library.h"

// Keeps the argument registers while the slot, which is in the scratch register, is filled; then jumps through it.
#if defined(__x86_64__)
#define LATE_JUMP "lea {0}(%rip), %r11\n jmp *(%r11)"
#define LATE_BINDER                                                                                      \
  "push %rbp\n .cfi_def_cfa_offset 16\n .cfi_offset 6, -16\n mov %rsp, %rbp\n .cfi_def_cfa_register 6\n" \
  ".irp r, rdi, rsi, rdx, rcx, r8, r9, rax, r11\n push %\\r\n .endr\n sub $128, %rsp\n"                  \
  ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n movups %xmm\\n, 16 * \\n(%rsp)\n .endr\n"                            \
  "mov %r11, %rdi\n call tileprobe_fill_slot@PLT\n"                                                      \
  ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n movups 16 * \\n(%rsp), %xmm\\n\n .endr\n"                            \
  "add $128, %rsp\n .irp r, r11, rax, r9, r8, rcx, rdx, rsi, rdi\n pop %\\r\n .endr\n"                   \
  "pop %rbp\n .cfi_def_cfa 7, 8\n jmp *(%r11)\n"
#elif defined(__aarch64__)
#define LATE_JUMP "adrp x17, {0}\n add x17, x17, :lo12:{0}\n ldr x16, [x17]\n br x16"
#define LATE_BINDER                                                                                               \
  "stp x29, x30, [sp, -224]!\n .cfi_def_cfa_offset 224\n .cfi_offset 29, -224\n .cfi_offset 30, -216\n"           \
  "mov x29, sp\n .irp n, 0, 1, 2, 3, 4, 5, 6, 7\n str x\\n, [sp, 16 + 8 * \\n]\n str q\\n, [sp, 96 + 16 * \\n]\n" \
  ".endr\n stp x8, x17, [sp, 80]\n mov x0, x17\n bl tileprobe_fill_slot\n ldp x8, x17, [sp, 80]\n"                \
  ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n ldr x\\n, [sp, 16 + 8 * \\n]\n ldr q\\n, [sp, 96 + 16 * \\n]\n .endr\n"       \
  "ldp x29, x30, [sp], 224\n .cfi_def_cfa_offset 0\n .cfi_restore 29\n .cfi_restore 30\n ldr x16, [x17]\n br x16\n"
#endif

namespace tileprobe {
namespace {

// An object file does not say whether what it lacks is a function or a variable.
bool names_function(const std::string& symbol, const Tokens& tokens) {
  if (symbol.starts_with("_Z")) return !symbol.starts_with("_ZT") && demangle(symbol).find('(') != std::string::npos;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] == symbol && tokens[at + 1] == "(") return true;
  }
  return false;
}

}  // namespace

std::string late_bindings(std::string_view undefined, std::string_view text) {
  const Tokens tokens(text);
  std::string jumps, slots;
  std::istringstream lines{std::string(undefined)};
  for (std::string kind, symbol; lines >> kind >> symbol;) {
    // What a system library defines has a version.
    if (kind != "U" || symbol.find('@') != symbol.npos || symbol.starts_with("tileprobe_")) continue;
    if (!names_function(symbol, tokens)) continue;
    const std::string slot = ".Lslot_" + symbol;
    jumps += fmt::format(".globl {1}\n.hidden {1}\n.type {1}, %function\n{1}:\n" LATE_JUMP "\n", slot, symbol);
    slots += fmt::format(".balign 8\n{}: .quad .Lbind\n.quad . + 8\n.asciz \"{}\"\n", slot, symbol);
  }
  return ".text\n.Lbind:\n.cfi_startproc\n" LATE_BINDER ".cfi_endproc\n" + jumps + ".data\n" + slots +
         ".section .note.GNU-stack, \"\", %progbits\n";
}

}  // namespace tileprobe
