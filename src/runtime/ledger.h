#pragma once

// Which boxes of GM the tasks of one device task touch, so that each finds the earlier ones that it must follow.

#include <memory>
#include <unordered_map>

#include "base/ranges.h"
#include "passes/footprint.h"

namespace tileprobe::runtime {

class Ledger {
 public:
  /// One reach of one task.
  struct Entry {
    std::uint32_t task = 0;
    std::uint32_t reach = 0;
  };

  /// Some memory, as a tensor of one shape.
  struct View;

  Ledger();
  ~Ledger();

  /// Views of one `memory` overlap where their bytes do.
  View& view(const void* memory, std::int64_t address, DType dtype, const Shape& shape);

  /// Adds to `found` the entries that may conflict with this use of a box. Within one view that is exact.
  void find(View& view, const Box& box, passes::Use use, std::vector<Entry>& found);
  /// The same, and then enters it. A write supersedes what it covers, since whatever follows it follows that too.
  void enter(View& view, const Box& box, passes::Use use, Entry entry, std::vector<Entry>& found);

  void clear();

 private:
  struct Record;
  struct Grid;

  void search(View& view, const Box& box, passes::Use use, bool supersedes, std::vector<Entry>& found);
  void search_others(View& view, const Box& box, passes::Use use, std::vector<Entry>& found);

  std::unordered_map<const void*, std::vector<std::unique_ptr<View>>> views_;
  std::vector<Record> records_;
  std::uint64_t searches_ = 0;
};

bool overlap(const Box& a, const Box& b);

/// From the first element of a box that is not empty to its last, in row-major order.
Range span_of(const Box& box, const Shape& shape);

}  // namespace tileprobe::runtime
