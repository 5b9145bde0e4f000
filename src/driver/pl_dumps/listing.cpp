#include "driver/pl_dumps/listing.h"

#include <charconv>
#include <map>

#include "base/file.h"
#include "formats/wording.h"

namespace tileprobe::driver {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFrontend = "frontend", kAfter = "_after_";
constexpr std::string_view kFirstPass = "InlineFunctions", kLastPass = "MaterializeValidShapeSymbols";
constexpr std::size_t kMostDigits = 3;
constexpr std::uintmax_t kLargestDump = 32 << 20;

/// Its number and its pass.
std::optional<std::pair<int, std::string>> parse_name(const fs::path& path) {
  const std::string stem = path.stem();
  const std::size_t digits = stem.find_first_not_of("0123456789");
  if (path.extension() != ".py" || digits == 0 || digits > kMostDigits) return std::nullopt;
  int number = 0;
  std::from_chars(stem.data(), stem.data() + digits, number);
  const std::string rest = stem.substr(digits);
  if (number == 0 && rest.substr(1) == kFrontend) return std::pair(0, std::string(kFrontend));
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (!rest.starts_with(kAfter) || rest == kAfter || !std::ranges::all_of(rest, is_letter)) return std::nullopt;
  return std::pair(number, rest.substr(kAfter.size()));
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) paths.push_back(*entry);
  std::ranges::sort(paths);
  return paths;
}

bool holds_dumps(const fs::path& folder) {
  return std::ranges::any_of(entries_of(folder), [](const fs::path& path) { return parse_name(path).has_value(); });
}

void read_text(Dump& dump) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(dump.path, error);
  if (error || size == 0 || size > kLargestDump) {
    dump.flaw = {error       ? "it cannot be read: " + error.message()
                 : size == 0 ? "it is empty, so it is truncated"
                             : fmt::format("a dump may have {} MiB", kLargestDump >> 20)};
    return;
  }
  try {
    dump.text = read_file(dump.path);
  } catch (const InputError& cause) {
    dump.flaw = {cause.what()};
  }
}

Dump missing(const fs::path& folder, int number, std::string message) {
  const std::string stem = fmt::format("{:02}{}", number, number == 0 ? "_frontend" : "_after_*");
  return {.stem = stem, .path = folder / (stem + ".py"), .flaw = DumpFlaw{std::move(message), 0}};
}

bool is_start_of(const Dump& part, const Dump& whole) {
  return !part.flaw && whole.text.starts_with(part.text) &&
         whole.text.find_first_not_of(" \t\r\n", part.text.size()) != std::string::npos;
}

/// One that was cut at the end of a line may still parse. What a pass drops stays away in the dumps after it.
void mark_truncated(std::vector<Dump>& dumps) {
  for (std::size_t i = 0; i < dumps.size(); ++i) {
    Dump& dump = dumps[i];
    const bool is_last = i + 1 == dumps.size();
    if ((!is_last && is_start_of(dump, dumps[i + 1])) ||
        (i > 0 && is_start_of(dump, dumps[i - 1]) && (is_last || dumps[i + 1].text != dump.text))) {
      dump.flaw = {"it is truncated: the dump beside it goes on from here",
                   static_cast<int>(std::count(dump.text.begin(), dump.text.end() - 1, '\n')) + 1};
    }
  }
}

}  // namespace

std::vector<fs::path> find_dump_folders(const fs::path& folder) {
  if (holds_dumps(folder)) return {folder};
  if (holds_dumps(folder / "passes_dump")) return {folder / "passes_dump"};
  std::vector<fs::path> found;
  for (const fs::path& inner : entries_of(folder)) {
    if (holds_dumps(inner / "passes_dump")) found.push_back(inner / "passes_dump");
  }
  return found;
}

std::vector<Dump> read_dumps(const fs::path& folder) {
  std::map<int, Dump> found;
  for (const fs::path& path : entries_of(fs::absolute(folder).lexically_normal())) {
    const auto name = parse_name(path);
    if (!name) continue;
    const auto [entry, is_new] = found.try_emplace(name->first, Dump{path.stem(), name->second, path});
    if (!is_new) {
      refuse("{} holds both {}.py and {}.py, so two compilations wrote into it; dump into an empty folder",
             formats::printable(folder.native()), entry->second.stem, path.stem().native());
    }
  }
  std::vector<Dump> dumps;
  bool has_moves = false, has_addresses = false;
  for (auto& [number, dump] : found) {
    while (std::ssize(dumps) < number)
      dumps.push_back(missing(folder, static_cast<int>(dumps.size()), "it is missing"));
    dump.has_addresses = has_addresses |= dump.pass == "AllocateMemoryAddr";
    dump.has_moves = has_moves |= dump.pass == "MemoryReuse";
    read_text(dump);
    dumps.push_back(std::move(dump));
  }
  mark_truncated(dumps);
  const auto has = [&](std::string_view pass) { return std::ranges::count(dumps, pass, &Dump::pass) > 0; };
  if (dumps.size() == 1 || (has(kFirstPass) && !has(kLastPass))) {
    dumps.push_back(missing(folder, static_cast<int>(dumps.size()),
                            fmt::format("it is missing, and so is any later dump up to that of {}", kLastPass)));
  }
  return dumps;
}

}  // namespace tileprobe::driver
