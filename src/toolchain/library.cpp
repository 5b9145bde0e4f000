#include "toolchain/library.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "base/error.h"
#include "toolchain/diagnostics.h"
#include "toolchain/lexer.h"
#include "trace/call_stack.h"
#include "trace/user_code.h"

namespace tileprobe {
namespace {

std::mutex loaded_files_mutex;
std::map<std::string, std::shared_ptr<const SourceFiles>> loaded_files;  // By the name of the shared object.

// Python loads extensions privately, but the user's code must see our `tileprobe_*` functions.
void publish_own_symbols() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&publish_own_symbols), &self) != 0) {
    dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
  }
}

// "scale(float*)" for "_Z5scalePf".
std::string demangle(const std::string& symbol) {
  char* readable = symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr;
  std::string name = readable != nullptr ? readable : symbol;
  std::free(readable);
  return name;
}

// The last mention of a name in the user's files is a use, since its declaration comes first.
std::optional<Location> last_mention(const Binary& binary, std::string_view name) {
  name = name.substr(0, name.find_first_of("(<["));
  name = name.substr(name.find_last_of(": ") + 1);
  for (const std::string& text : binary.texts) {
    const Tokens tokens(text);
    for (std::size_t at = tokens.size(); at-- > 0;) {
      if (tokens[at] == name && is_users_file(tokens.location(at).file, binary.own_headers)) return tokens.location(at);
    }
  }
  return std::nullopt;
}

[[noreturn]] void refuse_to_load(const Binary& binary, const std::string& reason) {
  constexpr std::string_view kUndefined = "undefined symbol: ";
  const std::size_t found = reason.find(kUndefined);
  if (found == std::string::npos) refuse("cannot load the compiled code: {}", reason);
  const std::string name = demangle(reason.substr(found + kUndefined.size()));
  CompileProblem problem = undefined_name(name);
  problem.location = last_mention(binary, name);
  throw CompileError(problem);
}

}  // namespace

Library::Library(const Binary& binary) {
  publish_own_symbols();
  // A file in memory cannot be evicted, replaced or mounted noexec. It stays open: its number is the object's name.
  const int descriptor = memfd_create("tileprobe-user-code", MFD_CLOEXEC);
  if (descriptor < 0) refuse_to_load(binary, std::strerror(errno));
  const std::string file = fmt::format("/proc/self/fd/{}", descriptor);
  const bool stored = write(descriptor, binary.image.data(), binary.image.size()) == std::ssize(binary.image);
  if (stored) handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr) {
    const std::string reason = stored ? dlerror() : std::strerror(errno);
    close(descriptor);
    refuse_to_load(binary, reason);
  }
  register_user_code(handle_, binary.own_headers);
  const std::lock_guard lock(loaded_files_mutex);
  loaded_files[file] = binary.files;
}

void Library::initialize() const {
  using Initializer = void (*)();
  const auto* end = static_cast<Initializer*>(find(kEndOfInitializers));
  for (const auto* next = static_cast<Initializer*>(find(kFirstInitializer)); next != end; ++next) (*next)();
}

void* Library::find(const char* symbol) const { return dlsym(handle_, symbol); }

std::shared_ptr<const SourceFiles> source_files_at(const void* code) {
  Dl_info place{};
  const std::lock_guard lock(loaded_files_mutex);
  return dladdr(code, &place) != 0 ? loaded_files[place.dli_fname] : nullptr;
}

std::string symbol_at(const void* code) {
  Dl_info place{};
  return dladdr(code, &place) != 0 && place.dli_saddr == code ? place.dli_sname : "";
}

}  // namespace tileprobe
