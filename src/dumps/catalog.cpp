#include "dumps/catalog.h"

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <unordered_map>

#include "base/error.h"
#include "base/parallel.h"
#include "dumps/kinds.h"
#include "dumps/listing.h"
#include "dumps/reading.h"
#include "formats/read.h"
#include "formats/wording.h"

namespace tileprobe::dumps {
namespace {

/// A file that is named by itself may be any that `compare` reads.
std::vector<Entry> plain_entries(const std::string& path) {
  std::vector<Entry> entries;
  for (const NamedTensor& found : read_tensors(path)) {
    entries.push_back({.kind = "tensors",
                       .file = path,
                       .run = std::string(file_name(path)),
                       .name = found.name,
                       .dtype = found.tensor.dtype,
                       .shape = found.tensor.shape,
                       .load = [tensor = found.tensor] { return tensor; }});
  }
  return entries;
}

Catalog open_file(const std::string& path) {
  FileCatalog file = read_dump_file(path);
  if (file.kind.empty() && looks_like_tensor_file(path) && !is_raw(path)) return {.entries = plain_entries(path)};
  if (file.found.entries.empty() && file.found.prints.empty() && !file.found.skipped.empty())
    refuse("{}", file.found.skipped[0].sentence());
  return std::move(file.found);
}

template <typename Item>
void move_to_end(std::vector<Item>& all, std::vector<Item> more) {
  all.insert(all.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

/// Runs go by the time of their earliest entry.
void put_in_order(std::vector<Entry>& entries) {
  std::unordered_map<std::string, std::size_t> numbers;
  std::vector<std::pair<std::int64_t, std::size_t>> starts;  // Each run's time, and its number as it was read.
  std::vector<std::size_t> run_of;
  for (const Entry& entry : entries) {
    const auto [found, is_new] = numbers.try_emplace(std::string(folder_of(entry.file)) + entry.run, starts.size());
    if (is_new) starts.emplace_back(entry.time, found->second);
    starts[found->second].first = std::min(starts[found->second].first, entry.time);
    run_of.push_back(found->second);
  }
  std::vector<std::size_t> places(entries.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, {}, [&](std::size_t place) { return starts[run_of[place]]; });
  std::vector<Entry> sorted;
  sorted.reserve(entries.size());
  std::int64_t order = -1;
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (i == 0 || run_of[places[i]] != run_of[places[i - 1]]) ++order;
    sorted.emplace_back(std::move(entries[places[i]])).order = order;
  }
  entries = std::move(sorted);
}

Catalog open_folder(const std::string& path) {
  Catalog catalog;
  const std::vector<std::string> paths = list_files(path, catalog.skipped);
  std::vector<FileCatalog> files(paths.size());
  parallel_tasks(std::ssize(paths), [&](std::int64_t i) { files[i] = read_dump_file(paths[i]); });
  Belongings belongings;
  std::size_t count = 0;
  for (const FileCatalog& file : files) {
    belongings.add_kind(file.kind);
    for (const Entry& entry : file.found.entries) belongings.add_data_file(entry.data_file);
    count += file.found.entries.size();
  }
  catalog.entries.reserve(count);
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (belongings.includes(paths[i], files[i].kind)) continue;
    move_to_end(catalog.entries, std::move(files[i].found.entries));
    move_to_end(catalog.prints, std::move(files[i].found.prints));
    move_to_end(catalog.skipped, std::move(files[i].found.skipped));
  }
  return catalog;
}

}  // namespace

std::string_view name(Role role) {
  constexpr std::string_view kNames[] = {"input", "output", "parameter", "buffer", "workspace", "probe"};
  return kNames[static_cast<std::size_t>(role)];
}

std::string Entry::slot() const {
  return fmt::format("{}.{}", dumps::name(role), name.empty() ? std::to_string(index) : name);
}

std::string Entry::label() const { return fmt::format("{}.{}", run, slot()); }

Skipped Skipped::from(const std::string& file, std::string_view refusal) {
  for (const std::string& spelling : {file, formats::printable(file)}) {
    const std::string lead = fmt::format("cannot read {}: ", spelling);
    if (refusal.starts_with(lead)) return {file, std::string(refusal.substr(lead.size()))};
  }
  return {file, std::string(refusal)};
}

std::string Skipped::sentence() const { return formats::printable(fmt::format("cannot read {}: {}", file, reason)); }

Catalog open_catalog(const std::string& path) {
  Catalog catalog = is_folder(path) ? open_folder(path) : open_file(path);
  put_in_order(catalog.entries);
  return catalog;
}

std::string_view kind_of(const std::string& path) {
  const Kind* kind = nullptr;
  const auto look = [&](const std::string& file) {
    try {
      kind = kind_claiming(file, map_file(file).view);
    } catch (const InputError&) {
      kind = nullptr;  // Reading it will say what is wrong.
    }
    return kind == nullptr;
  };
  std::vector<Skipped> skipped;
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) walk_files(path, skipped, look);
  if (std::filesystem::is_regular_file(path, error)) look(path);  // A pipe can be read only once.
  return kind != nullptr ? kind->name : std::string_view();
}

}  // namespace tileprobe::dumps
