#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "base/error.h"

namespace tileprobe {
namespace {

constexpr std::size_t kLongestOutput = std::size_t{64} << 20;
constexpr int kPollMilliseconds = 100;

std::vector<char*> null_terminated(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// We parse what tools print, so they must not translate it.
std::vector<std::string> untranslated_environment() {
  std::vector<std::string> variables{"LC_ALL=C"};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("LC_ALL=")) variables.emplace_back(*variable);
  }
  return variables;
}

// A compiler driver leaves its passes running when it dies. It is stopped first, so that it starts no more.
void kill_with_children(pid_t process) {
  kill(process, SIGSTOP);
  std::ifstream children(fmt::format("/proc/{0}/task/{0}/children", process));
  for (pid_t child = 0; children >> child;) kill_with_children(child);
  kill(process, SIGKILL);
}

// It stays in our process group, so that whatever interrupts or kills the group reaches it too.
class Child {
 public:
  explicit Child(const Command& command) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) refuse_to_start(command, errno);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, command.input.c_str(), O_RDONLY, 0);
    const int error =
        posix_spawnp(&process_, command.arguments.at(0).c_str(), &actions, nullptr,
                     null_terminated(command.arguments).data(), null_terminated(untranslated_environment()).data());
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    output_ = ends[0];
    if (error == 0) return;
    close(output_);
    refuse_to_start(command, error);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  ~Child() {
    if (process_ != 0) {
      kill_with_children(process_);
      succeeds();
    }
    close(output_);
  }

  /// Waits a moment for more output. False at its end.
  bool read_into(std::string& output) const {
    pollfd source{.fd = output_, .events = POLLIN};
    if (poll(&source, 1, kPollMilliseconds) <= 0) return true;
    std::array<char, 1 << 16> buffer;
    const ssize_t count = read(output_, buffer.data(), buffer.size());
    if (count > 0 && output.size() < kLongestOutput) output.append(buffer.data(), count);
    return count > 0 || (count < 0 && errno == EINTR);
  }

  bool succeeds() {
    int status = 0;
    while (waitpid(process_, &status, 0) < 0 && errno == EINTR) continue;
    process_ = 0;
    return status == 0;
  }

 private:
  [[noreturn]] static void refuse_to_start(const Command& command, int error) {
    refuse("cannot start {}: {}", command.arguments[0], std::strerror(error));
  }

  pid_t process_ = 0;
  int output_ = -1;
};

bool is_program(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

CommandResult run(const Command& command) {
  Child child(command);
  CommandResult result;
  for (bool more = true; more;) {
    more = child.read_into(result.output);
    if (command.poll) command.poll();
  }
  result.succeeded = child.succeeds();
  return result;
}

std::optional<std::string> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return is_program(name) ? std::optional(name) : std::nullopt;
  const char* path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "/usr/bin:/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string candidate = fmt::format("{}/{}", folder.empty() ? "." : folder, name);
    if (is_program(candidate)) return candidate;
  }
  return std::nullopt;
}

}  // namespace tileprobe
