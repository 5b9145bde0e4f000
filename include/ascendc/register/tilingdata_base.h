// Tiling structs that the host declares field by field. Each is plain data, laid out as the kernel reads it.
#pragma once

#include <cstddef>
#include <map>

#include "graph/types.h"
#include "securec.h"
#include "tileprobe/export.h"

TILEPROBE_API __attribute__((weak)) void tileprobe_saves_tiling(const void* buffer);

namespace tileprobe::op {

template <int kPlace>
struct FieldTag {};

/// Prints, as JSON, what it takes to declare the same struct for the kernel.
class LayoutPrinter {
 public:
  explicit LayoutPrinter(FILE* file) : file_(file) {}

  template <typename Struct>
  auto print(int) -> decltype(Struct::tileprobe_name, void()) {
    fprintf(file_, R"({"name": "%s", "size": %zu, "fields": [)", Struct::tileprobe_name, sizeof(Struct));
    print_fields<Struct, 1>(0);
    fputs("]}", file_);
  }

  template <typename Other>
  void print(...) {
    fputs("null", file_);
  }

  template <typename Element>
  void field(const char* type, const char* name, size_t offset, size_t bytes, size_t count) {
    fprintf(file_, R"({"type": "%s", "name": "%s", "offset": %zu, "size": %zu, "count": %zu, "struct": )",
            spelling<Element>(type), name, offset, bytes, count);
    print<Element>(0);
    fputs("}", file_);
  }

 private:
  // The host's own names for numbers mean nothing to the kernel.
  template <typename T>
  static const char* spelling(const char* written) {
    constexpr const char* kIntegers[2][4] = {{"uint8_t", "uint16_t", "uint32_t", "uint64_t"},
                                             {"int8_t", "int16_t", "int32_t", "int64_t"}};
    if constexpr (std::is_same_v<T, bool>) return "bool";
    if constexpr (std::is_floating_point_v<T>) return sizeof(T) == sizeof(float) ? "float" : "double";
    if constexpr (std::is_integral_v<T>) return kIntegers[std::is_signed_v<T>][__builtin_ctz(sizeof(T))];
    return written;
  }

  template <typename Struct, int kPlace>
  auto print_fields(int) -> decltype(Struct::tileprobe_field(FieldTag<kPlace>{}, *this)) {
    if (kPlace > 1) fputs(", ", file_);
    Struct::tileprobe_field(FieldTag<kPlace>{}, *this);
    print_fields<Struct, kPlace + 1>(0);
  }

  template <typename Struct, int kPlace>
  void print_fields(...) {}

  FILE* file_;
};

/// A struct that is registered for an operator, or for one of its tiling keys.
struct TilingClass {
  TilingClass(const char* owner, void (*print)(LayoutPrinter&)) : owner(owner), print(print), next(last) {
    last = this;
  }

  static inline const TilingClass* last = nullptr;
  const char* owner;
  void (*print)(LayoutPrinter&);
  const TilingClass* next;
};

inline void save_tiling(void* buffer, size_t capacity, const void* data, size_t bytes) {
  if (tileprobe_saves_tiling != nullptr) tileprobe_saves_tiling(buffer);
  if (memcpy_s(buffer, capacity, data, bytes) == EOK) return;
  fprintf(stderr, "[ERROR] SaveToBuffer: %zu bytes of tiling data do not fit in %zu\n", bytes, capacity);
}

}  // namespace tileprobe::op

#define BEGIN_TILING_DATA_DEF(Name)                                       \
  class alignas(8) Name {                                                 \
   public:                                                                \
    using TileprobeSelf = Name;                                           \
    static constexpr const char* tileprobe_name = #Name;                  \
    static constexpr int tileprobe_start = __COUNTER__;                   \
    size_t GetDataSize() const { return sizeof(Name); }                   \
    void SaveToBuffer(void* buffer, size_t capacity) const {              \
      ::tileprobe::op::save_tiling(buffer, capacity, this, sizeof(Name)); \
    }

// A template, so that only structs which are registered pay for it.
#define TILEPROBE_TILING_FIELD(Type, name, member, count)                                                   \
  template <typename Printer>                                                                               \
  static void tileprobe_field(::tileprobe::op::FieldTag<__COUNTER__ - tileprobe_start>, Printer& printer) { \
    printer.template field<Type>(#Type, #name, offsetof(TileprobeSelf, member), sizeof(member), count);     \
  }

#define TILING_DATA_FIELD_DEF(Type, name)          \
  Type name##_{};                                  \
  void set_##name(Type value) { name##_ = value; } \
  Type get_##name() const { return name##_; }      \
  TILEPROBE_TILING_FIELD(Type, name, name##_, 0)

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                \
  Type name##_[count]{};                                                            \
  void set_##name(const Type* values) { memmove(name##_, values, sizeof name##_); } \
  Type* get_##name() const { return const_cast<Type*>(name##_); }                   \
  TILEPROBE_TILING_FIELD(Type, name, name##_, count)

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) \
  alignas(8) Type name{};                        \
  TILEPROBE_TILING_FIELD(Type, name, name, 0)

#define END_TILING_DATA_DEF \
  }                         \
  ;

#define REGISTER_TILING_DATA_CLASS(owner, Name)                                \
  static const ::tileprobe::op::TilingClass tileprobe_tiling_##owner##_##Name( \
      #owner, [](::tileprobe::op::LayoutPrinter& printer) { printer.print<Name>(0); });

namespace optiling {}
