#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tileprobe {

/// The system's g++ or clang++.
struct Compiler {
  std::vector<std::string> command;  ///< More than one word for "ccache g++".
  std::string identity;              ///< Its predefined macros, which tell its version and its target.
  bool is_clang = false;
  int version = 0;
  bool chosen_by_user = false;

  /// The flags that make an object of preprocessed text.
  [[nodiscard]] std::vector<std::string> code_flags() const;

  /// The flags that keep its messages short and fit to parse.
  [[nodiscard]] std::vector<std::string> message_flags() const;
};

/// TILEPROBE_CXX, CXX, g++ or clang++: the first that is set or installed. Refuses if there is none.
Compiler find_compiler();

/// The vendor's compiler is a clang, which takes some code that g++ does not. This gives clang++, if it is installed
/// and the user asked for no other.
std::optional<Compiler> second_opinion(const Compiler& first);

}  // namespace tileprobe
