#include "formats/npy.h"

#include <charconv>

#include "formats/characters.h"
#include "formats/cursor.h"
#include "formats/limits.h"
#include "formats/wording.h"

namespace tileprobe::formats {
namespace {

struct TypeCode {
  std::string_view code;
  DType dtype;
};

// ml_dtypes saves bfloat16 as V2, float8_e5m2 as f1, and all its other real types as V1.
constexpr TypeCode kTypeCodes[] = {
    {"f8", DType::f64}, {"f4", DType::f32}, {"f2", DType::f16}, {"V2", DType::bf16}, {"f1", DType::f8e5m2},
    {"i8", DType::i64}, {"i4", DType::i32}, {"i2", DType::i16}, {"i1", DType::i8},   {"b1", DType::boolean},
    {"u8", DType::u64}, {"u4", DType::u32}, {"u2", DType::u16}, {"u1", DType::u8},
};

std::string_view type_code(std::string_view descr) {
  return !descr.empty() && contains("<>|=", descr[0]) ? descr.substr(1) : descr;
}

DType dtype_of(const NumpyArray& array, std::optional<DType> hint) {
  const std::string_view code = type_code(array.descr);
  for (const TypeCode& known : kTypeCodes) {
    if (known.code == code) return known.dtype;
  }
  if (code == "V1") {
    if (hint && (hint == DType::i4 || (is_float(*hint) && bits(*hint) == 8))) return *hint;
    refuse("NumPy did not record which one-byte type the array has, so give --dtype {}, {}, {} or {}",
           name(DType::f8e4m3), name(DType::f8e8m0), name(DType::hif8), name(DType::i4));
  }
  if (code.starts_with('O')) refuse("the array holds pickled Python objects, which are never loaded");
  if (code.starts_with('c')) refuse("the array holds complex numbers (save the real and imaginary parts apart)");
  if (array.holds_labels()) refuse("the array holds strings or dates, not numbers");
  refuse("the array's type {} is not supported", excerpt(array.descr));
}

/// ml_dtypes gives each int4 a byte of its own.
Bytes pack_int4(const Bytes& loose, Copies& copies) {
  const std::string_view in = loose.view;
  return copies.make(bytes_of(DType::i4, in.size()), [&](char* out) {
    for (std::size_t i = 0; i < in.size(); i += 2) {
      out[i / 2] = static_cast<char>((in[i] & 0xf) | (i + 1 < in.size() ? (in[i + 1] & 0xf) << 4 : 0));
    }
  });
}

Shape column_major_strides(const Shape& shape) {
  Shape strides;
  std::int64_t step = 1;
  for (const std::int64_t axis : shape) {
    strides.push_back(step);
    step *= axis;
  }
  return strides;
}

/// Reads the Python literal {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(trim(text)) {}

  NumpyArray parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortran_order;
    std::optional<Shape> shape;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        if (accept("[")) refuse("the array is structured (save each field as an array of its own)");
        descr = string();
      } else if (key == "fortran_order") {
        fortran_order = boolean();
      } else if (key == "shape") {
        shape = tuple();
      } else {
        refuse("the .npy header has the unknown key {}", excerpt(key));
      }
      accept(",");
    }
    if (!descr || !fortran_order || !shape) refuse("the .npy header lacks one of descr, fortran_order and shape");
    if (!rest_.empty()) malformed();
    return {std::string(*descr), *fortran_order, *shape, {}};
  }

 private:
  [[noreturn]] void malformed() const { refuse("the .npy header is damaged at {}", excerpt(rest_)); }

  void pass(std::size_t size) { rest_ = trim(rest_.substr(size)); }

  bool accept(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    pass(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed();
  }

  std::string_view string() {
    if (!rest_.starts_with('\'') && !rest_.starts_with('"')) malformed();
    const std::size_t end = rest_.find(rest_[0], 1);
    if (end == std::string_view::npos) malformed();
    const std::string_view content = rest_.substr(1, end - 1);
    pass(end + 1);
    return content;
  }

  bool boolean() {
    if (accept("True")) return true;
    expect("False");
    return false;
  }

  Shape tuple() {
    Shape shape;
    expect("(");
    while (!accept(")")) {
      if (shape.size() == kMaxRank) refuse("the shape has more axes than the limit of {}", kMaxRank);
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), shape.emplace_back());
      if (error != std::errc()) malformed();
      pass(end - rest_.data());
      accept("L");  // Python 2 wrote it.
      if (!rest_.starts_with(')')) expect(",");
    }
    return shape;
  }

  std::string_view rest_;
};

}  // namespace

bool NumpyArray::holds_labels() const {
  const std::string_view code = type_code(descr);
  return !code.empty() && contains("USaMm", code[0]);
}

Tensor NumpyArray::tensor(std::optional<DType> hint, Copies& copies) const {
  const DType dtype = dtype_of(*this, hint);
  const std::endian order = descr.starts_with('>') ? std::endian::big : std::endian::little;
  if (dtype == DType::i4) dense_tensor(data, DType::i8, shape);  // Packing would hide one missing byte.
  const Bytes elements = dtype == DType::i4 ? pack_int4(data, copies) : native_elements(data, dtype, order, copies);
  Tensor tensor = dense_tensor(elements, dtype, shape);
  if (fortran_order) tensor.strides = column_major_strides(shape);
  return tensor;
}

NumpyArray parse_npy(const Bytes& file) {
  Cursor cursor(file.view, "the .npy header");
  if (cursor.take(kNpyMagic.size()) != kNpyMagic) refuse("the data do not begin as the .npy format does");
  const std::uint64_t major = cursor.number(1);
  const std::uint64_t minor = cursor.number(1);
  if (major < 1 || major > 3 || minor != 0) {
    refuse("the .npy format has version {}.{} here, and only 1.0, 2.0 and 3.0 are known", major, minor);
  }
  NumpyArray array = HeaderParser(cursor.counted(major == 1 ? 2 : 4)).parse();
  array.data = {cursor.rest(), file.owner};
  return array;
}

}  // namespace tileprobe::formats
