#include "ir/spelling.h"

#include <bit>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/utf8.h"
#include "ir/operation.h"

namespace tileprobe::ir {
namespace {

constexpr std::string_view kSpaceNames[] = {"global", "ub", "l1", "l0a", "l0b", "l0c", "bias"};
static_assert(std::size(kSpaceNames) == static_cast<std::size_t>(Space::bias) + 1);

constexpr std::uint64_t kFractionBits = (std::uint64_t{1} << 52) - 1;
constexpr std::uint64_t kQuietBit = std::uint64_t{1} << 51;
constexpr std::uint64_t kExponentBits = std::uint64_t{0x7ff} << 52;
constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

/// The fraction of a NaN, from what follows "nan".
std::optional<std::uint64_t> parse_payload(std::string_view text) {
  if (text.empty()) return kQuietBit;
  if (!text.starts_with("(0x") || !text.ends_with(')')) return std::nullopt;
  std::uint64_t payload = 0;
  const bool is_whole = std::from_chars(text.data() + 3, &text.back(), payload, 16).ptr == &text.back();
  return is_whole && payload != 0 && payload <= kFractionBits ? std::optional(payload) : std::nullopt;
}

}  // namespace

void require_known_version(std::int64_t version) {
  if (version < 1) refuse("there is no version {} of the format", version);
  if (version > kFormVersion)
    refuse("it has version {} of the format, and this tileprobe reads up to {}: upgrade tileprobe", version,
           kFormVersion);
}

std::string escaped(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    if (text[0] == '"' || text[0] == '\\') shown += '\\';
    if (length > 0) {
      shown += text.substr(0, length);
    } else {
      shown += text[0] == '\n' ? "\\n" : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    }
    text.remove_prefix(length > 0 ? length : 1);
  }
  return shown;
}

std::string in_quotes(std::string_view text) { return fmt::format("\"{}\"", escaped(text)); }

std::string start_in_quotes(std::string_view text) {
  constexpr std::size_t kLongest = 40;
  return fmt::format("\"{}{}\"", escaped(text.substr(0, kLongest)), text.size() > kLongest ? "..." : "");
}

std::string spelling(double value) {
  if (std::isnan(value)) {
    const std::uint64_t payload = std::bit_cast<std::uint64_t>(value) & kFractionBits;
    const char* word = std::signbit(value) ? "-nan" : "nan";
    return payload == kQuietBit ? word : fmt::format("{}({:#x})", word, payload);
  }
  const std::string text = fmt::format("{}", value);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

std::optional<double> parse_real(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (const std::string_view magnitude = text.substr(is_negative ? 1 : 0); magnitude.starts_with("nan")) {
    const auto payload = parse_payload(magnitude.substr(3));
    if (!payload) return std::nullopt;
    return std::bit_cast<double>((is_negative ? kSignBit : 0) | kExponentBits | *payload);
  }
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::string spelling(const Type& type) {
  if (type.is_scalar) return "scalar";
  std::string text = fmt::format("{}[", name(type.dtype));
  for (std::size_t axis = 0; axis < type.shape.size(); ++axis) {
    if (axis > 0) text += ", ";
    text += type.shape[axis] == kDynamic ? "?" : std::to_string(type.shape[axis]);
  }
  text += ']';
  if (type.space != Space::global) text += fmt::format(" in {}", name(type.space));
  if (type.address) text += fmt::format(" at {}", *type.address);
  return text;
}

std::string_view name(Space space) { return kSpaceNames[static_cast<std::size_t>(space)]; }

Space space_named(std::string_view text) {
  for (std::size_t i = 0; i < std::size(kSpaceNames); ++i) {
    if (kSpaceNames[i] == text) return static_cast<Space>(i);
  }
  refuse("{} is not a memory space", start_in_quotes(text));
}

DType dtype_named(std::string_view text) {
  if (const auto dtype = parse_dtype(text)) return *dtype;
  refuse("{} is not a dtype", start_in_quotes(text));
}

const Operation& operation_named(std::string_view text) {
  if (const Operation* operation = find_operation(text)) return *operation;
  refuse("{} is not an operation", start_in_quotes(text));
}

}  // namespace tileprobe::ir
