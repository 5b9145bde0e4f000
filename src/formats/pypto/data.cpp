#include "formats/pypto/data.h"

#include <charconv>

#include "formats/characters.h"
#include "formats/elements.h"
#include "formats/pypto/dtypes.h"
#include "formats/raw.h"
#include "formats/wording.h"

namespace tileprobe::formats {
namespace {

/// Of elements looked at, in the search for a box's strides.
constexpr std::int64_t kMaxSearchSteps = std::int64_t{1} << 26;

bool encloses(const Shape& whole, const Shape& box) {
  return whole != box && std::ranges::equal(whole, box, std::greater_equal());
}

Tensor corner_of(const Bytes& file, DType dtype, const Shape& whole, const Shape& box) {
  Tensor tensor = read_raw(file, {dtype, whole});
  tensor.shape = box;
  return tensor;
}

/// Upstream saves a view at the origin of a buffer that has the shape of its source, and gives only that buffer's size.
/// The rest is zero, so a shape fits only if the box then holds all that is not.
class BoxSearch {
 public:
  BoxSearch(const Bytes& file, DType dtype, const Shape& box) : file_(file), dtype_(dtype), box_(box) {}

  /// The box, if all the shapes that fit give the same.
  std::optional<Tensor> find(std::int64_t count) {
    Shape whole;
    list_shapes(whole, count);
    if (steps_ > kMaxSearchSteps || candidates_.empty()) return std::nullopt;
    if (candidates_.size() == 1) return candidates_[0];
    const std::ptrdiff_t zeros_outside = std::ssize(file_.view) - std::ssize(bytes(candidates_[0]));
    const std::ptrdiff_t zeros_inside = std::ranges::count(file_.view, '\0') - zeros_outside;
    std::erase_if(candidates_, [&](const Tensor& box) { return std::ranges::count(bytes(box), '\0') != zeros_inside; });
    const auto differs = [&](const Tensor& box) { return bytes(box) != bytes(candidates_[0]); };
    if (candidates_.empty() || std::ranges::any_of(candidates_, differs)) return std::nullopt;
    return candidates_[0];
  }

 private:
  void list_shapes(Shape& whole, std::int64_t left) {
    const std::size_t axis = whole.size();
    const bool is_last = axis + 1 == box_.size();
    for (std::int64_t extent = is_last ? std::max(left, box_[axis]) : box_[axis];
         extent <= left && ++steps_ <= kMaxSearchSteps; ++extent) {
      if (left % extent != 0) continue;
      whole.push_back(extent);
      if (is_last) {
        steps_ += candidates_.emplace_back(corner_of(file_, dtype_, whole, box_)).count() + kStepsPerShape;
      } else {
        list_shapes(whole, left / extent);
      }
      whole.pop_back();
    }
  }

  static std::string bytes(const Tensor& box) {
    std::string packed(bytes_of(box.dtype, box.count()), '\0');
    box.read(0, box.count(), box.dtype, packed.data());
    return packed;
  }

  static constexpr std::int64_t kStepsPerShape = 1024;

  const Bytes& file_;
  DType dtype_;
  const Shape& box_;
  std::vector<Tensor> candidates_;
  std::int64_t steps_ = 0;
};

Tensor read_box(const Bytes& file, DType dtype, const Shape& box, const Description& description) {
  const auto fills_file = [&](const Shape& shape) { return bytes_of(dtype, checked_count(shape)) == file.view.size(); };
  if (fills_file(box)) return read_raw(file, {dtype, box});
  // An operation that writes into a tensor saves all of it.
  if (const auto whole = parse_extents(description.whole_shape); whole && !whole->empty() && fills_file(*whole))
    return read_raw(file, {dtype, *whole});
  const auto count = parse_extents(description.element_count);
  const bool is_in_buffer = count && count->size() == 1 && fills_file(*count) && !box.empty() &&
                            checked_count(box) > 0 && checked_count(box) < count->front() && dtype != DType::i4;
  if (!is_in_buffer) return read_raw(file, {dtype, box});  // Which says how the sizes differ.
  if (auto found = BoxSearch(file, dtype, box).find(count->front())) return *found;
  refuse("its {} values lie in a buffer of {} elements whose shape is not recorded (give that shape with --shape)",
         to_string(box), count->front());
}

}  // namespace

std::optional<Shape> parse_extents(std::string_view text) {
  constexpr std::string_view kSeparators = "xX*,; []()\xc3\x97";
  Shape shape;
  for (std::size_t at = 0; (at = text.find_first_not_of(kSeparators, at)) != std::string_view::npos;) {
    std::string_view digits = text.substr(at, text.find_first_of(kSeparators, at) - at);
    at += digits.size();
    if (digits.ends_with(".0")) digits.remove_suffix(2);
    if (!all_digits(digits) || std::from_chars(digits.begin(), digits.end(), shape.emplace_back()).ec != std::errc())
      return std::nullopt;
  }
  return shape;
}

Tensor read_described(const Bytes& file, const Description& description, const RawLayout& layout) {
  try {
    if (!layout.dtype && description.dtype.empty()) refuse("it has no dtype (give --dtype)");
    if (!layout.shape && !description.shape) refuse("it has no shape (give --shape)");
    const DType dtype = layout.dtype ? *layout.dtype : parse_pypto_dtype(description.dtype);
    const std::optional<Shape> box = description.shape ? parse_extents(*description.shape) : std::nullopt;
    if (layout.shape) {
      const Tensor whole = read_raw(file, {dtype, layout.shape});
      const bool is_buffer = box && !description.element_count.empty() && encloses(whole.shape, *box);
      return is_buffer ? corner_of(file, dtype, whole.shape, *box) : whole;
    }
    if (!box) refuse("{} is not a shape (give --shape)", excerpt(*description.shape));
    return read_box(file, dtype, *box, description);
  } catch (const InputError& cause) {
    refuse("going by {}, {}", description.source, cause.what());
  }
}

}  // namespace tileprobe::formats
