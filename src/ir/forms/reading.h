#pragma once

// What the readers of both forms share.

#include <utility>

#include "base/error.h"
#include "ir/graph.h"

namespace tileprobe::ir {

[[noreturn]] void refuse_line(std::size_t line, std::string_view cause);

template <typename Integer>
Integer narrowed(std::int64_t number, std::string_view what) {
  if (!std::in_range<Integer>(number)) refuse("there is no {} {}", what, number);
  return static_cast<Integer>(number);
}

/// Refuses a key that is taken, and one too many.
void add_attribute(Attributes& attributes, std::string_view key, Attribute value);

/// Adds the site that follows the last. Refuses a copy of an earlier one, which could not keep its number.
void add_site(Sites& sites, Site number, const std::vector<Location>& lines, std::string_view call);

}  // namespace tileprobe::ir
