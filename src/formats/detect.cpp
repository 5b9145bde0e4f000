#include "formats/detect.h"

#include <algorithm>
#include <bitset>

#include "base/error.h"
#include "formats/characters.h"
#include "formats/text.h"
#include "formats/wording.h"

namespace tileprobe::formats {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kSampleBytes = 4096;
constexpr std::size_t kShortestHeader = 16;

struct Foreign {
  std::string_view signature;
  std::string_view description;
};

constexpr Foreign kForeign[] = {
    {"version https://git-lfs", "a Git LFS pointer, not the data (run `git lfs pull`)"},
    {"/annex/objects/", "a git-annex pointer, not the data (run `git annex get`)"},
    {"<!doctype html", "an HTML page, perhaps from a failed download"},
    {"<html", "an HTML page, perhaps from a failed download"},
    {"<?xml", "an XML document"},
    {"%PDF-", "a PDF document"},
    {"\x89PNG\r\n\x1a\n", "a PNG image"},
    {"\xff\xd8\xff", "a JPEG image"},
    {"GIF89a", "a GIF image"},
    {"\x89HDF\r\n\x1a\n", "an HDF5 file"},
    {"MATLAB 5.0", "a MATLAB file"},
    {"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "an Office document (save it as CSV)"},
    {"\177ELF", "a compiled program"},
    {"\x1f\x8b\x08", "compressed with gzip (unpack it first)"},
    {"\3757zXZ\0"sv, "compressed with xz (unpack it first)"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd (unpack it first)"},
    {"7z\xbc\xaf\x27\x1c", "a 7-Zip archive (unpack it first)"},
    {"Rar!\x1a\x07", "a RAR archive (unpack it first)"},
    {"\x80\x02", "a plain Python pickle, which torch.save did not write"},
    {"\x80\x03", "a plain Python pickle, which torch.save did not write"},
    {"\x80\x04\x95", "a plain Python pickle, which torch.save did not write"},
    {"\x80\x05\x95", "a plain Python pickle, which torch.save did not write"},
};

/// Raw elements can begin with any short signature by chance, so only the longer ones count against them.
void refuse_foreign(std::string_view content, bool may_be_raw) {
  constexpr std::size_t kUnmistakable = 5;
  const std::string_view unindented = trim(content.substr(0, kSampleBytes));
  for (const auto& [signature, description] : kForeign) {
    if (may_be_raw && signature.size() < kUnmistakable) continue;
    const bool markup = signature[0] == '<' && same_letters(unindented.substr(0, signature.size()), signature);
    if (markup || content.starts_with(signature)) refuse("it is {}", description);
  }
}

/// Whether the bytes are lines of numbers beyond doubt. Constant elements can look so, but have few distinct bytes.
bool is_surely_text(std::string_view content) {
  const std::string_view sample = content.substr(0, kSampleBytes);
  if (sample.size() < 16 || !content.ends_with('\n')) return false;
  if (sample.find_first_not_of("0123456789+-.eE,; \t\r\nnaif") != std::string_view::npos) return false;
  std::bitset<128> seen;
  for (const char c : sample) seen.set(c);
  return seen.count() > 4 && std::ranges::any_of(sample, is_digit);
}

}  // namespace

const Format* format_by_extension(std::string_view path) {
  const std::string_view ending = path.substr(std::min(path.rfind('.'), path.size()));
  const auto is_promised = [&](const Format& format) {
    return std::ranges::any_of(format.extensions, [&](std::string_view each) { return same_letters(ending, each); });
  };
  for (const Format& format : signed_formats()) {
    if (is_promised(format)) return &format;
  }
  if (is_promised(text_format())) return &text_format();
  return is_promised(raw_format()) ? &raw_format() : nullptr;
}

const Format& detect_format(std::string_view path, std::string_view content) {
  if (content.empty()) refuse("it is empty");
  for (const Format& format : signed_formats()) {
    if (format.has_signature(content)) return format;
  }
  const Format* promised = format_by_extension(path);
  if (promised != nullptr && promised->has_signature != nullptr && content.size() < kShortestHeader)
    refuse("it ends at byte {}, so it is truncated", content.size());
  refuse_foreign(content, promised == nullptr || promised == &raw_format());

  if (promised == &raw_format()) return is_surely_text(content) ? text_format() : raw_format();
  const bool text = is_text(content);
  if (promised == nullptr) return text && is_mostly_numbers(content) ? text_format() : raw_format();
  if (text && (promised == &text_format() || is_mostly_numbers(content))) return text_format();
  if (promised == &text_format()) refuse("it is binary data, not text (if it is bare elements, name it .bin)");

  const std::string_view extension = path.substr(path.rfind('.'));
  if (text) refuse("it is not in the {} format, but text that begins {}", extension, excerpt(trim(content)));
  // Its signature is its header's length, and the reader says best what is wrong with that.
  if (same_letters(extension, ".safetensors") && content[8] == '{') return *promised;
  refuse("it does not begin as the {} format does (if it is bare elements, name it .bin)", extension);
}

}  // namespace tileprobe::formats
