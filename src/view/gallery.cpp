#include "view/gallery.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <mutex>

#include "base/error.h"
#include "view/picture.h"
#include "view/view.h"

namespace tileprobe::view {
namespace {

constexpr int kMostPictures = 12;
constexpr std::int64_t kCellsOfFirst = 1 << 16, kCellsOfLater = 1 << 14;

/// Memory that forked processes share, since the test's process is gone when the page is written. Each picture is a
/// line that starts with its key.
struct Gallery {
  /// The first process to compare. Later ones are trials, whose comparisons are not in the report.
  std::atomic<pid_t> painter;
  std::atomic<std::size_t> used;
  int pictures;
  char lines[std::size_t{32} << 20];
};

Gallery* gallery = nullptr;

/// Leaves out the name, which a comparison gets later. Two that agree in all of this are taken for the same.
std::string key_of(const Comparison& comparison) {
  const Mismatch first = comparison.first_mismatch.value_or(Mismatch{});
  const Mismatch last = comparison.last_mismatch.value_or(Mismatch{});
  return fmt::format("\n{} {} {} {} {} {} {} {} {}\t", to_string(comparison.shape), comparison.mismatches,
                     comparison.runs, first.flat, first.actual_text, first.golden_text, last.flat, last.actual_text,
                     std::isfinite(comparison.mean_abs) ? comparison.mean_abs : 0.0);
}

std::string_view find_picture(const std::string& key) {
  std::string_view lines(gallery->lines, gallery->used);
  const std::size_t found = lines.find(key);
  if (found == std::string_view::npos) return {};
  lines.remove_prefix(found + key.size());
  return lines.substr(0, lines.find('\n'));
}

void paint(const Spectacle& seen) {
  if (pid_t painter = 0; !gallery->painter.compare_exchange_strong(painter, getpid()) && painter != getpid()) return;
  if (seen.comparison.mismatches == 0) return;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const std::string key = key_of(seen.comparison);
  if (gallery->pictures == kMostPictures || !find_picture(key).empty()) return;
  const std::string line = key + inert(picture_of(seen, gallery->pictures++ == 0 ? kCellsOfFirst : kCellsOfLater));
  if (line.size() > sizeof gallery->lines - gallery->used) return;
  std::ranges::copy(line, gallery->lines + gallery->used);
  gallery->used += line.size();
}

}  // namespace

void keep_pictures() {
  if (gallery != nullptr) munmap(gallery, sizeof(Gallery));
  void* memory = mmap(nullptr, sizeof(Gallery), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  gallery = memory != MAP_FAILED ? static_cast<Gallery*>(memory) : nullptr;
  spectator() = gallery != nullptr ? paint : nullptr;
  if (gallery == nullptr) refuse("there is no memory for the pictures of the page");
}

Json kept_picture(const Comparison& comparison) {
  const std::string_view text = gallery != nullptr ? find_picture(key_of(comparison)) : "";
  return text.empty() ? Json() : Json::parse(text);
}

}  // namespace tileprobe::view
