#pragma once

#include <vector>

#include "ir/run/held.h"
#include "trace/origin.h"

namespace tileprobe::ir {

/// Turns origins into marks and back. A mark is the origin's kind, above its number among those of that kind.
class Marks {
 public:
  explicit Marks(Origins& origins) : origins_(origins) {}

  Mark add(const Origin& origin);
  [[nodiscard]] Taint taint(Mark mark) const {
    return mark == 0 ? kClean : taints_[mark >> kNumberBits][mark & kLastNumber];
  }
  [[nodiscard]] static Origin::Kind kind(Mark mark) { return static_cast<Origin::Kind>(mark >> kNumberBits); }

  /// The mark of garbage once this site has computed with it, or folded it together with sound values.
  Mark used(Mark mark, Site reader);
  Mark mixed(Mark mark, Site mixer);

 private:
  static constexpr int kNumberBits = 12;
  static constexpr Mark kLastNumber = (1 << kNumberBits) - 1;

  Mark with_first(Mark mark, Site Origin::* role, Site site);

  Origins& origins_;
  std::array<std::vector<Taint>, 16> taints_;
  std::vector<Mark> marks_{0};  // By taint.
};

/// The greatest of a tensor of marks; 0 for one without memory.
Mark worst_of(const Tensor& marks);

/// A copy of some marks, or no memory if they are all clean.
Tensor kept_if_any(const Tensor& marks);

/// The marks of `data`, also where it has none.
Tensor marks_of(const Held& held);

}  // namespace tileprobe::ir
