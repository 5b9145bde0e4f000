#include "dumps/kinds.h"

#include <fnmatch.h>

#include <algorithm>
#include <vector>

#include "dumps/cann/kernel_dump.h"
#include "dumps/cann/operator_dump.h"
#include "dumps/msprobe/msprobe.h"
#include "dumps/pl/args.h"
#include "dumps/pypto/task_files.h"

namespace tileprobe::dumps {

std::span<const Kind> all_kinds() {
  // Those with the surest signs come first.
  static const std::vector<Kind> kinds = {
      {"pl-args", is_args_dump, read_args_dump, "args.bin"},
      {"msprobe", claims_msprobe, read_msprobe, "stack.json construct.json dump_error_info.log"},
      {kSavedKind, is_saved_tensor, read_saved_tensor, kPyptoCompanions},
      {kTaskDumpKind, is_task_dump, read_task_dump, kPyptoCompanions},
      {"operator", is_operator_dump, read_operator_dump, "*mapping.csv"},
      {kVerifyKind, is_verify_table, read_verify_folder, kPyptoCompanions},
      {"dumptensor", is_kernel_dump, read_kernel_dump, ""},
      {kLogKind, is_console_log, read_console_log, ""},
  };
  return kinds;
}

bool Kind::is_companion(const std::string& path) const {
  for (std::size_t at = 0, end = 0; at < companions.size(); at = end + 1) {
    end = std::min(companions.find(' ', at), companions.size());
    const std::string pattern(companions.substr(at, end - at));
    std::size_t start = path.size() + 1;  // Of as many parts of the path as the pattern has.
    for (auto parts = std::ranges::count(pattern, '/'); parts >= 0 && start > 1; --parts)
      start = path.rfind('/', start - 2) + 1;
    if (::fnmatch(pattern.c_str(), path.c_str() + start, FNM_PATHNAME) == 0) return true;
  }
  return false;
}

const Kind* kind_claiming(const std::string& path, std::string_view content) {
  for (const Kind& kind : all_kinds()) {
    if (kind.claims(path, content)) return &kind;
  }
  return nullptr;
}

}  // namespace tileprobe::dumps
