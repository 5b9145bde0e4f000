#pragma once

// Finds a dumped box among the results of a graph's operations. The vendor's compiler cuts tensors in its own way, so a
// box is sought at its offsets in any result of its raw tensor's size, and as any tile of any result.

#include <set>

#include "onboard/check/dumped.h"
#include "onboard/check/rerun.h"

namespace tileprobe::onboard {

class Tiles {
 public:
  explicit Tiles(const Rerun& rerun);

  /// Gives a reading the place that it is most like, if it is like any.
  void place(Reading& reading);

  /// Every place that a reading could have within some events.
  std::vector<flow::Ids> places_in(const Reading& reading, const std::set<std::size_t>& events);

 private:
  struct Spot {
    std::size_t event;
    std::int64_t first;  ///< The row-major index of its first element.
    std::array<double, 2> ends;
  };

  const std::vector<Spot>& spots_of(const Tensor& box);
  [[nodiscard]] flow::Ids ids_at(const Spot& spot, const Tensor& box) const;
  [[nodiscard]] flow::Ids ids_in(std::size_t event, const Ranges& positions) const;
  [[nodiscard]] std::span<const std::size_t> events_like_raw(const Reading& reading) const;

  const Rerun& rerun_;
  std::map<std::pair<DType, std::int64_t>, std::vector<std::size_t>> events_by_count_;
  std::map<std::pair<DType, Shape>, std::vector<Spot>> spots_;
};

}  // namespace tileprobe::onboard
