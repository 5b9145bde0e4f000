// Turns the addresses of call stacks into lines, with binutils' addr2line.
#include <algorithm>
#include <charconv>
#include <map>
#include <mutex>
#include <set>
#include <sstream>
#include <unordered_map>

#include "base/error.h"
#include "base/process.h"
#include "trace/call_stack.h"
#include "trace/user_code.h"

namespace tileprobe {
namespace {

using KnownLines = std::unordered_map<std::uintptr_t, std::vector<Location>>;

// "/a/b.cpp:12 (discriminator 3)"; an unknown place is "??:0" or "/a/b.cpp:?".
std::optional<Location> parse_place(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == text.npos) return std::nullopt;
  int line = 0;
  std::from_chars(text.data() + colon + 1, text.data() + text.size(), line);
  if (line <= 0) return std::nullopt;
  return Location{tidy_path(text.substr(0, colon)), line};
}

void look_up(const UserCode& code, const std::set<std::uintptr_t>& addresses, KnownLines& known) {
  // The object may have no name but a descriptor of this process, so it is handed over open.
  Command command{.arguments = {"addr2line", "-a", "-i", "-e", "/proc/self/fd/0"}, .input = code.file};
  for (const std::uintptr_t address : addresses) {
    command.arguments.push_back(fmt::format("{:#x}", address - 1 - code.base));
  }
  std::istringstream answer(run(command).output);
  std::vector<Location>* lines = nullptr;
  auto next = addresses.begin();
  for (std::string text; std::getline(answer, text);) {
    if (text.starts_with("0x") && next != addresses.end()) {
      lines = &known[*next++];
    } else if (const auto place = parse_place(text); lines && place && is_users_file(place->file, code.own_headers)) {
      lines->push_back(*place);
    }
  }
}

}  // namespace

std::vector<std::vector<Location>> resolve(std::span<const CallStack> stacks) {
  static std::mutex mutex;
  static KnownLines known;
  const std::lock_guard lock(mutex);

  std::map<const UserCode*, std::set<std::uintptr_t>> unknown;
  for (const CallStack& stack : stacks) {
    for (const std::uintptr_t address : stack) {
      if (address == 0 || known.contains(address)) continue;
      if (const UserCode* code = user_code_at(address)) unknown[code].insert(address);
    }
  }
  for (const auto& [code, addresses] : unknown) look_up(*code, addresses, known);

  std::vector<std::vector<Location>> resolved;
  for (const CallStack& stack : stacks) {
    std::vector<Location>& lines = resolved.emplace_back();
    for (const std::uintptr_t address : stack) {
      const auto found = known.find(address);
      if (found != known.end()) lines.insert(lines.end(), found->second.begin(), found->second.end());
    }
  }
  return resolved;
}

std::optional<Location> innermost_line(const CallStack& stack) {
  const std::vector<Location> lines = resolve({&stack, 1}).front();
  return lines.empty() ? std::nullopt : std::optional(lines.front());
}

}  // namespace tileprobe
