#include "formats/pickled_numpy.h"

#include "formats/npy.h"
#include "formats/wording.h"

namespace tileprobe::formats {
namespace {

using Kind = Pickled::Kind;

const Pickled& state_of(const Pickled& object) {
  if (object.state == nullptr) refuse_damaged_pickle();
  return *object.state;
}

/// Protocol 2 has no bytes, so Python writes them as a call that encodes a string in Latin-1.
Bytes data_of(const Pickled& data, const Bytes& source, Copies& copies) {
  if (data.kind != Kind::call) return {data.text, source.owner};
  if (data.text != "encode") return {};
  const std::string_view utf8 = data.argument(0).text;
  std::size_t size = 0;
  Bytes bytes = copies.make(utf8.size(), [&](char* out) {
    for (std::size_t i = 0; i < utf8.size(); ++i) {
      const bool pair = (utf8[i] & 0x80) != 0 && i + 1 < utf8.size();
      out[size++] = pair ? static_cast<char>((utf8[i] & 3) << 6 | (utf8[i + 1] & 0x3f)) : utf8[i];
      i += pair ? 1 : 0;
    }
  });
  bytes.view = bytes.view.substr(0, size);
  return bytes;
}

/// The types of ml_dtypes are pickled by name, and NumPy's own by their code.
std::optional<DType> named_dtype(const Pickled& type) {
  if (type.kind != Kind::global) return std::nullopt;
  const std::optional<DType> dtype = parse_dtype(type.text);
  if (!dtype) refuse("the type {} is not supported", excerpt(type.text));
  return dtype;
}

}  // namespace

bool is_numpy_array(const Pickled& object) {
  return object.kind == Kind::call && object.module.starts_with("numpy.") &&
         (object.text.ends_with("reconstruct") || object.text == "_frombuffer");
}

std::optional<Tensor> numpy_tensor(const Pickled& array, const Bytes& source, Copies& copies) {
  // Protocol 5 calls _frombuffer(data, dtype, shape, order); the others set (version, shape, dtype, order, data).
  const bool buffer = array.text == "_frombuffer";
  const Pickled& fields = buffer ? *array.arguments : state_of(array);
  if (fields.items.size() > (buffer ? 4 : 5)) refuse("masked arrays and arrays with permuted axes are not supported");
  const Pickled& dtype = fields.item(buffer ? 1 : 2);
  const std::optional<DType> named = named_dtype(dtype.argument(0));

  const std::string_view byte_order = state_of(dtype).item(1).text.substr(0, 1);
  NumpyArray described{named ? fmt::format("{}V{}", byte_order, bytes_of(*named, 1))
                             : fmt::format("{}{}", byte_order, dtype.argument(0).text.substr(0, 16))};
  if (described.holds_labels()) return std::nullopt;
  described.fortran_order = buffer ? fields.item(3).text == "F" : fields.item(3).as_integer() != 0;
  described.shape = fields.item(buffer ? 2 : 1).as_shape();
  described.data = data_of(fields.item(buffer ? 0 : 4), source, copies);
  return described.tensor(named, copies);
}

}  // namespace tileprobe::formats
