#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "toolchain/lexer.h"

namespace tileprobe {

/// Changes to a text, token by token. What lies between tokens is never touched, so lines never move.
class Edits {
 public:
  explicit Edits(const Tokens& tokens) : tokens_(tokens) {}

  void insert_before(std::size_t token, std::string text);
  void insert_after(std::size_t token, std::string text);

  /// From `first` up to, but not including, `end`.
  void erase(std::size_t first, std::size_t end);

  [[nodiscard]] std::string apply();

 private:
  struct Edit {
    std::size_t offset;
    std::size_t erased;
    std::string inserted;
  };

  const Tokens& tokens_;
  std::vector<Edit> edits_;
};

}  // namespace tileprobe
