// Shapes and strides as tuples.
#pragma once

#include "tileprobe/library/traits.h"

namespace AscendC {

template <typename... Sizes>
using Shape = Std::tuple<Sizes...>;
template <typename... Sizes>
using Stride = Std::tuple<Sizes...>;
template <typename... Places>
using Coord = Std::tuple<Places...>;

template <typename... Sizes>
constexpr Shape<Sizes...> MakeShape(const Sizes&... sizes) {
  return {sizes...};
}

template <typename... Sizes>
constexpr Stride<Sizes...> MakeStride(const Sizes&... sizes) {
  return {sizes...};
}

template <typename... Places>
constexpr Coord<Places...> MakeCoord(const Places&... places) {
  return {places...};
}

/// The coordinates are nested as the strides are.
template <typename Places, typename Strides>
constexpr auto tileprobe_offset(const Places& places, const Strides& strides) {
  if constexpr (std::is_same_v<Places, Coord<>>) {
    return 0;
  } else if constexpr (std::is_convertible_v<Places, size_t>) {
    return places * strides;
  } else {
    return tileprobe_offset(places.first, strides.first) + tileprobe_offset(places.rest, strides.rest);
  }
}

template <typename Sizes, typename Strides>
class Layout {
 public:
  constexpr Layout(const Sizes& shape = {}, const Strides& stride = {}) : shape_(shape), stride_(stride) {}

  constexpr const Sizes& GetShape() const { return shape_; }
  constexpr const Strides& GetStride() const { return stride_; }

  template <typename Places>
  constexpr auto operator()(const Places& places) const {
    return tileprobe_offset(places, stride_);
  }

 private:
  Sizes shape_;
  Strides stride_;
};

template <typename Sizes, typename Strides>
constexpr Layout<Sizes, Strides> MakeLayout(const Sizes& shape, const Strides& stride) {
  return {shape, stride};
}

template <typename Places, typename Sizes, typename Strides>
constexpr auto Crd2Idx(const Places& places, const Layout<Sizes, Strides>& layout) {
  return layout(places);
}

}  // namespace AscendC
