// TORCH_LIBRARY and its kin, which register through Python's torch.library.
#pragma once

#include "tileprobe/torch/conversions.h"

namespace c10 {

/// Each is the name that torch.library takes.
struct DispatchKey {
  const char* name;
  static const DispatchKey CPU, Meta, PrivateUse1, Autograd, AutogradPrivateUse1, CompositeExplicitAutograd,
      CompositeImplicitAutograd;
};
#define TILEPROBE_KEY(name) inline constexpr DispatchKey DispatchKey::name{#name};
TILEPROBE_KEY(CPU)
TILEPROBE_KEY(Meta)
TILEPROBE_KEY(PrivateUse1)
TILEPROBE_KEY(Autograd)
TILEPROBE_KEY(AutogradPrivateUse1)
TILEPROBE_KEY(CompositeExplicitAutograd)
TILEPROBE_KEY(CompositeImplicitAutograd)
#undef TILEPROBE_KEY

}  // namespace c10

namespace tileprobe::python {

template <typename T>
std::string schema_type();

template <typename... T>
std::vector<std::string> schema_types(std::tuple<T...>*) {
  return {schema_type<std::decay_t<T>>()...};
}

/// For an operator that is defined by its function alone.
template <typename T>
std::string schema_type() {
  if constexpr (kIs<T, std::optional>) return schema_type<typename T::value_type>() + "?";
  if constexpr (kIs<T, std::vector> || kIs<T, c10::ArrayRef>) return schema_type<typename T::value_type>() + "[]";
  if (std::is_same_v<T, at::Tensor>) return "Tensor";
  if (std::is_same_v<T, c10::ScalarType>) return "ScalarType";
  if (std::is_same_v<T, c10::Device>) return "Device";
  if (std::is_same_v<T, bool>) return "bool";
  return kIsText<T> ? "str" : std::is_integral_v<T> ? "int" : kIsReal<T> ? "float" : "Scalar";
}

template <typename R>
std::vector<std::string> schema_results() {
  if constexpr (std::is_void_v<R>) {
    return {};
  } else {
    return schema_types(static_cast<std::conditional_t<kIs<R, std::tuple>, R, std::tuple<R>>*>(nullptr));
  }
}

}  // namespace tileprobe::python

namespace torch {

struct KeyedFunction {
  const char* key;
  tileprobe::python::Object function;
};

template <typename F>
KeyedFunction dispatch(DispatchKey key, F function) {
  return {key.name, tileprobe::python::function_object(function)};
}
template <typename F>
KeyedFunction dispatch(DeviceType device, F function) {
  return dispatch(device == kCPU    ? DispatchKey::CPU
                  : device == kMeta ? DispatchKey::Meta
                                    : DispatchKey::PrivateUse1,
                  function);
}
inline std::string schema(const char* text) { return text; }

class Library {
 public:
  Library(const char* space, const char* key, void (*fill)(Library&)) : space_(space), key_(key) { fill(*this); }

  Library& def(const std::string& schema) { return tileprobe::python::ask("define", space_, schema), *this; }

  template <typename F>
  Library& def(const std::string& schema, F function) {
    using namespace tileprobe::python;
    const size_t parameters = schema.find('(');
    if (parameters != schema.npos) return def(schema).impl(schema.substr(0, parameters), function);
    if constexpr (!std::is_same_v<F, KeyedFunction>) {
      ask("define_by_types", space_, schema, schema_types(static_cast<typename Signature<F>::Values*>(nullptr)),
          schema_results<std::decay_t<typename Signature<F>::Result>>());
    }
    return impl(schema, function);
  }

  Library& impl(const std::string& name, const KeyedFunction& keyed) {
    return tileprobe::python::ask("implement", space_, name, keyed.key, keyed.function), *this;
  }
  template <typename F>
  Library& impl(const std::string& name, F function) {
    return impl(name, DispatchKey{key_}, function);
  }
  template <typename Key, typename F>
  Library& impl(const std::string& name, Key key, F function) {
    return impl(name, dispatch(key, function));
  }

  Library& set_python_module(const char*, const char* = "") { return *this; }

 private:
  const char* space_;
  const char* key_;
};

}  // namespace torch

#define TORCH_FN(...) (__VA_ARGS__)
#define TORCH_SELECTIVE_NAME(name) name
#define TORCH_SELECTIVE_SCHEMA(schema) schema
#define TILEPROBE_LIBRARY(space, key, m, fill)                                   \
  static void fill(::torch::Library&);                                           \
  static const ::torch::Library C10_CONCATENATE(fill, _now)(#space, #key, fill); \
  void fill(::torch::Library& m)
#define TORCH_LIBRARY_IMPL(space, key, m) \
  TILEPROBE_LIBRARY(space, key, m, C10_CONCATENATE(tileprobe_library_, __COUNTER__))
#define TORCH_LIBRARY(space, m) TORCH_LIBRARY_IMPL(space, CompositeImplicitAutograd, m)
#define TORCH_LIBRARY_FRAGMENT TORCH_LIBRARY
