#include "dumps/cann/printed_values.h"

#include <charconv>

#include "base/error.h"
#include "formats/characters.h"
#include "formats/limits.h"
#include "formats/wording.h"
#include "numeric/cast.h"
#include "numeric/exact.h"
#include "tensor/layout.h"

namespace tileprobe::dumps {
namespace {

constexpr std::string_view kMissing = "-";

/// Six decimals move a value by 5e-7, and rounding the text to its type may double that.
constexpr double kPrintingError = 1e-6;

/// A bracket, a comma or a word; empty at the end of the line.
std::string_view take_token(std::string_view& line) {
  line = formats::trim(line);
  const std::string_view token = line.substr(0, std::max<std::size_t>(line.find_first_of("[], \t"), 1));
  line.remove_prefix(token.size());
  return token;
}

template <typename Number>
std::optional<Number> whole_word(std::string_view word) {
  Number number{};
  const auto parsed = std::from_chars(word.begin(), word.end(), number);
  return parsed.ec == std::errc() && parsed.ptr == word.end() ? std::optional(number) : std::nullopt;
}

std::uint64_t code_of(std::string_view word, DType dtype) {
  if (is_float(dtype)) return encode(dtype, from_double(*whole_word<double>(word)));
  const bool negative = word.starts_with('-');
  const auto magnitude = whole_word<std::uint64_t>(word.substr(negative ? 1 : 0));
  const std::uint64_t code = encode(dtype, {.negative = negative, .significand = magnitude.value_or(0)});
  if (!magnitude || to_double(decode(dtype, code)) != *whole_word<double>(word))
    refuse("{} is not a value of {}", formats::excerpt(word), name(dtype));
  return code;
}

}  // namespace

bool PrintedValues::continues_in(std::string_view line) const {
  std::size_t depth = open_.size(), values = 0;
  char last = ',';  // A bracket, a comma, or 0 for a value.
  for (std::string_view token; !(token = take_token(line)).empty();) {
    const bool wants_item = last == ',' || last == '[';
    if (token == "[" && wants_item) {
      ++depth;
    } else if (token == "]" && depth > 0) {
      // A time stamp such as [12.5] looks like a whole tensor, but text follows it.
      if (--depth == 0) return !open_.empty() || values != 1 || formats::trim(line).empty();
    } else if (depth > 0 && wants_item && (token == kMissing || whole_word<double>(token))) {
      ++values;
      last = 0;
      continue;
    } else if (token != "," || wants_item) {
      last = 0;
      break;
    }
    last = token[0];
  }
  if (values > 0 && last == ',') return true;
  if (values > 1) refuse("other text breaks into its values");
  return false;
}

std::string_view PrintedValues::add(std::string_view line) {
  for (std::string_view token; !complete() && !(token = take_token(line)).empty();) {
    if (token == ",") continue;
    if (token == "]") {
      std::int64_t& extent = shape_[open_.size() - 1];
      if (extent >= 0 && extent != open_.back()) refuse("its rows differ in length");
      extent = open_.back();
      open_.pop_back();
      continue;
    }
    const bool is_innermost = open_.size() == shape_.size();
    if (token == "[" ? is_innermost && (count_ > 0 || has_missing_) : !is_innermost) refuse("its brackets are uneven");
    if (!open_.empty()) ++open_.back();
    if (token != "[") {
      add_value(token);
      continue;
    }
    open_.push_back(0);
    if (is_innermost) shape_.push_back(-1);
    if (shape_.size() > formats::kMaxRank) refuse("it has over {} axes", formats::kMaxRank);
  }
  return formats::trim(line);
}

void PrintedValues::add_value(std::string_view word) {
  if (word == kMissing) {
    has_missing_ = true;
    return;
  }
  if (has_missing_) refuse("a value follows one that is missing");
  if (dtype_) {
    elements_.resize(bytes_of(*dtype_, count_ + 1));
    write_code(*dtype_, elements_.data(), count_, code_of(word, *dtype_));
  }
  ++count_;
}

void PrintedValues::fill(Entry& entry) const {
  entry.shape = shape_;
  if (has_missing_) entry.dumped = count_;
  if (!dtype_) return;
  const Tensor tensor = allocate(*dtype_, has_missing_ ? Shape{count_} : shape_);
  std::ranges::copy(elements_, mutable_data<char>(tensor));
  entry.text_error = is_float(*dtype_) ? kPrintingError : 0;
  entry.load = [tensor] { return tensor; };
}

}  // namespace tileprobe::dumps
