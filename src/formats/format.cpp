#include "formats/format.h"

#include "formats/npy.h"
#include "formats/npz.h"
#include "formats/raw.h"
#include "formats/safetensors.h"
#include "formats/text.h"
#include "formats/torch.h"
#include "formats/zip.h"

namespace tileprobe::formats {
namespace {

using Tensors = std::vector<NamedTensor>;

bool is_npy_file(std::string_view content) { return content.starts_with(kNpyMagic); }

Tensors read_npy_file(const Bytes& file, const RawLayout& layout, Copies& copies) {
  return {{"", parse_npy(file).tensor(layout.dtype, copies)}};
}

Tensors read_zip_file(const Bytes& file, const RawLayout& layout, Copies& copies) {
  const std::vector<ZipEntry> entries = list_zip(file);
  return is_torch_zip(entries) ? read_torch_zip(entries, copies) : read_npz(entries, layout.dtype, copies);
}

template <auto read>
Tensors needing_no_layout(const Bytes& file, const RawLayout& /*layout*/, Copies& copies) {
  return read(file, copies);
}

Tensors read_text_file(const Bytes& file, const RawLayout& layout, Copies& /*copies*/) {
  return {{"", read_text(file.view, layout)}};
}

Tensors read_raw_file(const Bytes& file, const RawLayout& layout, Copies& /*copies*/) {
  return {{"", read_raw(file, layout)}};
}

}  // namespace

std::span<const Format> signed_formats() {
  static const std::vector<Format> formats = {
      {{".npy"}, is_npy_file, read_npy_file},
      {{".npz", ".pt", ".pth"}, is_zip, read_zip_file},
      {{}, is_torch_legacy, needing_no_layout<read_torch_legacy>},
      {{".safetensors"}, is_safetensors, needing_no_layout<read_safetensors>},
  };
  return formats;
}

const Format& text_format() {
  static const Format format{{".txt", ".csv", ".tsv"}, nullptr, read_text_file};
  return format;
}

const Format& raw_format() {
  static const Format format{{".bin", ".data", ".raw"}, nullptr, read_raw_file};
  return format;
}

}  // namespace tileprobe::formats
