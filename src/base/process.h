#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace tileprobe {

struct Command {
  std::vector<std::string> arguments;  ///< The program first. No shell reads them.
  std::string input = "/dev/null";     ///< The file that becomes its standard input.
  /// Called about ten times a second. If it throws, the program and its children are killed first.
  std::function<void()> poll;
};

struct CommandResult {
  bool succeeded = false;
  std::string output;  ///< Standard output and standard error, in the C locale; the first 64 MiB of them.
};

/// Runs a tool to its end. Refuses one that cannot be started.
CommandResult run(const Command& command);

/// Where a shell would find this program.
std::optional<std::string> find_program(const std::string& name);

}  // namespace tileprobe
