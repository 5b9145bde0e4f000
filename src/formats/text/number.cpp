#include "formats/text/number.h"

#include <charconv>
#include <cmath>
#include <limits>

#include "formats/characters.h"
#include "formats/limits.h"
#include "formats/wording.h"
#include "numeric/cast.h"

namespace tileprobe::formats {
namespace {

using Spelling = Number::Spelling;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;
constexpr std::size_t kLongestNumber = 1100;  // A subnormal fp64, written out in full.

std::optional<Number> real(std::string_view digits, std::chars_format format = std::chars_format::general) {
  double value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, format);
  if (end != digits.end() || error == std::errc::invalid_argument || digits.starts_with('-')) return std::nullopt;
  if (error == std::errc::result_out_of_range) {
    value = contains(digits, '-') || (digits.starts_with("0.") && !contains(digits, 'e')) ? 0 : kInfinity;
  }
  return Number{.value = value};
}

Number integer(std::string_view digits) {
  std::uint64_t magnitude = 0;
  if (std::from_chars(digits.begin(), digits.end(), magnitude).ec != std::errc()) {
    return {Spelling::huge_integer, real(digits)->value};
  }
  return {Spelling::integer, static_cast<double>(magnitude), magnitude};
}

/// 1.5f of C, 1.5D+03 of Fortran, 0x1.8p3 of %a, and 1.#INF of old Windows.
std::optional<Number> rare_real(std::string_view word) {
  if (word.starts_with("1.#INF")) return Number{.value = kInfinity};
  if (word.starts_with("1.#QNAN") || word.starts_with("1.#SNAN") || word.starts_with("1.#IND")) {
    return Number{.value = kNan};
  }
  if (same_letters(word.substr(0, 2), "0x")) {
    const bool has_exponent = contains(word, 'p') || contains(word, 'P');
    return has_exponent ? real(word.substr(2), std::chars_format::hex) : std::nullopt;
  }
  if (!contains(word, '.')) return std::nullopt;
  if (lower(word.back()) == 'f') return real(word.substr(0, word.size() - 1));
  std::string respelled(word);
  std::ranges::replace_if(respelled, [](char c) { return lower(c) == 'd'; }, 'e');
  return real(respelled);
}

std::optional<Number> unsigned_number(std::string_view word) {
  if (all_digits(word)) return integer(word);
  const std::optional<Number> number = real(word);
  return number ? number : rare_real(word);
}

std::optional<Number> number_with_comma(std::string_view word, char decimal_mark) {
  const char separator = decimal_mark == '.' ? ',' : '.';
  const std::size_t mark = std::min(word.find(decimal_mark), word.size());
  std::string plain(word.substr(0, mark));
  if (contains(plain, separator) && !is_grouped(plain, separator)) return std::nullopt;
  std::erase(plain, separator);
  if (mark + 1 == word.size()) return std::nullopt;
  if (mark < word.size()) plain.append(".").append(word.substr(mark + 1));
  return unsigned_number(plain);
}

template <typename T>
Tensor owning(DType dtype, const Shape& shape, std::vector<T> elements) {
  const auto owner = std::make_shared<const std::vector<T>>(std::move(elements));
  return Tensor::over(dtype, shape, owner->data(), owner);
}

}  // namespace

bool is_grouped(std::string_view digits, char separator) {
  if (digits.size() % 4 == 0 || digits[0] == '0') return false;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    if ((digits.size() - i) % 4 == 0 ? digits[i] != separator : !is_digit(digits[i])) return false;
  }
  return true;
}

std::optional<Number> parse_number(std::string_view word, char decimal_mark) {
  if (word.empty() || word.size() > kLongestNumber) return std::nullopt;
  if (is_letter(word[0])) {
    if (is_one_of(word, {"true", "np.True_"})) return Number{Spelling::truth, 1, 1};
    if (is_one_of(word, {"false", "np.False_"})) return Number{Spelling::truth, 0, 0};
  }
  const bool negative = word[0] == '-';
  if (negative || word[0] == '+') word.remove_prefix(1);
  std::optional<Number> number = contains(word, ',') ? number_with_comma(word, decimal_mark) : unsigned_number(word);
  if (!number || !negative) return number;
  number->value = -number->value;
  if (number->magnitude > kSignBit) number->spelling = Spelling::huge_integer;
  return number;
}

void refuse_word(std::string_view word, std::size_t line, std::string_view advice) {
  if (word.empty()) refuse("line {} has an empty cell (write nan where a value is missing)", line);
  if (word == "..." || word == "..") {
    refuse("line {} has '...' in place of the values that the print left out (save the array itself)", line);
  }
  refuse("line {} has {}, which is not a number{}", line, excerpt(word), advice);
}

Numbers::Numbers(std::optional<DType> dtype)
    : dtype_(dtype), widest_(dtype && is_float(*dtype) ? Spelling::real : Spelling::truth) {}

/// A float type may round the number. An integer type must hold it exactly, and then it counts as an integer.
bool Numbers::fits_given_type(Number& number) const {
  const double size = std::abs(number.value);
  if (is_float(*dtype_)) {
    if (size <= largest(*dtype_)) return true;
    double element = 0;
    store(*dtype_, &element, 0, number.value);
    const double rounded = load(*dtype_, &element);
    return std::isfinite(size) ? size < largest(*dtype_) * (1 + epsilon(*dtype_)) && std::isfinite(rounded)
                               : std::isnan(size) || rounded == number.value;
  }
  if (number.spelling == Spelling::real && size <= 0x1p53 && size == std::floor(size)) {
    number = {Spelling::integer, number.value, static_cast<std::uint64_t>(size)};
  }
  if (number.spelling > Spelling::integer) return false;
  if (dtype_ == DType::boolean) return number.value == 0 || number.value == 1;
  const std::uint64_t most = ~std::uint64_t{0} >> (64 - bits(*dtype_) + (is_signed(*dtype_) ? 1 : 0));
  return number.value < 0 ? is_signed(*dtype_) && number.magnitude - 1 <= most : number.magnitude <= most;
}

void Numbers::add(std::string_view word, std::size_t line, char decimal_mark) {
  std::optional<Number> number = parse_number(word, decimal_mark);
  if (!number) refuse_word(word, line);
  if (decimal_mark == ',' && contains(word, '.') && !contains(word, ',')) {
    refuse("line {} has {} among decimal commas, so its point may mark decimals or thousands", line, excerpt(word));
  }
  if (dtype_ && !fits_given_type(*number)) {
    refuse("line {} has {}, which {} cannot hold", line, excerpt(word), name(*dtype_));
  }
  if (reals_.size() == kMaxTextItems) refuse("it has more numbers than the limit of {}", kMaxTextItems);
  reals_.push_back(number->value);
  widest_ = std::max(widest_, number->spelling);
  if (widest_ == Spelling::real) return;

  const bool negative = number->value < 0;
  integers_.push_back(negative ? -number->magnitude : number->magnitude);
  any_negative_ |= negative;
  const bool past_int64 = number->spelling == Spelling::huge_integer || (!negative && number->magnitude >= kSignBit);
  if (past_int64 && first_past_int64_.empty()) first_past_int64_ = fmt::format("line {} has {}", line, excerpt(word));
}

DType Numbers::natural_type() const {
  if (widest_ == Spelling::real || reals_.empty()) return DType::f64;
  if (widest_ == Spelling::truth) return DType::boolean;
  if (first_past_int64_.empty()) return DType::i64;
  if (widest_ == Spelling::integer && !any_negative_) return DType::u64;
  refuse("{}, and no 64-bit integer type holds every value (give --dtype fp64 to round them)", first_past_int64_);
}

Tensor Numbers::tensor(const Shape& shape) && {
  const DType dtype = dtype_ ? *dtype_ : natural_type();
  const std::size_t count = reals_.size();
  if (is_float(dtype)) {
    if (dtype != DType::f64) cast(dtype, reals_.data(), DType::f64, reals_.data(), count);
    return owning(dtype, shape, std::move(reals_));
  }
  if (bits(dtype) < 64) cast(dtype, integers_.data(), DType::i64, integers_.data(), count);
  return owning(dtype, shape, std::move(integers_));
}

}  // namespace tileprobe::formats
