#include "dumps/pypto/task_files.h"

#include <sys/stat.h>

#include <filesystem>
#include <unordered_set>

#include "base/error.h"
#include "dumps/elements.h"
#include "dumps/listing.h"
#include "dumps/pypto/verify_table.h"
#include "formats/characters.h"
#include "formats/elements.h"
#include "formats/pypto/data.h"
#include "formats/pypto/dtypes.h"
#include "formats/pypto/tdump.h"

namespace tileprobe::dumps {
namespace {

std::string stem_of(const std::string& path) { return std::filesystem::path(path).stem(); }

/// The file is read once here, since only its size tells whether it holds a box or all of the box's tensor.
Entry data_entry(const std::string& path, const formats::Description& description) {
  Entry entry{.run = stem_of(path), .op = stem_of(path)};
  entry.dtype = formats::find_pypto_dtype(description.dtype);
  if (!entry.dtype) {
    entry.type_name = description.dtype;
    entry.shape = formats::parse_extents(description.shape.value_or("")).value_or(Shape());
    return entry;
  }
  entry.load = [path, description] { return load_data(path, description); };
  entry.shape = entry.load().shape;
  return entry;
}

}  // namespace

bool is_task_dump(const std::string& path, std::string_view content) {
  if (path.ends_with(".tdump")) return true;
  if (path.ends_with(".data") || !formats::begins_as_tdump(content)) return false;
  try {
    formats::parse_tdump(content, file_name(path));  // Four bytes alone could be chance.
    return true;
  } catch (const InputError&) {
    return false;
  }
}

void read_task_dump(const std::string& path, const Bytes& content, Catalog& catalog) {
  const formats::StoredTaskDump stored = formats::parse_tdump(content.view, file_name(path));
  const formats::TaskDump& task = stored.task;
  Entry entry{.run = fmt::format("task{}_{}_call{}", task.task_id, stored.sequence, task.call_magic),
              .op = fmt::format("call{}{}{}", task.call_magic, task.loops.empty() ? "" : "@", task.loop_info()),
              .op_type = std::to_string(task.function_hash),
              .time = static_cast<std::int64_t>(task.timestamp),
              .role = stored.is_input ? Role::input : Role::output,
              .index = stored.index,
              .shape = task.box.shape,
              .core = std::to_string(task.core),
              .address = task.address,
              .raw_magic = task.raw_magic,
              .offsets = task.offsets,
              .raw_shape = task.raw_shape};
  if (stored.is_known_type) entry.dtype = task.box.dtype;
  if (!stored.is_known_type) entry.type_name = stored.type_name;
  if (entry.dtype == DType::i4) {
    entry.load = [path] { return formats::read_tdump(map_file(path), file_name(path)).box; };
  } else {
    place_elements(entry, path, {static_cast<std::int64_t>(stored.header_size), std::ssize(content.view)});
  }
  catalog.entries.push_back(std::move(entry));
}

bool is_verify_table(const std::string& path, std::string_view content) {
  const std::string_view start = content.substr(0, 4096);
  return formats::same_letters(file_name(path), formats::kMetainfoFile) ||
         formats::contains(start, "INPUT:FILENAMES") ||
         (formats::contains(start, "rootFuncID") && formats::contains(start, "outputTensor"));
}

void read_verify_folder(const std::string& path, const Bytes& content, Catalog& catalog) {
  const VerifyTable table(path, content.view);
  std::unordered_set<std::string> listed;
  const auto add = [&](const std::string& file, const formats::Description& description) -> Entry* {
    if (!listed.insert(file).second) return nullptr;
    try {
      Entry& entry = catalog.entries.emplace_back(data_entry(file, description));
      entry.data_file = file;
      entry.run = fmt::format("{}.{}", std::filesystem::path(file).parent_path().filename().native(), entry.run);
      return &entry;
    } catch (const InputError& cause) {
      catalog.skipped.push_back(Skipped::from(file, cause.what()));
      return nullptr;
    }
  };
  for (const VerifyRow& row : table.rows()) {
    Entry* entry = row.file.empty() ? nullptr : add(table.path_of(row.phase, row.file), row.description());
    if (entry == nullptr) continue;
    if (!row.symbol.empty()) entry->op = row.symbol;
    entry->op_type = row.opcode;
    entry->position = row.phase;
    entry->raw_magic = whole_number(row.raw_magic);
  }
  // The results and their references are only in the other table.
  for (const std::string& file : table.data_files()) {
    if (listed.contains(file)) continue;
    if (const auto description = formats::find_description(file)) add(file, *description);
  }
}

bool is_saved_tensor(const std::string& path, std::string_view /*content*/) {
  return path.ends_with(".data") && formats::is_description(std::filesystem::path(path).replace_extension(".csv"));
}

void read_saved_tensor(const std::string& path, const Bytes& /*content*/, Catalog& catalog) {
  const auto description = formats::find_description(path);
  if (!description) refuse("its .csv has gone");
  catalog.entries.push_back(data_entry(path, *description));
}

}  // namespace tileprobe::dumps
