#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace tileprobe::repair {

/// A part of a source's text, which also says where it stands.
using Text = std::string_view;

inline Text through(Text first, Text last) { return {first.begin(), last.end()}; }
inline bool precedes(Text first, Text second) { return std::less{}(first.data(), second.data()); }
inline bool encloses(Text outer, Text inner) {
  return !precedes(inner, outer) && !precedes(outer.substr(outer.size()), inner.substr(inner.size()));
}

/// Whether `word` is in a list such as "min max".
bool is_among(Text word, Text list);
inline bool contains(Text text, Text part) { return text.find(part) != Text::npos; }

enum class Language : std::uint8_t { cpp, python };

/// The tokens of either language, with whole operators. A template's `<>` and a launch's `<<<>>>` are brackets, and a
/// logical line of Python ends with an empty token. Any bytes are accepted.
class Words {
 public:
  static constexpr std::size_t kNone = SIZE_MAX;

  Words(Text text, Language language);

  [[nodiscard]] Language language() const { return language_; }
  [[nodiscard]] std::size_t size() const { return words_.size(); }
  [[nodiscard]] const std::vector<Text>& all() const { return words_; }
  [[nodiscard]] Text operator[](std::size_t at) const { return at < size() ? words_[at] : Text(); }

  /// From `first` up to, but not including, `end`.
  [[nodiscard]] Text text(std::size_t first, std::size_t end) const;

  [[nodiscard]] bool is_name(std::size_t at) const;
  [[nodiscard]] bool is_number(std::size_t at) const;
  [[nodiscard]] std::size_t partner(std::size_t at) const { return at < size() ? partners_[at] : kNone; }
  [[nodiscard]] bool opens(std::size_t at) const { return partner(at) != kNone && partner(at) > at; }
  [[nodiscard]] bool closes(std::size_t at) const { return partner(at) < at; }
  [[nodiscard]] std::size_t step_over(std::size_t at) const { return (opens(at) ? partner(at) : at) + 1; }

  /// The first of some words outside brackets, or else `end`.
  [[nodiscard]] std::size_t find(Text list, std::size_t first, std::size_t end) const;

 private:
  void read_cpp();
  void read_python();

  Text text_;
  Language language_;
  std::vector<Text> words_;
  std::vector<std::size_t> partners_;
};

}  // namespace tileprobe::repair
