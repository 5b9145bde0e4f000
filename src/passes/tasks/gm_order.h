#pragma once

// Which loads and stores of a body may touch the same bytes of GM.

#include <span>
#include <vector>

#include "passes/tasks/tile_form.h"

namespace tileprobe::passes::tasks {

/// The greatest of some numbers, and whose it is.
struct Peak {
  static constexpr std::int64_t kNothing = INT64_MIN;
  static constexpr std::size_t kSeveral = SIZE_MAX;

  std::int64_t height = kNothing;
  std::size_t holder = kSeveral;

  void join(Peak other);
  explicit operator bool() const { return height != kNothing; }
};

/// The boxes of one tensor whose offsets differ only by constants share a frame, in which they are laid on a grid.
/// Boxes in different frames of one memory may always overlap. A grid that would cost more than a constant for each
/// box is made coarser, which errs towards overlap.
class GmOrder {
 public:
  struct Access {
    std::size_t memory = 0;
    std::size_t frame = 0;
    Shape first, last;  ///< The cells of the grid; `last` is past the end.
    bool writes = false;
  };

  /// Peaks that were left at some boxes.
  class Peaks {
   public:
    explicit Peaks(const GmOrder& order);

    /// Over the boxes that may overlap this one.
    [[nodiscard]] Peak near(const Access& access) const;
    void leave(const Access& access, Peak peak);

   private:
    struct Memory {
      std::size_t top_frame = SIZE_MAX;
      Peak top, elsewhere;
    };

    const GmOrder& order_;
    std::vector<Memory> memories_;
    std::vector<Peak> cells_;
  };

  GmOrder(const ir::Block& body, const ir::Graph& graph, const GmTensors& gm);

  /// Null unless the node at this place touches memory that the body writes.
  [[nodiscard]] const Access* access_at(std::size_t place) const {
    return accesses_[place] ? &*accesses_[place] : nullptr;
  }

 private:
  struct Frame {
    std::size_t first_cell = 0;
    Shape extents;
  };

  void lay_grid(std::size_t frame, std::span<const std::size_t> places);
  void for_each_cell(const Access& access, const std::function<void(std::size_t)>& visit) const;

  std::vector<std::optional<Access>> accesses_;
  std::vector<Frame> frames_;
  std::size_t memories_ = 0;
  std::size_t cells_ = 0;
};

}  // namespace tileprobe::passes::tasks
