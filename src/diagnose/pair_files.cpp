#include "diagnose/pair_files.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>

#include <fmt/core.h>

#include "formats/pypto/description.h"
#include "formats/read.h"
#include "formats/wording.h"

namespace tileprobe {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kDeepestFolder = 32;

struct ByVersion {
  bool operator()(const std::string& a, const std::string& b) const { return strverscmp(a.c_str(), b.c_str()) < 0; }
};

// The files that share a path but for the extension.
struct Namesakes {
  std::vector<fs::path> actual;
  std::vector<fs::path> golden;
};

using ByName = std::map<std::string, Namesakes, ByVersion>;

class Lister {
 public:
  Lister(fs::path root, FolderPairing& pairing) : root_(std::move(root)), pairing_(pairing) { list({}); }

  /// Relative to the root.
  [[nodiscard]] const std::vector<fs::path>& files() const { return files_; }

 private:
  void list(const fs::path& folder) {
    std::error_code error;
    const fs::path real = fs::canonical(root_ / folder, error);
    if (std::ranges::count(open_folders_, real) > 0) return;  // A link back up leads to nothing new.
    if (open_folders_.size() > kDeepestFolder)
      return report(folder, fmt::format("it lies more than {} folders deep", kDeepestFolder));

    std::vector<fs::path> names;
    for (fs::directory_iterator entry(root_ / folder, error), end; !error && entry != end; entry.increment(error)) {
      if (!entry->path().filename().native().starts_with('.')) names.push_back(entry->path().filename());
    }
    if (error) return report(folder, error.message());
    std::ranges::sort(names);
    open_folders_.push_back(real);
    for (const fs::path& name : names) visit(folder / name);
    open_folders_.pop_back();
  }

  void visit(const fs::path& entry) {
    std::error_code error;  // Reading the file will say what is wrong with it.
    const fs::file_status status = fs::status(root_ / entry, error);
    if (fs::is_directory(status)) {
      list(entry);
    } else if (formats::is_description(root_ / entry)) {
      return;
    } else if (!looks_like_tensor_file(root_ / entry)) {
      pairing_.skipped.push_back(root_ / entry);
    } else if (fs::is_other(status)) {
      report(entry, "it is not an ordinary file");  // Opening a pipe could wait for ever.
    } else {
      files_.push_back(entry);
    }
  }

  void report(const fs::path& entry, const std::string& reason) {
    pairing_.obstacles.push_back(
        {"unreadable", fmt::format("cannot read {}: {}", formats::printable((root_ / entry).native()), reason)});
  }

  fs::path root_;
  FolderPairing& pairing_;
  std::vector<fs::path> open_folders_;
  std::vector<fs::path> files_;
};

/// PyPTO ends a file's name with the time in microseconds.
std::string without_timestamp(const std::string& stem) {
  constexpr std::size_t kDigits = 16;
  const std::size_t mark = stem.find_last_not_of("0123456789");
  const bool has_one = mark != std::string::npos && stem.size() - mark - 1 == kDigits && std::strchr("_~", stem[mark]);
  return has_one ? stem.substr(0, mark) : stem;
}

/// A timestamped .data file that has no namesake goes by the name that `pass_verify_save` would give it here.
void drop_timestamps(ByName& by_name, std::vector<fs::path> Namesakes::* side) {
  std::map<std::string, int> repeats;
  for (auto entry = by_name.begin(); entry != by_name.end();) {
    const std::string bare = without_timestamp(entry->first);
    const std::vector<fs::path> files = entry->second.*side;
    const bool is_alone = entry->second.actual.size() + entry->second.golden.size() == 1 && files.size() == 1;
    if (bare == entry->first || !is_alone || files[0].extension() != ".data") {
      ++entry;
      continue;
    }
    (by_name[formats::repeated_name(bare, repeats[bare]++)].*side).push_back(files[0]);
    entry = by_name.erase(entry);
  }
}

void report_unpaired(const std::vector<fs::path>& files, const fs::path& folder, const std::string& other_folder,
                     bool ambiguous, FolderPairing& pairing) {
  for (const fs::path& file : files) {
    pairing.obstacles.push_back(
        {"unpaired", fmt::format("{} has no {}partner in {}", formats::printable((folder / file).native()),
                                 ambiguous ? "single " : "", formats::printable(other_folder))});
  }
}

}  // namespace

FolderPairing pair_files(const std::string& actual_folder, const std::string& golden_folder) {
  FolderPairing pairing;
  ByName by_name;
  const Lister actual_side(actual_folder, pairing);
  const Lister golden_side(golden_folder, pairing);
  for (const fs::path& file : actual_side.files()) by_name[fs::path(file).replace_extension()].actual.push_back(file);
  for (const fs::path& file : golden_side.files()) by_name[fs::path(file).replace_extension()].golden.push_back(file);
  drop_timestamps(by_name, &Namesakes::actual);
  drop_timestamps(by_name, &Namesakes::golden);

  for (auto& entry : by_name) {
    Namesakes& files = entry.second;
    const bool alone = files.actual.size() == 1 && files.golden.size() == 1;
    const auto pair = [&](const fs::path& actual, const fs::path& golden) {
      pairing.pairs.push_back({alone ? entry.first : actual.native(), actual_folder / actual, golden_folder / golden});
    };
    std::erase_if(files.actual, [&](const fs::path& file) {
      const bool has_twin = std::erase(files.golden, file) > 0;
      if (has_twin) pair(file, file);
      return has_twin;
    });
    if (files.actual.size() == 1 && files.golden.size() == 1) {
      pair(files.actual.front(), files.golden.front());
      continue;
    }
    const bool ambiguous = !files.actual.empty() && !files.golden.empty();
    report_unpaired(files.actual, actual_folder, golden_folder, ambiguous, pairing);
    report_unpaired(files.golden, golden_folder, actual_folder, ambiguous, pairing);
  }
  return pairing;
}

}  // namespace tileprobe
