#include "casts/chain.h"

#include <algorithm>
#include <bit>
#include <cctype>

#include "base/error.h"
#include "numeric/dtype_table.h"
#include "numeric/mode_names.h"

namespace tileprobe::casts {
namespace {

constexpr std::size_t kMostTypes = 16;

// In the order of `Round`.
constexpr std::string_view kVendorRoundNames[] = {"rint", "round", "floor", "ceil", "trunc", "odd"};

template <typename Mode>
std::optional<Mode> find_mode(std::string_view word, std::span<const std::string_view> names) {
  std::string bare(word);
  for (char& letter : bare) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const auto found = std::ranges::find(names, bare.starts_with("cast_") ? bare.substr(5) : bare);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Mode>(found - names.begin()));
}

std::string listed(std::span<const std::string_view> names) {
  std::string text;
  for (const std::string_view one : names) text += fmt::format("{}{}", text.empty() ? "" : ", ", one);
  return text;
}

Hop parse_hop(std::string_view word, CastMode mode) {
  const DType to = parse_type(word.substr(0, word.find(':')));
  for (std::size_t colon = 0; (colon = word.find(':')) != word.npos;) {
    word.remove_prefix(colon + 1);
    const std::string_view part = word.substr(0, word.find(':'));
    if (const auto overflow = find_mode<Overflow>(part, kOverflowNames)) {
      mode.overflow = *overflow;
    } else {
      mode.round = parse_round(part);
    }
  }
  return {to, mode};
}

}  // namespace

Exact Chain::before_last(Exact value) const {
  for (const Hop& hop : std::span(hops).first(hops.size() - 1)) value = hop(value);
  return value;
}

std::string to_string(const Chain& chain) {
  std::string text(name(chain.from));
  for (const Hop& hop : chain.hops) text += fmt::format(" → {}", name(hop.to));
  return text;
}

bool is_same(Exact a, Exact b) {
  if (a.kind != b.kind || a.kind == Exact::Kind::nan) return a.kind == b.kind;
  if (a.negative != b.negative || a.kind == Exact::Kind::infinite) return a.negative == b.negative;
  if (a.significand == 0 || b.significand == 0) return a.significand == b.significand;
  const int zeros_of_a = std::countr_zero(a.significand), zeros_of_b = std::countr_zero(b.significand);
  return a.significand >> zeros_of_a == b.significand >> zeros_of_b &&
         a.exponent + zeros_of_a == b.exponent + zeros_of_b;
}

bool keeps(const Hop& hop, DType type) {
  const auto keeps_code = [&](std::uint64_t code) { return is_same(hop(decode(type, code)), decode(type, code)); };
  const TypeFacts& own = facts(type);
  if (own.bits <= 8) {
    for (std::uint64_t code = 0; code >> own.bits == 0; ++code) {
      if (!keeps_code(code)) return false;
    }
    return true;
  }
  // The largest value has every digit, and the code 1 the lowest place. The sign bit alone is -0 or the least integer.
  const std::uint64_t sign = std::uint64_t{1} << (own.bits - 1);
  return std::ranges::all_of(
      std::initializer_list<std::uint64_t>{own.largest_code, 1, sign, own.overflow_code, own.nan_code}, keeps_code);
}

DType parse_type(std::string_view word) {
  if (const auto dtype = parse_dtype(word)) return *dtype;
  std::vector<std::string_view> names;
  for (const DType dtype : all_dtypes()) names.push_back(name(dtype));
  refuse("`{}` is no element type; choose one of {}", word, listed(names));
}

Round parse_round(std::string_view word) {
  if (const auto round = find_mode<Round>(word, kRoundNames)) return *round;
  if (const auto round = find_mode<Round>(word, kVendorRoundNames)) return *round;
  refuse("`{}` is no round mode; choose one of {}; or of {}", word, listed(kRoundNames), listed(kVendorRoundNames));
}

Overflow parse_overflow(std::string_view word) {
  if (const auto overflow = find_mode<Overflow>(word, kOverflowNames)) return *overflow;
  refuse("`{}` is no overflow mode; choose one of {}", word, listed(kOverflowNames));
}

Chain parse_chain(std::span<const std::string> words, CastMode usual) {
  if (words.size() < 2 || words.size() > kMostTypes)
    refuse("a chain of casts has 2 to {} types, not {}", kMostTypes, words.size());
  if (words.front().find(':') != std::string::npos)
    refuse("`{}` is the source and has no mode: a mode goes after the type that is cast to", words.front());
  Chain chain{parse_type(words.front())};
  for (const std::string& word : words.subspan(1)) chain.hops.push_back(parse_hop(word, usual));
  return chain;
}

}  // namespace tileprobe::casts
