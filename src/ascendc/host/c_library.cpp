// A program runs inside our process, so it gets these in place of the libraries' own.
#include "ascendc/host/c_library.h"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include <fmt/core.h>

#include "ascendc/host/fiber.h"
#include "ascendc/host/host.h"
#include "tileprobe/launch.h"

namespace tileprobe {
namespace {

[[noreturn]] void end_with(int status, const CallStack& stack) {
  if (!tileprobe_on_host()) std::abort();  // In a kernel this is a crash.
  if (program_is_running()) end_program({.status = status, .stack = stack});
  _exit(status);
}

// Inlined, so that the frame is that of the function which the user's code called.
[[gnu::always_inline]] inline void* track(void* data, std::size_t bytes) {
  if (data != nullptr && tileprobe_on_host()) {
    host().heap.add({static_cast<std::byte*>(data), bytes, stack_above(__builtin_frame_address(0))});
  }
  return data;
}

void* untrack(void* data) {
  if (data != nullptr && tileprobe_on_host()) host().heap.remove(data);
  return data;
}

int add_exit_handler(std::function<void()> handler) {
  if (!tileprobe_on_host()) return 0;
  const std::lock_guard lock(host().mutex);
  host().exit_handlers.push_back(std::move(handler));
  return 0;
}

}  // namespace

std::vector<std::string> c_library_names() {
  return {"exit",    "_exit",  "_Exit", "quick_exit", "atexit", "__cxa_atexit", "__assert_fail", "malloc",  "calloc",
          "realloc", "system", "free",  "_Znwm",      "_Znam",  "_ZdlPv",       "_ZdaPv",        "_ZdlPvm", "_ZdaPvm"};
}

void run_exit_handlers() {
  std::vector<std::function<void()>>& handlers = host().exit_handlers;
  while (!handlers.empty()) {
    const std::function<void()> handler = std::move(handlers.back());
    handlers.pop_back();
    handler();
  }
}

TILEPROBE_API void tileprobe_exit(int status) {
  const CallStack stack = stack_above(__builtin_frame_address(0));
  if (tileprobe_on_host()) run_exit_handlers();
  std::fflush(nullptr);
  end_with(status, stack);
}

TILEPROBE_API void tileprobe__exit(int status) { end_with(status, stack_above(__builtin_frame_address(0))); }
TILEPROBE_API void tileprobe__Exit(int status) { end_with(status, stack_above(__builtin_frame_address(0))); }
TILEPROBE_API void tileprobe_quick_exit(int status) { end_with(status, stack_above(__builtin_frame_address(0))); }

TILEPROBE_API int tileprobe_atexit(void (*handler)()) { return add_exit_handler(handler); }

TILEPROBE_API int tileprobe_cxa_atexit(void (*destroy)(void*), void* object, void* /*library*/) {
  return add_exit_handler([=] { destroy(object); });
}

TILEPROBE_API void tileprobe_assert_fail(const char* condition, const char* file, unsigned line,
                                         const char* /*function*/) {
  const std::string failure = fmt::format("assertion `{}` failed", condition);
  if (tileprobe_on_host() && program_is_running()) {
    end_program({128 + SIGABRT, failure, stack_above(__builtin_frame_address(0))});
  }
  std::fprintf(stderr, "%s:%u: %s\n", file, line, failure.c_str());
  std::abort();
}

TILEPROBE_API void* tileprobe_malloc(std::size_t bytes) { return track(std::malloc(bytes), bytes); }
TILEPROBE_API void* tileprobe_calloc(std::size_t count, std::size_t size) {
  return track(std::calloc(count, size), count * size);
}
TILEPROBE_API void* tileprobe_realloc(void* data, std::size_t bytes) {
  return track(std::realloc(untrack(data), bytes), bytes);
}
TILEPROBE_API void tileprobe_free(void* data) { std::free(untrack(data)); }

// operator new, new[], delete and delete[], as the compiler spells them.
TILEPROBE_API void* tileprobe__Znwm(std::size_t bytes) { return track(::operator new(bytes), bytes); }
TILEPROBE_API void* tileprobe__Znam(std::size_t bytes) { return track(::operator new[](bytes), bytes); }
TILEPROBE_API void tileprobe__ZdlPv(void* data) { ::operator delete(untrack(data)); }
TILEPROBE_API void tileprobe__ZdaPv(void* data) { ::operator delete[](untrack(data)); }
TILEPROBE_API void tileprobe__ZdlPvm(void* data, std::size_t /*bytes*/) { ::operator delete(untrack(data)); }
TILEPROBE_API void tileprobe__ZdaPvm(void* data, std::size_t /*bytes*/) { ::operator delete[](untrack(data)); }

}  // namespace tileprobe
