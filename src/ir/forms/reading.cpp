#include "ir/forms/reading.h"

#include "ir/spelling.h"
#include "ir/well_formed.h"

namespace tileprobe::ir {

void refuse_line(std::size_t line, std::string_view cause) {
  refuse("cannot read the graph: line {}: {}", line, cause);
}

void add_attribute(Attributes& attributes, std::string_view key, Attribute value) {
  if (attributes.has(key)) refuse("the attribute {} is given twice", start_in_quotes(key));
  if (attributes.all().size() == kMaxAttributes)
    refuse("there are more attributes than the limit of {}", kMaxAttributes);
  attributes.set(key, std::move(value));
}

void add_site(Sites& sites, Site number, const std::vector<Location>& lines, std::string_view call) {
  if (const Site found = sites.intern(lines, call); found != number) refuse("site {} repeats site {}", number, found);
}

}  // namespace tileprobe::ir
