// Shapes and strides as tuples.
#pragma once

#include "tileprobe/library/traits.h"

namespace AscendC {

template <typename... Sizes>
using Shape = Std::tuple<Sizes...>;
template <typename... Sizes>
using Stride = Std::tuple<Sizes...>;

template <typename... Sizes>
constexpr Shape<Sizes...> MakeShape(const Sizes&... sizes) {
  return {sizes...};
}

template <typename... Sizes>
constexpr Stride<Sizes...> MakeStride(const Sizes&... sizes) {
  return {sizes...};
}

template <typename Sizes, typename Strides>
class Layout {
 public:
  constexpr Layout(const Sizes& shape = {}, const Strides& stride = {}) : shape_(shape), stride_(stride) {}

  constexpr const Sizes& GetShape() const { return shape_; }
  constexpr const Strides& GetStride() const { return stride_; }

 private:
  Sizes shape_;
  Strides stride_;
};

template <typename Sizes, typename Strides>
constexpr Layout<Sizes, Strides> MakeLayout(const Sizes& shape, const Strides& stride) {
  return {shape, stride};
}

}  // namespace AscendC
