#include "numeric/dtype.h"

#include <array>
#include <cmath>
#include <string>

#include "numeric/dtype_table.h"
#include "numeric/exact.h"

namespace tileprobe {
namespace {

/// "torch.Float16" and "std::int8_t" become "float16" and "int8".
std::string bare_name(std::string_view text) {
  std::string word(text);
  for (char& letter : word) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  for (const std::string_view prefix : {"torch.", "numpy.", "np.", "ml_dtypes.", "std::", "ascendc::", "dt_"}) {
    if (word.starts_with(prefix)) word.erase(0, prefix.size());
  }
  if (word.ends_with("_t")) word.resize(word.size() - 2);
  return word;
}

bool lists(std::string_view words, std::string_view word) {
  const std::size_t space = words.find(' ');
  return words.substr(0, space) == word || (space != std::string_view::npos && lists(words.substr(space + 1), word));
}

}  // namespace

std::span<const DType> all_dtypes() {
  static constexpr auto kAll = [] {
    std::array<DType, kTypeCount> all{};
    for (std::size_t i = 0; i < kTypeCount; ++i) all[i] = kTypes[i].dtype;
    return all;
  }();
  return kAll;
}

std::string_view name(DType dtype) { return facts(dtype).name; }

std::optional<DType> parse_dtype(std::string_view text) {
  const std::string word = bare_name(text);
  for (const TypeFacts& type : kTypes) {
    if (word == type.name || lists(type.aliases, word)) return type.dtype;
  }
  return std::nullopt;
}

int bits(DType dtype) { return facts(dtype).bits; }

bool is_float(DType dtype) { return is_float(facts(dtype)); }

bool is_signed(DType dtype) {
  const Encoding encoding = facts(dtype).encoding;
  return encoding == Encoding::ieee || encoding == Encoding::tapered || encoding == Encoding::twos_complement;
}

double largest(DType dtype) { return to_double(decode(dtype, facts(dtype).largest_code)); }

double smallest(DType dtype) { return to_double(decode(dtype, facts(dtype).encoding == Encoding::power ? 0 : 1)); }

double epsilon(DType dtype) { return std::ldexp(1.0, -facts(dtype).fraction_bits); }

}  // namespace tileprobe
