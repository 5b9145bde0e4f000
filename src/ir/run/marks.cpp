#include "ir/run/marks.h"

namespace tileprobe::ir {

Mark Marks::add(const Origin& origin) {
  const Taint taint = origins_.add(origin);
  if (taint < marks_.size()) return marks_[taint];
  // Once the numbers of a kind have run out, its last origin stands for the later ones.
  std::vector<Taint>& of_kind = taints_[static_cast<int>(origin.kind)];
  if (of_kind.size() <= kLastNumber) of_kind.push_back(taint);
  marks_.resize(taint);
  return marks_.emplace_back((static_cast<std::size_t>(origin.kind) << kNumberBits) + of_kind.size() - 1);
}

Mark Marks::with_first(Mark mark, Site Origin::* role, Site site) {
  Origin origin = origins_[taint(mark)];
  if (!origin.is_undefined() || origin.*role != kNoSite) return mark;
  origin.*role = site;
  return add(origin);
}

Mark Marks::used(Mark mark, Site reader) { return with_first(mark, &Origin::reader, reader); }
Mark Marks::mixed(Mark mark, Site mixer) { return with_first(used(mark, mixer), &Origin::mixer, mixer); }

Mark worst_of(const Tensor& marks) {
  if (marks.data == nullptr) return 0;
  const Rows rows({&marks, 1});
  Mark worst = 0;
  for (std::int64_t row = 0; row < rows.count(); ++row) {
    const Mark* first = data_as<Mark>(marks) + rows.offsets(row)[0];
    const std::int64_t length = rows.step(0) == 0 ? 1 : rows.length();
    // Nearly all rows are alike, which the C library sees fastest.
    if (rows.step(0) == 1 && std::equal(first, first + length - 1, first + 1)) {
      worst = std::max(worst, *first);
      continue;
    }
    for (std::int64_t i = 0; i < length; ++i) worst = std::max(worst, first[i * rows.step(0)]);
  }
  return worst;
}

Tensor kept_if_any(const Tensor& marks) { return worst_of(marks) == 0 ? Tensor{} : marks.clone(); }

Tensor marks_of(const Held& held) {
  return held.is_marked() ? held.marks : repeated_code(kMarkType, held.data.shape, 0);
}

}  // namespace tileprobe::ir
