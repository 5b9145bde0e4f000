#include "dumps/catalog.h"

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "base/parallel.h"
#include "dumps/kinds.h"
#include "dumps/listing.h"
#include "formats/wording.h"

namespace tileprobe::dumps {
namespace {

struct ReadFile {
  const Kind* kind = nullptr;  ///< Null for a file that none claims.
  Catalog found;
};

ReadFile read_one(const std::string& path) {
  ReadFile file;
  try {
    const Bytes content = map_file(path);
    if (content.view.empty()) refuse("it is empty");
    file.kind = kind_claiming(path, content.view);
    if (file.kind == nullptr) refuse("it is no kind of dump that tileprobe knows");
    file.kind->read(path, content, file.found);
    for (Entry& entry : file.found.entries) entry.kind = file.kind->name, entry.file = path;
    for (Print& print : file.found.prints) print.file = path;
  } catch (const InputError& cause) {
    file.found = {.skipped = {Skipped::from(path, cause.what())}};
  } catch (const std::bad_alloc&) {
    file.found = {.skipped = {{path, "there is not enough memory"}}};
  }
  return file;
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

std::string normal(const std::string& path) { return std::filesystem::path(path).lexically_normal(); }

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
  const std::string lead = fmt::format("cannot read {}: ", file);
  return {file, std::string(refusal.substr(refusal.starts_with(lead) ? lead.size() : 0))};
}

std::string Skipped::sentence() const { return formats::printable(fmt::format("cannot read {}: {}", file, reason)); }

Catalog open_catalog(const std::string& path) {
  Catalog catalog;
  const std::vector<std::string> paths = list_files(path, catalog.skipped);
  std::vector<ReadFile> files(paths.size());
  parallel_tasks(std::ssize(paths), [&](std::int64_t i) { files[i] = read_one(paths[i]); });
  if (const Catalog* only = is_folder(path) ? nullptr : &files[0].found;
      only != nullptr && only->entries.empty() && only->prints.empty() && !only->skipped.empty())
    refuse("{}", only->skipped[0].sentence());

  std::set<const Kind*> kinds;
  std::unordered_set<std::string> data_files;
  std::size_t count = 0;
  for (const ReadFile& file : files) {
    if (file.kind != nullptr) kinds.insert(file.kind);
    count += file.found.entries.size();
    for (const Entry& entry : file.found.entries) {
      if (!entry.data_file.empty()) data_files.insert(normal(entry.data_file));
    }
  }
  catalog.entries.reserve(count);
  for (std::size_t i = 0; i < files.size(); ++i) {
    // Bare elements can look like anything.
    if (!data_files.empty() && data_files.contains(normal(paths[i]))) continue;
    const auto goes_with = [&](const Kind* kind) { return kind->is_companion(paths[i]); };
    if (files[i].kind == nullptr && std::ranges::any_of(kinds, goes_with)) continue;
    move_to_end(catalog.entries, std::move(files[i].found.entries));
    move_to_end(catalog.prints, std::move(files[i].found.prints));
    move_to_end(catalog.skipped, std::move(files[i].found.skipped));
  }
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
