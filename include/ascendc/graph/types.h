// The basic types of the vendor's graph engine, as an operator's host code uses them.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "graph/c_types.h"

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;
using graphStatus = uint32_t;
using Status = uint32_t;

inline constexpr graphStatus GRAPH_SUCCESS = 0;
inline constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
inline constexpr graphStatus GRAPH_NOT_CHANGED = 1343242304;
inline constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
inline constexpr graphStatus SUCCESS = GRAPH_SUCCESS;
inline constexpr graphStatus FAILED = GRAPH_FAILED;
inline constexpr graphStatus PARAM_INVALID = 1343225857;

inline constexpr int64_t UNKNOWN_DIM = -1;
inline constexpr int64_t UNKNOWN_DIM_NUM = -2;
inline constexpr uint32_t kDataTypeSizeBitOffset = 1000;

#define TILEPROBE_ITEM(name, code, bits) DT_##name = code,
enum DataType { TILEPROBE_DATA_TYPES(TILEPROBE_ITEM) };
#undef TILEPROBE_ITEM

#define TILEPROBE_ITEM(name) FORMAT_##name,
enum Format : int { TILEPROBE_FORMATS(TILEPROBE_ITEM) FORMAT_MAX = 0xff };
#undef TILEPROBE_ITEM

enum Placement { kPlacementHost, kPlacementDevice, kPlacementEnd };

}  // namespace ge

namespace tileprobe::op {

constexpr int bits_of(ge::DataType type) {
#define TILEPROBE_ITEM(name, code, bits) \
  if (type == code) return bits;
  TILEPROBE_DATA_TYPES(TILEPROBE_ITEM)
#undef TILEPROBE_ITEM
  return 0;
}

constexpr const char* name_of(ge::DataType type) {
#define TILEPROBE_ITEM(name, code, bits) \
  if (type == code) return "DT_" #name;
  TILEPROBE_DATA_TYPES(TILEPROBE_ITEM)
#undef TILEPROBE_ITEM
  return "UNDEFINED";
}

constexpr const char* name_of(ge::Format format) {
#define TILEPROBE_ITEM(name) \
  if (format == ge::FORMAT_##name) return #name;
  TILEPROBE_FORMATS(TILEPROBE_ITEM)
#undef TILEPROBE_ITEM
  return "RESERVED";
}

}  // namespace tileprobe::op

namespace ge {

/// Bytes; for a type that is no whole number of bytes, its bits above `kDataTypeSizeBitOffset`; -1 if it has no size.
inline int GetSizeByDataType(DataType type) {
  const int bits = tileprobe::op::bits_of(type);
  return bits == 0 ? -1 : bits % 8 == 0 ? bits / 8 : static_cast<int>(kDataTypeSizeBitOffset) + bits;
}

inline int64_t GetSizeInBytes(int64_t count, DataType type) {
  const int bits = tileprobe::op::bits_of(type);
  return count < 0 || bits == 0 ? -1 : (count * bits + 7) / 8;
}

inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }
inline int32_t GetSubFormat(int32_t format) { return format >> 8 & 0xffff; }
inline bool HasSubFormat(int32_t format) { return GetSubFormat(format) > 0; }
inline const char* GetFormatName(Format format) { return tileprobe::op::name_of(format); }

class AscendString {
 public:
  AscendString(const char* text = "") : text_(text != nullptr ? text : "") {}
  AscendString(const char* text, size_t length) : text_(text, length) {}

  const char* GetString() const { return text_.c_str(); }
  size_t GetLength() const { return text_.size(); }
  bool operator==(const AscendString& other) const { return text_ == other.text_; }
  bool operator!=(const AscendString& other) const { return text_ != other.text_; }
  bool operator<(const AscendString& other) const { return text_ < other.text_; }

 private:
  std::string text_;
};

class TypeUtils {
 public:
  static std::string DataTypeToSerialString(DataType type) { return tileprobe::op::name_of(type); }
  static std::string FormatToSerialString(Format format) { return GetFormatName(format); }
  static AscendString DataTypeToAscendString(DataType type) { return tileprobe::op::name_of(type); }
  static AscendString FormatToAscendString(Format format) { return GetFormatName(format); }

  static bool GetDataTypeLength(DataType type, uint32_t& length) {
    const int size = GetSizeByDataType(type);
    if (size > 0) length = static_cast<uint32_t>(size);
    return size > 0;
  }
};

}  // namespace ge
