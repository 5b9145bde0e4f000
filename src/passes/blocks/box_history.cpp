#include "passes/blocks/box_history.h"

#include <algorithm>
#include <bit>

namespace tileprobe::passes::blocks {
namespace {

constexpr std::size_t kMostConflicts = 64;

unsigned bit_of(Use use) { return 1U << static_cast<unsigned>(use); }

void widen(Extent& hull, const Extent& box) {
  for (std::size_t axis = 0; axis < hull.size(); ++axis)
    hull[axis] = {std::min(hull[axis].begin, box[axis].begin), std::max(hull[axis].end, box[axis].end)};
}

}  // namespace

BoxHistory::BoxHistory(std::size_t slots) : first_leaf_(std::bit_ceil(slots)), tree_(2 * first_leaf_) {}

void BoxHistory::search(std::size_t branch, const Extent& box, unsigned uses, std::vector<std::size_t>& found) const {
  if ((tree_[branch].uses & uses) == 0) return;
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    if (!box[axis].overlaps(tree_[branch].box[axis])) return;
  }
  if (branch >= first_leaf_) return found.push_back(branch);
  search(2 * branch, box, uses, found);
  search(2 * branch + 1, box, uses, found);
}

std::vector<std::size_t> BoxHistory::conflicting(const Extent& box, Use use, std::size_t actor,
                                                 std::vector<std::size_t>& earlier) {
  unsigned uses = 0;
  for (const Use other : {Use::read, Use::write, Use::add}) uses |= conflict(use, other) ? bit_of(other) : 0;
  std::vector<std::size_t> found;
  search(1, box, uses, found);
  for (const std::size_t leaf : found) {
    if (tree_[leaf].actor != actor) earlier.push_back(tree_[leaf].actor);
  }
  if (found.size() <= kMostConflicts) return found;
  Extent hull = tree_[found.front()].box;
  for (const std::size_t leaf : found) {
    widen(hull, tree_[leaf].box);
    set(leaf, {});
  }
  set(found.front(), {std::move(hull), bit_of(Use::write), actor});
  return {};
}

void BoxHistory::meet(const Extent& box, Use use, std::size_t actor, std::vector<std::size_t>& earlier) {
  const auto contains = [](Range outer, Range inner) { return outer.contains(inner); };
  for (const std::size_t leaf : conflicting(box, use, actor, earlier)) {
    if (use == Use::write && std::ranges::equal(box, tree_[leaf].box, contains)) set(leaf, {});
  }
}

void BoxHistory::meet_roughly(const Extent& box, Use use, std::size_t actor, std::vector<std::size_t>& earlier) {
  conflicting(box, use, actor, earlier);
}

void BoxHistory::record(std::size_t slot, Extent box, Use use, std::size_t actor) {
  set(first_leaf_ + slot, {std::move(box), bit_of(use), actor});
}

void BoxHistory::set(std::size_t leaf, Branch branch) {
  tree_[leaf] = std::move(branch);
  for (std::size_t parent = leaf / 2; parent > 0; parent /= 2) {
    const Branch &left = tree_[2 * parent], &right = tree_[2 * parent + 1];
    tree_[parent].uses = left.uses | right.uses;
    tree_[parent].box = left.uses != 0 ? left.box : right.box;
    if (left.uses != 0 && right.uses != 0) widen(tree_[parent].box, right.box);
  }
}

}  // namespace tileprobe::passes::blocks
