#include "toolchain/compiler.h"

#include <cstdlib>
#include <sstream>

#include "base/error.h"
#include "base/process.h"
#include "toolchain/probes.h"

namespace tileprobe {
namespace {

int macro_value(const std::string& macros, std::string_view name) {
  const std::string definition = fmt::format("#define {} ", name);
  const std::size_t found = macros.find(definition);
  return found == std::string::npos ? 0 : std::atoi(macros.c_str() + found + definition.size());
}

std::optional<Compiler> identify(std::vector<std::string> command) {
  if (command.empty() || !find_program(command[0])) return std::nullopt;
  Command question{.arguments = command};
  question.arguments.insert(question.arguments.end(), {"-x", "c++", "-std=c++17", "-E", "-dM", "-"});
  const CommandResult macros = run(question);
  const int clang = macro_value(macros.output, "__clang_major__");
  const int gcc = macro_value(macros.output, "__GNUC__");
  if (!macros.succeeded || gcc == 0) return std::nullopt;
  return Compiler{std::move(command), macros.output, clang != 0, clang != 0 ? clang : gcc};
}

// A path may hold blanks; anything else is a program and its arguments.
std::vector<std::string> words_of(const std::string& setting) {
  if (find_program(setting)) return {setting};
  std::vector<std::string> words;
  std::istringstream stream(setting);
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

}  // namespace

Compiler find_compiler() {
  for (const char* variable : {"TILEPROBE_CXX", "CXX"}) {
    const char* setting = std::getenv(variable);
    if (setting == nullptr || *setting == '\0') continue;
    std::optional<Compiler> compiler = identify(words_of(setting));
    if (!compiler) refuse("{} names '{}', which is not an installed g++ or clang++ compiler", variable, setting);
    compiler->chosen_by_user = true;
    return *compiler;
  }
  for (const char* name : {"g++", "clang++"}) {
    if (std::optional<Compiler> compiler = identify({name})) return *compiler;
  }
  refuse("no C++ compiler was found: install g++ or clang++, or name one in TILEPROBE_CXX");
}

std::optional<Compiler> second_opinion(const Compiler& first) {
  return first.is_clang || first.chosen_by_user ? std::nullopt : identify({"clang++"});
}

std::vector<std::string> Compiler::code_flags() const {
  std::vector<std::string> flags;
  const auto add = [&](std::initializer_list<const char*> more) {
    flags.insert(flags.end(), more.begin(), more.end());
  };
  add({"-std=c++17", "-O0", "-fPIC", "-fno-plt", "-pipe"});
  // Lines and call stacks, also when the stack overflows.
  add({"-gdwarf-4", "-g1", "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer", "-fstack-clash-protection"});
  add({"-fno-builtin-printf"});  // We note its calls in kernels, which must not become `puts`.
  // The same results on every host, even where the source is careless.
  add({"-ffp-contract=off", "-fno-strict-aliasing", "-fwrapv"});
  if (version >= (is_clang ? 8 : 12)) add({"-ftrivial-auto-var-init=pattern"});
  // Calls at each access through a pointer and each division by zero. No sanitizer is linked: we take the calls.
  add({"-fsanitize=thread,float-divide-by-zero,integer-divide-by-zero"});
  add({"-fno-builtin-memcpy", "-fno-builtin-memmove", "-fno-builtin-memset"});
  if (kHasProbes) add({"-mno-red-zone"});
  if (is_clang) {
    add({"-fno-sanitize-thread-func-entry-exit", "-fno-sanitize-thread-atomics", "-fno-strict-return"});
    return flags;
  }
  if (version >= 11) add({"--param=tsan-instrument-func-entry-exit=0"});
  if (version >= 13) add({"-fno-unreachable-traps"});
  // Without the first, two builds of one source would share their static variables.
  add({"-fno-gnu-unique", "-fpermissive", "-Wno-narrowing"});
  return flags;
}

std::vector<std::string> Compiler::message_flags() const {
  constexpr const char* kWholeBacktrace = "-ftemplate-backtrace-limit=0";  // The user's line may be anywhere in it.
  if (is_clang) {
    return {"-Wno-everything", "-fno-caret-diagnostics", "-fno-color-diagnostics", "-fno-spell-checking",
            kWholeBacktrace};
  }
  return {"-w", "-fno-diagnostics-show-caret", "-fdiagnostics-color=never", "-fmax-errors=20", kWholeBacktrace};
}

}  // namespace tileprobe
