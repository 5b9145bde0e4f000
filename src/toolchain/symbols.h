#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace tileprobe {

struct Symbol {
  std::uintptr_t offset = 0;  ///< From where the shared object is loaded.
  std::size_t bytes = 0;
  bool is_zeroed_variable = false;  ///< Only code gives it a value.
};

/// The functions and variables of a shared object that we linked, also the static ones: by name, and by how many of
/// that name come before.
using Symbols = std::map<std::pair<std::string, int>, Symbol>;

Symbols read_symbols(std::string_view image);

}  // namespace tileprobe
