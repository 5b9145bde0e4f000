// Element types, devices, scalars, and the options of a new tensor.
#pragma once

#include "tileprobe/torch/utilities.h"

namespace c10 {

// In PyTorch's order, with each type's size and its name in Python.
// clang-format off
#define TILEPROBE_SCALAR_TYPES(X) \
  X(Byte, 1, uint8) X(Char, 1, int8) X(Short, 2, int16) \
  X(Int, 4, int32) X(Long, 8, int64) X(Half, 2, float16) \
  X(Float, 4, float32) X(Double, 8, float64) X(ComplexHalf, 4, complex32) \
  X(ComplexFloat, 8, complex64) X(ComplexDouble, 16, complex128) X(Bool, 1, bool) \
  X(QInt8, 1, qint8) X(QUInt8, 1, quint8) X(QInt32, 4, qint32) \
  X(BFloat16, 2, bfloat16) X(QUInt4x2, 1, quint4x2) X(QUInt2x4, 1, quint2x4) \
  X(Bits1x8, 1, bits1x8) X(Bits2x4, 1, bits2x4) X(Bits4x2, 1, bits4x2) \
  X(Bits8, 1, bits8) X(Bits16, 2, bits16) X(Float8_e5m2, 1, float8_e5m2) \
  X(Float8_e4m3fn, 1, float8_e4m3fn) X(Float8_e5m2fnuz, 1, float8_e5m2fnuz) X(Float8_e4m3fnuz, 1, float8_e4m3fnuz) \
  X(UInt16, 2, uint16) X(UInt32, 4, uint32) X(UInt64, 8, uint64)
// clang-format on

#define TILEPROBE_ROW(Name, size, python) Name,
enum class ScalarType : int8_t { TILEPROBE_SCALAR_TYPES(TILEPROBE_ROW) Undefined, NumOptions };
#undef TILEPROBE_ROW
#define TILEPROBE_ROW(Name, size, python) inline constexpr ScalarType k##Name = ScalarType::Name;
TILEPROBE_SCALAR_TYPES(TILEPROBE_ROW)
#undef TILEPROBE_ROW

struct ScalarTypeRow {
  const char* name;
  size_t size;
  const char* python_name;
};
#define TILEPROBE_ROW(Name, size, python) {#Name, size, #python},
inline constexpr ScalarTypeRow kScalarTypeRows[] = {TILEPROBE_SCALAR_TYPES(TILEPROBE_ROW){"Undefined", 0, ""}};
#undef TILEPROBE_ROW
#undef TILEPROBE_SCALAR_TYPES

constexpr const char* toString(ScalarType type) { return kScalarTypeRows[static_cast<int>(type)].name; }
constexpr size_t elementSize(ScalarType type) { return kScalarTypeRows[static_cast<int>(type)].size; }
inline std::ostream& operator<<(std::ostream& out, ScalarType type) { return out << toString(type); }
constexpr bool isFloatingType(ScalarType type) {
  return (type >= kHalf && type <= kDouble) || type == kBFloat16 || (type >= kFloat8_e5m2 && type < kUInt16);
}
constexpr bool isIntegralType(ScalarType type, bool with_bool = false) {
  return type <= kLong || (type >= kUInt16 && type <= kUInt64) || (with_bool && type == kBool);
}

template <typename T>
struct CppTypeToScalarType;
template <ScalarType>
struct ScalarTypeToCPPType;
#define TILEPROBE_PAIR(Type, Name)                                                   \
  template <>                                                                        \
  struct CppTypeToScalarType<Type> : std::integral_constant<ScalarType, k##Name> {}; \
  template <>                                                                        \
  struct ScalarTypeToCPPType<k##Name> {                                              \
    using type = Type;                                                               \
  };
TILEPROBE_PAIR(uint8_t, Byte)
TILEPROBE_PAIR(int8_t, Char)
TILEPROBE_PAIR(int16_t, Short)
TILEPROBE_PAIR(int32_t, Int)
TILEPROBE_PAIR(int64_t, Long)
TILEPROBE_PAIR(Half, Half)
TILEPROBE_PAIR(float, Float)
TILEPROBE_PAIR(double, Double)
TILEPROBE_PAIR(bool, Bool)
TILEPROBE_PAIR(BFloat16, BFloat16)
TILEPROBE_PAIR(uint16_t, UInt16)
TILEPROBE_PAIR(uint32_t, UInt32)
TILEPROBE_PAIR(uint64_t, UInt64)
#undef TILEPROBE_PAIR

struct TypeMeta {
  ScalarType type = kFloat;

  template <typename T>
  static TypeMeta Make() {
    return {CppTypeToScalarType<T>::value};
  }
  operator ScalarType() const { return type; }
  ScalarType toScalarType() const { return type; }
  size_t itemsize() const { return elementSize(type); }
  string_view name() const { return toString(type); }
};
inline ScalarType typeMetaToScalarType(TypeMeta meta) { return meta; }
inline TypeMeta scalarTypeToTypeMeta(ScalarType type) { return {type}; }

enum class DeviceType : int8_t { CPU = 0, CUDA = 1, Meta = 14, PrivateUse1 = 20 };
inline constexpr DeviceType kCPU = DeviceType::CPU, kCUDA = DeviceType::CUDA, kMeta = DeviceType::Meta,
                            kPrivateUse1 = DeviceType::PrivateUse1;
using DeviceIndex = int8_t;

inline std::string DeviceTypeName(DeviceType type, bool /*lower_case*/ = true) {
  return type == kCPU ? "cpu" : type == kCUDA ? "cuda" : type == kMeta ? "meta" : "npu";
}
inline std::ostream& operator<<(std::ostream& out, DeviceType type) { return out << DeviceTypeName(type); }

class Device {
 public:
  Device(DeviceType type, DeviceIndex index = -1) : type_(type), index_(index) {}
  Device(const std::string& name) : type_(kPrivateUse1) {
    const size_t colon = name.find(':');
    for (const DeviceType type : {kCPU, kCUDA, kMeta}) {
      if (name.substr(0, colon) == DeviceTypeName(type)) type_ = type;
    }
    if (colon != name.npos) index_ = std::stoi(name.substr(colon + 1));
  }
  Device(const char* name) : Device(std::string(name)) {}

  DeviceType type() const { return type_; }
  DeviceIndex index() const { return index_; }
  bool has_index() const { return index_ >= 0; }
  bool is_cpu() const { return type_ == kCPU; }
  bool is_cuda() const { return type_ == kCUDA; }
  bool is_meta() const { return type_ == kMeta; }
  bool is_privateuseone() const { return type_ == kPrivateUse1; }
  std::string str() const { return DeviceTypeName(type_) + (has_index() ? ":" + std::to_string(index_) : ""); }

  friend bool operator==(Device one, Device other) { return one.type_ == other.type_ && one.index_ == other.index_; }
  friend bool operator!=(Device one, Device other) { return !(one == other); }
  friend std::ostream& operator<<(std::ostream& out, Device device) { return out << device.str(); }

 private:
  DeviceType type_;
  DeviceIndex index_ = -1;
};

/// Every index names the one simulated chip.
struct DeviceGuard {
  template <typename... Ignored>
  explicit DeviceGuard(const Ignored&...) {}
};
using OptionalDeviceGuard = DeviceGuard;

enum class Layout : int8_t { Strided };
inline constexpr Layout kStrided = Layout::Strided;
enum class MemoryFormat : int8_t { Contiguous, Preserve, ChannelsLast, ChannelsLast3d };

/// Layouts, pinning and gradients make no difference to a launch, and are not kept.
class TensorOptions {
 public:
  TensorOptions() = default;
  TensorOptions(ScalarType type) : type_(type) {}
  TensorOptions(TypeMeta type) : type_(type.type) {}
  TensorOptions(Device device) : device_(device) {}
  TensorOptions(DeviceType device) : device_(device) {}
  TensorOptions(Layout) {}

  TensorOptions dtype(optional<ScalarType> type) const { return {type, device_}; }
  template <typename T>
  TensorOptions dtype() const {
    return dtype(CppTypeToScalarType<T>::value);
  }
  TensorOptions device(optional<Device> device) const { return {type_, device}; }
  TensorOptions device(DeviceType type, DeviceIndex index) const { return device(Device(type, index)); }
  TensorOptions layout(optional<Layout>) const { return *this; }
  TensorOptions pinned_memory(optional<bool>) const { return *this; }
  TensorOptions requires_grad(optional<bool>) const { return *this; }
  TensorOptions memory_format(optional<MemoryFormat>) const { return *this; }

  TypeMeta dtype() const { return {type_.value_or(kFloat)}; }
  Device device() const { return device_.value_or(kCPU); }
  DeviceIndex device_index() const { return device().index(); }
  Layout layout() const { return kStrided; }
  bool has_dtype() const { return type_.has_value(); }
  bool has_device() const { return device_.has_value(); }

 private:
  TensorOptions(optional<ScalarType> type, optional<Device> device) : type_(type), device_(device) {}

  optional<ScalarType> type_;
  optional<Device> device_;
};
inline TensorOptions dtype(ScalarType type) { return type; }
inline TensorOptions device(Device device) { return device; }

class Scalar {
 public:
  Scalar() = default;
  template <typename T, typename = decltype(static_cast<double>(std::declval<T>()))>
  Scalar(T value) : type_(std::is_same_v<T, bool> ? kBool
                          : std::is_integral_v<T> ? kLong
                                                  : kDouble),
                    real_(value) {
    if constexpr (std::is_integral_v<T>) integer_ = value;
  }

  template <typename T>
  T to() const {
    return isFloatingPoint() ? static_cast<T>(real_) : static_cast<T>(integer_);
  }
  double toDouble() const { return to<double>(); }
  float toFloat() const { return to<float>(); }
  Half toHalf() const { return to<Half>(); }
  BFloat16 toBFloat16() const { return to<BFloat16>(); }
  int64_t toLong() const { return to<int64_t>(); }
  int toInt() const { return to<int>(); }
  bool toBool() const { return to<bool>(); }
  ScalarType type() const { return type_; }
  bool isFloatingPoint() const { return type_ == kDouble; }
  bool isBoolean() const { return type_ == kBool; }
  bool isIntegral(bool with_bool = false) const { return isIntegralType(type_, with_bool); }

 private:
  ScalarType type_ = kLong;
  double real_ = 0;
  int64_t integer_ = 0;
};

}  // namespace c10

namespace caffe2 {
using c10::TypeMeta;
}

#define AT_DISPATCH_CASE(Type, ...)                                           \
  case Type: {                                                                \
    using scalar_t [[maybe_unused]] = ::c10::ScalarTypeToCPPType<Type>::type; \
    return __VA_ARGS__();                                                     \
  }
#define AT_DISPATCH_SWITCH(type, name, ...)                                          \
  [&] {                                                                              \
    switch (static_cast<::c10::ScalarType>(type)) {                                  \
      __VA_ARGS__                                                                    \
      default:                                                                       \
        AT_ERROR('"', name, "\" not implemented for '", ::c10::toString(type), "'"); \
    }                                                                                \
  }()
#define AT_DISPATCH_CASE_FLOATING_TYPES(...) \
  AT_DISPATCH_CASE(::c10::kDouble, __VA_ARGS__) AT_DISPATCH_CASE(::c10::kFloat, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES(type, name, ...) \
  AT_DISPATCH_SWITCH(type, name, AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__))
#define AT_DISPATCH_FLOATING_TYPES_AND(One, type, name, ...) \
  AT_DISPATCH_SWITCH(type, name, AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__) AT_DISPATCH_CASE(One, __VA_ARGS__))
#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(...) AT_DISPATCH_FLOATING_TYPES_AND(::c10::kHalf, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND2(One, Other, type, name, ...)                                 \
  AT_DISPATCH_SWITCH(type, name,                                                                     \
                     AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__) AT_DISPATCH_CASE(One, __VA_ARGS__) \
                         AT_DISPATCH_CASE(Other, __VA_ARGS__))
