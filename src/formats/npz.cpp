#include "formats/npz.h"

#include "formats/npy.h"
#include "formats/wording.h"

namespace tileprobe::formats {

std::vector<NamedTensor> read_npz(const std::vector<ZipEntry>& entries, std::optional<DType> hint, Copies& copies) {
  constexpr std::string_view kSuffix = ".npy";
  std::vector<NamedTensor> tensors;
  for (const ZipEntry& entry : entries) {
    if (entry.name.starts_with("xl/")) refuse("it is an Excel workbook (save the sheet as CSV)");
    if (!entry.name.ends_with(kSuffix) || entry.name.starts_with("__MACOSX/")) continue;
    const std::string name(entry.name.substr(0, entry.name.size() - kSuffix.size()));
    in_entry(name, [&] {
      const NumpyArray array = parse_npy(entry.extract(copies));
      if (!array.holds_labels()) tensors.push_back({name, array.tensor(hint, copies)});
    });
  }
  if (tensors.empty()) refuse("it is a zip archive with neither an .npy array of numbers nor a PyTorch pickle in it");
  return tensors;
}

}  // namespace tileprobe::formats
