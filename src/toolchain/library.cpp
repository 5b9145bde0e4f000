#include "toolchain/library.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>

#include "base/error.h"
#include "toolchain/diagnostics.h"
#include "toolchain/lexer.h"
#include "toolchain/symbols.h"
#include "trace/call_stack.h"
#include "trace/user_code.h"

namespace tileprobe {
namespace {

std::mutex loaded_files_mutex;
std::map<std::string, std::shared_ptr<const SourceFiles>> loaded_files;  // By the name of the shared object.

/// Where the symbols of a library lie in the one that was compiled for cube cores.
struct Twin {
  struct Variable {
    const void* own;
    void* twin;
    std::size_t bytes;
  };
  std::map<const void*, void*> functions;
  std::vector<Variable> variables;
};
std::map<std::string, Twin> twins;

std::byte* base_of(void* handle) {
  link_map* object = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, &object);
  return reinterpret_cast<std::byte*>(object->l_addr);  // NOLINT(performance-no-int-to-ptr)
}

Twin pair_symbols(const Binary& binary, std::byte* base, std::byte* twin_base) {
  Twin twin;
  const Symbols others = read_symbols(binary.for_cubes->image);
  for (const auto& [name, own] : read_symbols(binary.image)) {
    const auto other = others.find(name);
    if (other == others.end()) continue;
    if (!own.is_zeroed_variable) twin.functions[base + own.offset] = twin_base + other->second.offset;
    if (own.is_zeroed_variable && other->second.is_zeroed_variable && own.bytes == other->second.bytes)
      twin.variables.push_back({base + own.offset, twin_base + other->second.offset, own.bytes});
  }
  return twin;
}

// Python loads extensions privately, but the user's code must see our `tileprobe_*` functions.
void publish_own_symbols() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&publish_own_symbols), &self) != 0) {
    dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
  }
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

std::string demangle(const std::string& symbol) {
  char* readable = symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr;
  std::string name = readable != nullptr ? readable : symbol;
  std::free(readable);
  return name;
}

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
  void* const twin = binary.for_cubes ? Library(*binary.for_cubes).handle_ : nullptr;
  const std::lock_guard lock(loaded_files_mutex);
  loaded_files[file] = binary.files;
  if (twin != nullptr) twins[file] = pair_symbols(binary, base_of(handle_), base_of(twin));
}

void Library::initialize() const {
  using Initializer = void (*)();
  const auto* end = static_cast<Initializer*>(find(kEndOfInitializers));
  for (const auto* next = static_cast<Initializer*>(find(kFirstInitializer)); next != end; ++next) (*next)();
}

void Library::share() const {
  link_map* object = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, &object);
  dlopen(object->l_name, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
}

void* Library::find(const char* symbol) const { return dlsym(handle_, symbol); }

std::shared_ptr<const SourceFiles> source_files_at(const void* code) {
  Dl_info place{};
  const std::lock_guard lock(loaded_files_mutex);
  return dladdr(code, &place) != 0 ? loaded_files[place.dli_fname] : nullptr;
}

void* compiled_for_cubes(void* function) {
  Dl_info place{};
  const std::lock_guard lock(loaded_files_mutex);
  const auto twin = dladdr(function, &place) != 0 ? twins.find(place.dli_fname) : twins.end();
  if (twin == twins.end()) return function;
  // The twin's initialisers never run, as they would register the host's operators and tests a second time.
  for (const Twin::Variable& variable : twin->second.variables)
    std::memcpy(variable.twin, variable.own, variable.bytes);
  const auto found = twin->second.functions.find(function);
  return found == twin->second.functions.end() ? nullptr : found->second;
}

std::vector<std::string> loaded_source_files() {
  std::set<std::string> paths;
  const std::lock_guard lock(loaded_files_mutex);
  for (const auto& [library, files] : loaded_files) {
    if (!files) continue;
    for (const auto& [path, text] : files->texts) paths.insert(path);
  }
  return {paths.begin(), paths.end()};
}

std::string symbol_at(const void* code) {
  Dl_info place{};
  return dladdr(code, &place) != 0 && place.dli_saddr == code ? place.dli_sname : "";
}

}  // namespace tileprobe
