#pragma once

#include <map>
#include <set>

#include "view/data.h"

namespace tileprobe::view {

/// The lines of the user's files that the page quotes.
class Sources {
 public:
  /// Relative files are sought in these, in order.
  std::vector<std::string> folders;

  void want(const std::string& file, int line, int lines_around);
  /// The surroundings of every location in a report.
  void want_all_in(const Json& report);

  /// {file: {line: text}}, without the files that cannot be read.
  [[nodiscard]] Json quote() const;

 private:
  std::map<std::string, std::set<std::int64_t>> wanted_;
};

}  // namespace tileprobe::view
