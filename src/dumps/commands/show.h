#pragma once

// `tileprobe dump show`: the entries of any dump, with the statistics of their elements.

#include "dumps/commands/selection.h"
#include "dumps/elements.h"
#include "dumps/layouts.h"

namespace tileprobe::dumps {

struct ShowOptions {
  Selection selection;
  LayoutRequest layout;
  bool measures = true;
  bool only_nonfinite = false;
};

class Listing {
 public:
  /// Refuses a path that holds no dump.
  Listing(const std::string& path, ShowOptions options);

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }

  /// Whether nothing was skipped.
  [[nodiscard]] bool is_complete() const { return catalog_.skipped.empty(); }

  /// A table of at most `limit` entries, each followed by its values if they are asked for.
  [[nodiscard]] std::string to_text(std::size_t limit, bool with_values) const;
  [[nodiscard]] std::string to_json() const;

 private:
  [[nodiscard]] std::string summary() const;

  ShowOptions options_;
  Catalog catalog_;
  std::size_t unfiltered_ = 0;
  struct Seen {
    Measured measured;
    Shape shape;  ///< In the layout that was asked for.
  };
  std::vector<std::optional<Seen>> seen_;  ///< For each entry.
};

}  // namespace tileprobe::dumps
