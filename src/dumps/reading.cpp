#include "dumps/reading.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "dumps/kinds.h"
#include "formats/pypto/description.h"

namespace tileprobe::dumps {
namespace {

std::string normal(const std::string& path) { return std::filesystem::path(path).lexically_normal(); }

// What `dump convert` writes, which upstream's guide puts among the dumps.
constexpr Kind kConverted{
    .companions = "*.input.*.npy *.output.*.npy *.probe.*.npy *.parameter.*.npy *.space.*.bin *.l1buffer.*.bin"};

}  // namespace

FileCatalog read_dump_file(const std::string& path, Bytes* content) {
  FileCatalog file;
  try {
    const Bytes mapped = map_file(path);
    if (mapped.view.empty()) refuse("it is empty");
    const Kind* kind = kind_claiming(path, mapped.view);
    if (kind == nullptr) refuse("it is no kind of dump that tileprobe knows");
    file.kind = kind->name;
    kind->read(path, mapped, file.found);
    for (Entry& entry : file.found.entries) entry.kind = file.kind, entry.file = path;
    for (Print& print : file.found.prints) print.file = path;
    if (content != nullptr) *content = mapped;
  } catch (const InputError& cause) {
    file.found = {.skipped = {Skipped::from(path, cause.what())}};
  } catch (const std::bad_alloc&) {
    file.found = {.skipped = {{path, "there is not enough memory"}}};
  }
  return file;
}

void Belongings::add_kind(std::string_view kind) {
  if (!kinds_.contains(kind)) kinds_.emplace(kind);
}

void Belongings::add_data_file(const std::string& path) {
  if (!path.empty()) data_files_.insert(normal(path));
}

bool Belongings::includes(const std::string& path, std::string_view kind) const {
  if (!data_files_.empty() && data_files_.contains(normal(path))) return true;  // Bare elements can look like anything.
  const auto goes_with = [&](const Kind& seen) { return kinds_.contains(seen.name) && seen.is_companion(path); };
  return kind.empty() && (std::ranges::any_of(all_kinds(), goes_with) || kConverted.is_companion(path) ||
                          formats::is_description(path));
}

}  // namespace tileprobe::dumps
