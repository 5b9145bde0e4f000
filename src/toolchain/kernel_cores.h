#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "toolchain/lexer.h"

namespace tileprobe {

/// What the text of a kernel, and of all that it names, says about the cores that it runs on.
struct KernelCores {
  /// C++ statements that fill in `asked`, a pointer to a `glue::CoreQuestion`.
  std::string answer;
  bool may_use_cubes = false;
};

/// The declarations of the user's files by the names that they declare, to follow a kernel to all that it may call.
class DeclarationIndex {
 public:
  DeclarationIndex(const Tokens& tokens, std::string_view own_headers);

  /// For the kernel whose declaration runs from `first` up to, but not including, `end`.
  [[nodiscard]] KernelCores cores_of(std::size_t first, std::size_t end) const;

 private:
  struct Span {
    std::size_t first;
    std::size_t end;
  };

  [[nodiscard]] std::vector<Span> reached_from(Span kernel) const;

  const Tokens& tokens_;
  std::multimap<std::string_view, Span> declarations_;
};

}  // namespace tileprobe
