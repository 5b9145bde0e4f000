// Operators that call operators, and the forward half of a C++ autograd function.
#pragma once

#include "tileprobe/torch/library.h"

namespace c10 {

template <typename Signature>
struct TypedOperatorHandle;

template <typename R, typename... P>
struct TypedOperatorHandle<R(P...)> {
  std::string name, overload;

  std::decay_t<R> call(P... arguments) const {
    return tileprobe::python::ask<std::decay_t<R>>("call_operator", name, overload, arguments...);
  }
};

struct OperatorHandle {
  std::string name, overload;

  template <typename Signature>
  TypedOperatorHandle<Signature> typed() const {
    return {name, overload};
  }
};

struct Dispatcher {
  static Dispatcher& singleton() {
    static Dispatcher one;
    return one;
  }
  OperatorHandle findSchemaOrThrow(const char* name, const char* overload) const { return {name, overload}; }
};

struct IValue {
  tileprobe::python::Object value;

  IValue() = default;
  template <typename T>
  IValue(const T& given) : value(tileprobe::python::to_object(given)) {}
  int64_t toInt() const { return value.cast<int64_t>(); }
  double toDouble() const { return value.cast<double>(); }
  bool toBool() const { return value.cast<bool>(); }
  Scalar toScalar() const { return value.cast<Scalar>(); }
  at::Tensor toTensor() const { return value.cast<at::Tensor>(); }
  std::vector<int64_t> toIntVector() const { return value.cast<std::vector<int64_t>>(); }
};

}  // namespace c10

namespace at {

// An operator that is called from an Autograd kernel always skips that key.
struct AutoDispatchBelowADInplaceOrView {};
struct AutoDispatchBelowAutograd {};
struct NoGradGuard {};

}  // namespace at

namespace torch::autograd {

using Variable = Tensor;
using variable_list = std::vector<Tensor>;
using tensor_list = variable_list;

struct AutogradContext {
  void save_for_backward(variable_list tensors) { saved = std::move(tensors); }
  variable_list get_saved_variables() const { return saved; }

  variable_list saved;
  std::map<std::string, IValue> saved_data;
};

template <typename Derived>
struct Function {
  template <typename... A>
  static auto apply(A&&... arguments) {
    tileprobe::python::ask("refuse_gradients", arguments...);
    AutogradContext context;
    return Derived::forward(&context, std::forward<A>(arguments)...);
  }
};

}  // namespace torch::autograd
