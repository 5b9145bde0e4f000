#include "formats/safetensors.h"

#include <nlohmann/json.hpp>

#include "formats/characters.h"
#include "formats/cursor.h"
#include "formats/limits.h"
#include "formats/wording.h"

namespace tileprobe::formats {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kLengthBytes = 8;

constexpr std::pair<std::string_view, DType> kTypeNames[] = {
    {"F64", DType::f64},        {"F32", DType::f32},        {"F16", DType::f16},        {"BF16", DType::bf16},
    {"F8_E4M3", DType::f8e4m3}, {"F8_E5M2", DType::f8e5m2}, {"F8_E8M0", DType::f8e8m0}, {"BOOL", DType::boolean},
    {"I64", DType::i64},        {"I32", DType::i32},        {"I16", DType::i16},        {"I8", DType::i8},
    {"U64", DType::u64},        {"U32", DType::u32},        {"U16", DType::u16},        {"U8", DType::u8},
};

Json parse_header(std::string_view text) {
  if (text.size() > kMaxSafetensorsHeaderMiB << 20) {
    refuse("the safetensors header is over the limit of {} MiB", kMaxSafetensorsHeaderMiB);
  }
  // Each of these costs the parser far more memory than its one byte, and a tensor needs about ten.
  const std::size_t values = std::ranges::count_if(text, [](char c) { return c == '[' || c == '{' || c == ','; });
  if (values > 20 * kMaxTensors) refuse("the safetensors header has more in it than {} tensors need", kMaxTensors);
  Json header = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!header.is_object()) refuse("the safetensors header is not a valid JSON object");
  header.erase("__metadata__");
  if (header.size() > kMaxTensors) refuse("it holds more tensors than the limit of {}", kMaxTensors);
  return header;
}

DType dtype_of(const Json& entry) {
  const auto field = entry.find("dtype");
  if (field == entry.end() || !field->is_string()) refuse("the dtype is missing");
  const auto& spelling = field->get_ref<const std::string&>();
  for (const auto& [known, dtype] : kTypeNames) {
    if (known == spelling) return dtype;
  }
  refuse("the type {} is not supported", excerpt(spelling));
}

Shape sizes_of(const Json& entry, const char* key) {
  const auto field = entry.find(key);
  const auto is_size = [](const Json& item) { return item.is_number_unsigned() && item.get<std::int64_t>() >= 0; };
  if (field == entry.end() || !field->is_array() || !std::all_of(field->begin(), field->end(), is_size)) {
    refuse("'{}' is not a list of sizes", key);
  }
  return field->get<Shape>();
}

std::string_view data_of(const Json& entry, std::string_view data) {
  const Shape offsets = sizes_of(entry, "data_offsets");
  if (offsets.size() != 2 || offsets[0] > offsets[1]) refuse("'data_offsets' is not a start and an end");
  if (static_cast<std::size_t>(offsets[1]) > data.size()) {
    refuse("the data end at byte {} but only {} follow the header, so the file is truncated", offsets[1], data.size());
  }
  return data.substr(offsets[0], offsets[1] - offsets[0]);
}

}  // namespace

bool is_safetensors(std::string_view content) {
  if (content.size() <= kLengthBytes || content[kLengthBytes] != '{') return false;
  Cursor cursor(content, "the safetensors header");
  const std::uint64_t length = cursor.number(kLengthBytes);
  return length <= kMaxSafetensorsHeaderMiB << 20 && contains(cursor.rest().substr(0, length), "\"data_offsets\"");
}

std::vector<NamedTensor> read_safetensors(const Bytes& file, Copies& copies) {
  Cursor cursor(file.view, "the safetensors header");
  const Json header = parse_header(cursor.counted(kLengthBytes));
  std::vector<NamedTensor> tensors;
  std::size_t used = 0;
  for (const auto& item : header.get_ref<const Json::object_t&>()) {
    in_entry(item.first, [&] {
      const DType dtype = dtype_of(item.second);
      const Bytes data{data_of(item.second, cursor.rest()), file.owner};
      used += data.view.size();
      if (used > cursor.rest().size()) refuse("the data overlap those of another entry");
      const Bytes elements = native_elements(data, dtype, std::endian::little, copies);
      tensors.push_back({item.first, dense_tensor(elements, dtype, sizes_of(item.second, "shape"))});
    });
  }
  return tensors;
}

}  // namespace tileprobe::formats
