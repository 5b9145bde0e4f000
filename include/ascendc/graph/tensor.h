// The shape that the tiling helpers of the high-level API take.
#pragma once

#include "graph/types.h"

namespace ge {

class Shape {
 public:
  Shape() = default;
  explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}

  std::vector<int64_t> GetDims() const { return dims_; }
  size_t GetDimNum() const { return dims_.size(); }
  int64_t GetDim(size_t index) const { return index < dims_.size() ? dims_[index] : 0; }

  graphStatus SetDim(size_t index, int64_t size) {
    if (index >= dims_.size()) return GRAPH_FAILED;
    dims_[index] = size;
    return GRAPH_SUCCESS;
  }

  /// 0 without dimensions, and -1 if one is unknown.
  int64_t GetShapeSize() const {
    int64_t count = dims_.empty() ? 0 : 1;
    for (const int64_t size : dims_) {
      if (size < 0) return UNKNOWN_DIM;
      count *= size;
    }
    return count;
  }

 private:
  std::vector<int64_t> dims_;
};

}  // namespace ge
