#include "tiling/forks.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <filesystem>

namespace tileprobe::tiling {

Forks::Forks() {
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", error)) {
    const int file = std::stoi(entry.path().filename());
    if (entry.is_regular_file(error)) offsets_.emplace_back(file, lseek(file, 0, SEEK_CUR));
  }
}

bool Forks::start() {
  std::array<int, 2> ends{-1, -1};
  process_ = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  const bool is_copy = process_ == 0;
  channel_ = ends[is_copy ? 1 : 0];
  close(ends[is_copy ? 0 : 1]);
  if (!is_copy) return false;
  process_ = getpid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (const int nowhere = open("/dev/null", O_WRONLY); nowhere >= 0) {
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    close(nowhere);
  }
  return true;
}

std::string Forks::finish(double seconds) {
  using namespace std::chrono;
  const auto deadline = steady_clock::now() + duration<double>(seconds);
  std::string message;
  std::vector<char> part(std::size_t{1} << 16);
  for (bool is_open = process_ > 0; is_open;) {
    pollfd wanted{.fd = channel_, .events = POLLIN};
    const auto left = static_cast<int>(duration_cast<milliseconds>(deadline - steady_clock::now()).count());
    const int ready = left > 0 ? poll(&wanted, 1, left) : 0;
    const ssize_t got = ready > 0 ? read(channel_, part.data(), part.size()) : ready;
    if (got > 0) message.append(part.data(), got);
    if (ready == 0) message.clear();
    is_open = got > 0 || (got < 0 && errno == EINTR);
  }
  close(channel_);
  if (process_ > 0) {
    kill(process_, SIGKILL);
    while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) continue;
  }
  for (const auto& [file, offset] : offsets_) lseek(file, offset, SEEK_SET);
  return message;
}

void Forks::send(const std::string& message) const {
  for (std::string_view rest = message; !rest.empty();) {
    const ssize_t sent = write(channel_, rest.data(), rest.size());
    if (sent < 0 && errno != EINTR) break;
    if (sent > 0) rest.remove_prefix(sent);
  }
  _exit(0);
}

void Forks::abandon() const {
  kill(process_, SIGKILL);
  _exit(1);
}

}  // namespace tileprobe::tiling
