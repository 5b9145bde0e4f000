#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

// ASCII classes that, unlike those of <cctype>, do not depend on the locale.
namespace tileprobe::formats {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
constexpr bool is_letter(char c) { return lower(c) >= 'a' && lower(c) <= 'z'; }

constexpr bool contains(std::string_view text, char c) { return text.find(c) != std::string_view::npos; }
constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

constexpr bool all_digits(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), is_digit);
}

constexpr bool same_letters(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](char x, char y) { return lower(x) == lower(y); });
}

/// In any letter case.
constexpr bool has_extension(std::string_view path, std::string_view extension) {
  return path.size() > extension.size() && same_letters(path.substr(path.size() - extension.size()), extension);
}

/// In any letter case.
constexpr bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::any_of(choices.begin(), choices.end(), [&](auto choice) { return same_letters(word, choice); });
}

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace tileprobe::formats
