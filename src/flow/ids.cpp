#include "flow/ids.h"

namespace tileprobe::flow {

Ids::Ids(std::span<const Id> ids) {
  for (std::size_t begin = 0, end = 0; begin < ids.size(); begin = end) {
    end = begin + 1;
    const bool is_unknown = ids[begin] == kUnknown;
    const std::int64_t step = end < ids.size() && !is_unknown ? ids[end] - ids[begin] : 0;
    while (end < ids.size() && ids[end] - ids[end - 1] == step && (ids[end] == kUnknown) == is_unknown) ++end;
    append({ids[begin], step, static_cast<std::int64_t>(end - begin)});
  }
}

void Ids::append(Run run) {
  if (run.count <= 0) return;
  if (run.first == kUnknown) run.step = 0;
  if (!runs_.empty() && (runs_.back().first == kUnknown) == (run.first == kUnknown)) {
    Run& last = runs_.back();
    const std::int64_t step = run.first - last.at(last.count - 1);
    if ((last.count == 1 || last.step == step) && (run.count == 1 || run.step == step)) {
      last = {last.first, step, last.count + run.count};
      ends_.back() += run.count;
      return;
    }
  }
  ends_.push_back(size() + run.count);
  runs_.push_back(run);
}

void Ids::append(const Ids& other, Range positions) {
  other.visit(positions, [&](Run run, std::int64_t) { append(run); });
}

Id Ids::at(std::int64_t position) const {
  const std::size_t index = run_at(position);
  return runs_[index].at(position - (ends_[index] - runs_[index].count));
}

void Ids::expand(Id* out) const {
  for (const Run& run : runs_) {
    for (std::int64_t i = 0; i < run.count; ++i) *out++ = run.at(i);
  }
}

}  // namespace tileprobe::flow
