#include "dumps/layouts.h"

#include <algorithm>

#include "base/error.h"
#include "formats/characters.h"
#include "formats/elements.h"
#include "formats/wording.h"
#include "tensor/layout.h"

namespace tileprobe::dumps {
namespace {

constexpr std::string_view kImageLayouts[] = {"NCHW", "NHWC", "HWCN"};
constexpr std::string_view kNchw = kImageLayouts[0];

bool is_image_layout(std::string_view layout) { return std::ranges::count(kImageLayouts, layout) > 0; }

/// Whether `blocks` of `size` hold `extent` with less than a block to spare.
bool just_holds(std::int64_t blocks, std::int64_t size, std::int64_t extent) {
  return size > 0 && blocks == (extent + size - 1) / size;
}

/// For each letter of `to`, its place in `from`.
Shape axes_between(std::string_view from, std::string_view to) {
  Shape axes;
  for (const char letter : to) axes.push_back(static_cast<std::int64_t>(from.find(letter)));
  return axes;
}

Tensor from_nz(const Tensor& stored, const Shape& original) {
  const Shape& shape = stored.shape;
  if (shape.size() < 4) refuse("its shape {} has fewer than 4 axes", to_string(shape));
  const Shape batch(shape.begin(), shape.end() - 4);
  const auto [n1, m1, m0, n0] = std::tuple(shape.end()[-4], shape.end()[-3], shape.end()[-2], shape.end()[-1]);
  const std::int64_t matrices = count_of(batch);
  Shape result = batch;
  result.insert(result.end(), {m1 * m0, n1 * n0});
  if (!original.empty()) result = original;
  const std::int64_t columns = result.back(), rows = result.size() > 1 ? result.end()[-2] : 1;
  if (rows > m1 * m0 || columns > n1 * n0 || count_of(result) != matrices * rows * columns)
    refuse("its shape {} does not hold {}", to_string(shape), to_string(result));
  const Tensor blocks = permuted(reshaped(stored, {matrices, n1, m1, m0, n0}), {0, 2, 3, 1, 4});
  return reshaped(crop(reshaped(blocks, {matrices, m1 * m0, n1 * n0}), {matrices, rows, columns}), result);
}

/// `nchw` is the original shape in that order.
bool fits_image(std::string_view layout, const Shape& stored, const Shape& nchw) {
  const auto [n, c, h, w] = std::tuple(nchw[0], nchw[1], nchw[2], nchw[3]);
  if (layout == "NC1HWC0")
    return stored[0] == n && just_holds(stored[1], stored[4], c) && stored[2] == h && stored[3] == w;
  return h * w > 0 && stored[0] % (h * w) == 0 && just_holds(stored[0] / (h * w), stored[3], c) &&
         just_holds(stored[1], stored[2], n);
}

struct Image {
  std::string_view layout;
  Shape nchw;
};

/// An input's entry does not say in which order its original shape stands, so the stored shape must tell.
Image original_image(const Entry& entry, const LayoutRequest& request) {
  const Shape original = request.shape.value_or(entry.original_shape);
  const Shape& stored = entry.shape;
  if (original.empty() && entry.layout == "NC1HWC0")
    return {kNchw, {stored[0], stored[1] * stored[4], stored[2], stored[3]}};
  if (original.size() != 4) refuse("it records no original shape of 4 axes (give --shape)");
  std::vector<Image> fitting;
  for (const std::string_view layout : kImageLayouts) {
    Shape nchw;
    for (const std::int64_t axis : axes_between(layout, kNchw)) nchw.push_back(original[axis]);
    if (fits_image(entry.layout, stored, nchw)) fitting.push_back({layout, nchw});
  }
  if (fitting.empty()) refuse("its shape {} does not hold {}", to_string(stored), to_string(original));
  for (const std::string& known : {request.shape ? "" : entry.original_layout, request.layout}) {
    if (const auto found = std::ranges::find(fitting, known, &Image::layout); found != fitting.end()) return *found;
  }
  if (fitting.size() > 1) {
    refuse("its original shape {} may be {} or {} (give one as --format)", to_string(original), fitting[0].layout,
           fitting[1].layout);
  }
  return fitting[0];
}

Tensor from_image(const Tensor& stored, const Entry& entry, const LayoutRequest& request) {
  const Shape& shape = stored.shape;
  const bool is_filter = entry.layout == "FRACTAL_Z";
  if (shape.size() != (is_filter ? 4 : 5)) refuse("its shape {} has the wrong number of axes", to_string(shape));
  if (is_filter && entry.groups > 1) refuse("it is the filter of a convolution in {} groups", entry.groups);
  const Image image = original_image(entry, request);
  const std::int64_t h = image.nchw[2], w = image.nchw[3], c1 = is_filter ? shape[0] / (h * w) : shape[1];
  const std::int64_t n = is_filter ? shape[1] * shape[2] : shape[0], c0 = shape.back();
  const Tensor blocks =
      is_filter ? permuted(reshaped(stored, {c1, h, w, n, c0}), {3, 0, 4, 1, 2}) : permuted(stored, {0, 1, 4, 2, 3});
  const Tensor nchw = crop(reshaped(blocks, {n, c1 * c0, h, w}), image.nchw);
  return permuted(nchw, axes_between(kNchw, is_image_layout(request.layout) ? request.layout : image.layout));
}

}  // namespace

LayoutRequest LayoutRequest::of(std::string_view layout, std::optional<Shape> shape) {
  if (shape && layout.empty()) refuse("--shape is the shape to undo a layout to, so it needs --format");
  if (shape) formats::checked_count(*shape);
  for (const std::string_view known : {"", "ND", "NCHW", "NHWC", "HWCN"}) {
    if (formats::same_letters(layout, known)) return {std::string(known), std::move(shape)};
  }
  refuse("the format {} is none of ND, NCHW, NHWC and HWCN", formats::excerpt(layout));
}

bool is_private_layout(std::string_view layout) {
  return layout == "FRACTAL_NZ" || layout == "NC1HWC0" || layout == "FRACTAL_Z";
}

Tensor load_as(const Entry& entry, const LayoutRequest& request) {
  const auto label = [&] { return formats::printable(entry.label()); };
  if (!entry.load && !entry.dtype)
    refuse("`{}` is of type {}, which tileprobe lacks", label(), formats::printable(entry.type_name));
  if (!entry.load) refuse("the dump holds no elements of `{}`", label());
  Tensor stored = entry.load();
  const bool is_plain =
      formats::is_one_of(entry.layout, {"", "ND", "NDHWC", "NCDHW", "DHWCN", "NCL", "NC", "RESERVED"});
  if (request.layout.empty() || is_plain) return stored;
  if (is_image_layout(entry.layout))
    return is_image_layout(request.layout) ? permuted(stored, axes_between(entry.layout, request.layout)) : stored;
  try {
    if (!is_private_layout(entry.layout)) refuse("tileprobe undoes only FRACTAL_NZ, NC1HWC0 and FRACTAL_Z");
    if (stored.dtype == DType::i4) {  // A view cannot start in the middle of a byte.
      const Tensor bytes = allocate(DType::i8, stored.shape);
      stored.read(0, stored.count(), DType::i8, mutable_data(bytes));
      stored = bytes;
    }
    const Shape original = request.shape.value_or(entry.original_shape);
    formats::checked_count(original);
    return entry.layout == "FRACTAL_NZ" ? from_nz(stored, original) : from_image(stored, entry, request);
  } catch (const InputError& cause) {
    refuse("cannot undo the layout {} of `{}`: {}", formats::printable(entry.layout), label(), cause.what());
  }
}

}  // namespace tileprobe::dumps
