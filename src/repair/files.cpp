#include "repair/files.h"

#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "trace/user_code.h"

namespace tileprobe::repair {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kLargestSource = 1 << 20;
constexpr std::size_t kMostSources = 32;
constexpr Text kSourceSuffixes = ".py .asc .cpp .cc .cxx .cce .CPP .h .hpp";

void read_source(const fs::path& file, Texts& texts) {
  const std::string path = tidy_path(file.native());
  std::error_code error;
  if (!is_among(file.extension().native(), kSourceSuffixes) || texts.contains(path) || texts.size() >= kMostSources ||
      contains(path, "/site-packages/") || fs::file_size(path, error) > kLargestSource)
    return;
  try {
    texts[path] = read_file(path);
  } catch (const InputError&) {
    return;  // What cannot be read gets no patch.
  }
  const Text text = texts[path];
  for (const Text opening : {"\"", "'", "import ", "from "}) {
    for (std::size_t at = text.find(opening); at != Text::npos; at = text.find(opening, at + 1)) {
      const Text rest = text.substr(at + opening.size(), 200);
      const std::string name(rest.substr(0, rest.find_first_of("\"' \r\n")));
      read_source(file.parent_path() / (opening.size() == 1 ? name : name + ".py"), texts);
    }
  }
}

}  // namespace

void read_sources(const Report& report, const std::string& target, Texts& texts) {
  for (const auto* findings : {&report.findings, &report.notes}) {
    for (const Finding& finding : *findings) {
      if (finding.location) read_source(finding.location->file, texts);
      for (const Related& related : finding.related) read_source(related.location.file, texts);
      for (const Location& caller : finding.callers) read_source(caller.file, texts);
    }
  }
  for (const ComparisonResult& result : report.comparisons) {
    if (result.location) read_source(result.location->file, texts);
    if (result.provenance && result.provenance->store) read_source(result.provenance->store->file, texts);
  }
  read_source(target, texts);
}

}  // namespace tileprobe::repair
