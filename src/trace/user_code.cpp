#include "trace/user_code.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>

#include "base/error.h"
#include "trace/call_stack.h"

namespace tileprobe {
namespace {

// A list that only grows, newest first, so that a signal handler can read it without a lock.
struct Entry {
  UserCode code;
  const Entry* older = nullptr;
};
std::atomic<const Entry*> newest = nullptr;

int find_instructions(dl_phdr_info* object, std::size_t /*size*/, void* data) {
  auto& code = *static_cast<UserCode*>(data);
  if (object->dlpi_addr != code.base || object->dlpi_name != code.file) return 0;
  for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    if (code.begin == 0) code.begin = code.base + segment.p_vaddr;
    code.end = code.base + segment.p_vaddr + segment.p_memsz;
  }
  return 1;
}

}  // namespace

void register_user_code(void* handle, const std::string& own_headers) {
  link_map* object = nullptr;
  invariant(dlinfo(handle, RTLD_DI_LINKMAP, &object) == 0, "user code is registered by a handle from dlopen");
  auto* entry = new Entry{.code = {.base = object->l_addr, .file = object->l_name, .own_headers = own_headers}};
  dl_iterate_phdr(find_instructions, &entry->code);
  entry->older = newest.load();
  while (!newest.compare_exchange_weak(entry->older, entry)) continue;
}

const UserCode* user_code_at(std::uintptr_t address) {
  for (const Entry* entry = newest.load(std::memory_order_acquire); entry != nullptr; entry = entry->older) {
    if (entry->code.holds(address)) return &entry->code;
  }
  return nullptr;
}

bool is_user_code(std::uintptr_t address) { return user_code_at(address) != nullptr; }

bool is_users_file(std::string_view file, std::string_view own_headers) {
  // Not anchored at the root: conda and cross toolchains keep the same folders under a prefix.
  static constexpr auto kSystemFolders = std::to_array<std::string_view>(
      {"/usr/include/", "/usr/local/include/", "/include/c++/", "/lib/gcc/", "/lib/clang/", "/lib64/clang/"});
  if (!file.starts_with('/')) return false;
  if (!own_headers.empty() && file.starts_with(own_headers) && file.substr(own_headers.size()).starts_with('/')) {
    return false;
  }
  return std::ranges::none_of(kSystemFolders, [&](auto folder) { return file.find(folder) != file.npos; });
}

std::string tidy_path(std::string_view file) {
  // Only the file system knows where ".." leads from a linked folder.
  if (file.find("/../") != file.npos) {
    std::error_code error;
    const std::filesystem::path resolved = std::filesystem::weakly_canonical(file, error);
    if (!error) return resolved;
  }
  return std::filesystem::path(file).lexically_normal();
}

}  // namespace tileprobe
