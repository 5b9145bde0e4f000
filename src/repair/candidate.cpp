#include "repair/candidate.h"

#include <algorithm>

namespace tileprobe::repair {

Texts apply(const Program& program, Changes changes) {
  std::ranges::stable_sort(changes, [](const Change& a, const Change& b) {
    return a.where.data() == b.where.data() ? a.where.size() < b.where.size() : precedes(a.where, b.where);
  });
  Texts texts;
  for (auto change = changes.begin(); change != changes.end();) {
    const Source& source = program.source_of(change->where);
    std::string text;
    Text rest = source.text();
    for (; change != changes.end() && encloses(source.text(), change->where); ++change) {
      if (!encloses(rest, change->where)) return {};
      text.append(rest.begin(), change->where.begin()).append(change->text);
      rest = {change->where.end(), rest.end()};
    }
    if (text.append(rest) != source.text()) texts[source.path()] = std::move(text);
  }
  return texts;
}

}  // namespace tileprobe::repair
