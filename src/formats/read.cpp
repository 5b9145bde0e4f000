#include "formats/read.h"

#include <sys/stat.h>

#include <new>
#include <unordered_set>

#include "base/error.h"
#include "formats/detect.h"
#include "formats/pypto/data.h"
#include "formats/text.h"
#include "formats/wording.h"

namespace tileprobe {
namespace formats {
namespace {

/// Names may clash once they are joined with dots, as {"a.b": x, "a": {"b": y}} shows.
void settle_names(std::vector<NamedTensor>& tensors) {
  std::unordered_set<std::string> taken;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    std::string& name = tensors[i].name;
    name = printable(name);
    while (!taken.insert(name).second) name += fmt::format("#{}", i);
  }
}

bool is_regular_file(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace
}  // namespace formats

std::vector<NamedTensor> read_tensors(const std::string& path, const RawLayout& layout) {
  return parse_tensors(path, map_file(path), layout);
}

std::vector<NamedTensor> parse_tensors(const std::string& path, const Bytes& file, const RawLayout& layout) {
  using namespace formats;
  try {
    if (const auto description = find_description(path)) return {{"", read_described(file, *description, layout)}};
    Copies copies(file);
    std::vector<NamedTensor> tensors = detect_format(path, file.view).read(file, layout, copies);
    if (tensors.empty()) refuse("it holds no tensor");
    settle_names(tensors);
    return tensors;
  } catch (const InputError& cause) {
    refuse("cannot read {}: {}", printable(path), cause.what());
  } catch (const std::bad_alloc&) {
    refuse("cannot read {}: there is not enough memory", printable(path));
  }
}

bool is_raw(const std::string& path) {
  using namespace formats;
  if (!is_regular_file(path)) return format_by_extension(path) == &raw_format();
  try {
    return !find_description(path) && &detect_format(path, map_file(path).view) == &raw_format();
  } catch (const InputError&) {
    return false;  // Reading it will say what is wrong.
  }
}

bool looks_like_tensor_file(const std::string& path) {
  using namespace formats;
  const Format* format = format_by_extension(path);
  if (format == nullptr || path[path.rfind('/') + 1] == '.' || is_description(path)) return false;
  if (format != &text_format()) return true;
  try {
    return is_regular_file(path) && is_mostly_numbers(map_file(path).view);
  } catch (const InputError&) {
    return true;  // It must not drop out of a comparison unseen.
  }
}

}  // namespace tileprobe
