#include "formats/text.h"

#include "base/error.h"
#include "formats/characters.h"
#include "formats/elements.h"
#include "formats/limits.h"
#include "formats/text/encoding.h"
#include "formats/text/printed.h"
#include "formats/text/table.h"

namespace tileprobe::formats {
namespace {

constexpr std::size_t kTextSampleBytes = 1 << 16;

}  // namespace

bool is_text(std::string_view content) {
  std::string storage;
  const std::string_view text = plain_text(content.substr(0, kTextSampleBytes), storage);
  const auto is_control = [](unsigned char c) { return c < ' ' && !is_space(static_cast<char>(c)) && c != '\x1b'; };
  return std::ranges::none_of(text, is_control);
}

bool is_mostly_numbers(std::string_view content) {
  std::string storage;
  const Lines lines = content_lines(plain_text(content.substr(0, kTextSampleBytes), storage));
  if (lines.empty()) return false;
  const auto numeric = [](const Line& line) { return is_mostly_numbers(line); };
  return numeric(lines.back()) || 2 * static_cast<std::size_t>(std::ranges::count_if(lines, numeric)) >= lines.size();
}

Tensor read_text(std::string_view content, const RawLayout& layout) {
  if (content.size() > kMaxTextGiB << 30) refuse("it is over the limit for text of {} GiB", kMaxTextGiB);
  std::string storage;
  const Lines lines = content_lines(plain_text(content, storage));
  if (lines.empty()) refuse("it holds only blank lines and comments");

  Numbers numbers(layout.dtype);
  const std::optional<Shape> printed = read_printed(lines, numbers);
  const Shape written = printed ? *printed : read_table(lines, layout.shape, numbers);
  const std::int64_t count = checked_count(written);
  const std::optional<Shape> shape = fit_shape(layout.shape.value_or(written), count);
  if (!shape) refuse("it holds {} numbers, which do not make the shape {}", count, to_string(*layout.shape));
  return std::move(numbers).tensor(*shape);
}

}  // namespace tileprobe::formats
