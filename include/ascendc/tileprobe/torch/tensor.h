// at::Tensor, as a handle to a tensor of the test's PyTorch.
#pragma once

#include "tileprobe/torch/names.h"
#include "tileprobe/torch/object.h"
#include "tileprobe/torch/options.h"

namespace at {
using namespace c10;
class Tensor;
using TensorBase = Tensor;
using TensorList = ArrayRef<Tensor>;
}  // namespace at

namespace tileprobe::python {

using TensorPair = std::tuple<at::Tensor, at::Tensor>;
using Tensors = std::vector<at::Tensor>;

template <typename Result>
Result compute(const char* service, const char* name, std::initializer_list<Argument> arguments) {
  return ask<Result>(service, name, Argument::given(arguments));
}

}  // namespace tileprobe::python

#define TILEPROBE_PARAMETER(name) const ::tileprobe::python::Argument& name = ::tileprobe::python::Absent()
#define TILEPROBE_PARAMETERS                                                                      \
  TILEPROBE_PARAMETER(a), TILEPROBE_PARAMETER(b), TILEPROBE_PARAMETER(c), TILEPROBE_PARAMETER(d), \
      TILEPROBE_PARAMETER(e), TILEPROBE_PARAMETER(f), TILEPROBE_PARAMETER(g)
// Templates cost next to nothing until they are called.
#define TILEPROBE_METHOD(Result, name)          \
  template <typename R = Result>                \
  R name(TILEPROBE_PARAMETERS) const {          \
    return call<R>(#name, a, b, c, d, e, f, g); \
  }
#define TILEPROBE_IN_PLACE(name)                  \
  template <typename R = Tensor>                  \
  R& name(TILEPROBE_PARAMETERS) const {           \
    return change<R>(#name, a, b, c, d, e, f, g); \
  }
#define TILEPROBE_FUNCTION(Result, name)                                              \
  template <typename R = Result>                                                      \
  R name(TILEPROBE_PARAMETERS) {                                                      \
    return ::tileprobe::python::compute<R>("function", #name, {a, b, c, d, e, f, g}); \
  }

namespace c10 {

class Storage {
 public:
  Storage(void* data, size_t bytes) : data_(data), bytes_(bytes) {}
  const void* data() const { return data_; }
  void* mutable_data() const { return data_; }
  size_t nbytes() const { return bytes_; }
  Storage data_ptr() const { return *this; }
  void* get() const { return data_; }

 private:
  void* data_;
  size_t bytes_;
};

}  // namespace c10

namespace at {

class Tensor {
  using Object = tileprobe::python::Object;
  using Argument = tileprobe::python::Argument;

 public:
  Tensor() = default;
  explicit Tensor(const Object& object) : state_(object.is_none() ? nullptr : new State{object}) {}

  Object object() const { return state_ ? state_->object : Object(); }
  bool defined() const { return state_ != nullptr; }
  bool is_same(const Tensor& other) const { return object().is(other.object()); }
  void reset() { state_.reset(); }

  int64_t dim() const { return sizes().size(); }
  int64_t ndimension() const { return dim(); }
  IntArrayRef sizes() const { return facts().sizes; }
  IntArrayRef strides() const { return facts().strides; }
  int64_t size(int64_t axis) const { return sizes()[wrapped(axis)]; }
  int64_t stride(int64_t axis) const { return strides()[wrapped(axis)]; }
  int64_t numel() const { return defined() ? multiply_integers(sizes()) : 0; }
  IntArrayRef sym_sizes() const { return sizes(); }
  int64_t sym_size(int64_t axis) const { return size(axis); }
  int64_t storage_offset() const { return facts().offset; }
  bool is_contiguous() const { return facts().is_contiguous; }
  bool is_contiguous(MemoryFormat format) const { return call<bool>("is_contiguous", format); }

  ScalarType scalar_type() const { return facts().type; }
  TypeMeta dtype() const { return {scalar_type()}; }
  int64_t element_size() const { return elementSize(scalar_type()); }
  size_t itemsize() const { return element_size(); }
  size_t nbytes() const { return numel() * itemsize(); }
  bool is_floating_point() const { return isFloatingType(scalar_type()); }
  Layout layout() const { return kStrided; }
  TensorOptions options() const { return TensorOptions(device()).dtype(scalar_type()); }
  bool requires_grad() const { return tileprobe::python::ask<bool>("attribute", *this, "requires_grad"); }

  Device device() const { return facts().device; }
  DeviceIndex get_device() const { return device().index(); }
  bool is_cpu() const { return device().is_cpu(); }
  bool is_cuda() const { return device().is_cuda(); }
  bool is_meta() const { return device().is_meta(); }
  bool is_privateuseone() const { return device().is_privateuseone(); }
  /// The simulated device reaches all host memory alike.
  bool is_pinned() const { return is_cpu(); }
  template <typename Stream>
  void record_stream(const Stream&) const {}

  void* data_ptr() const {
    facts();
    // Loops that ask for it at each element should not reach Python each time.
    if (state_->data == nullptr) state_->data = reinterpret_cast<void*>(tileprobe::python::ask<int64_t>("lend", *this));
    return state_->data;
  }
  void* mutable_data_ptr() const { return data_ptr(); }
  const void* const_data_ptr() const { return data_ptr(); }
  template <typename T>
  T* data_ptr() const {
    constexpr ScalarType kWanted = CppTypeToScalarType<std::remove_const_t<T>>::value;
    TORCH_CHECK(scalar_type() == kWanted, "expected scalar type ", kWanted, " but found ", scalar_type());
    return static_cast<T*>(data_ptr());
  }
  template <typename T>
  T* mutable_data_ptr() const {
    return data_ptr<T>();
  }
  template <typename T>
  const T* const_data_ptr() const {
    return data_ptr<T>();
  }
  Storage storage() const {
    char* const first = static_cast<char*>(data_ptr());
    return {first != nullptr ? first - storage_offset() * element_size() : nullptr, facts().storage_bytes};
  }

  Scalar item() const { return call<Scalar>("item"); }
  template <typename T>
  T item() const {
    return item().to<T>();
  }
  Tensor toType(ScalarType type) const { return call<Tensor>("to", type); }
  Tensor operator[](const Argument& index) const { return call<Tensor>("__getitem__", index); }
  Tensor max() const { return call<Tensor>("max"); }
  Tensor min() const { return call<Tensor>("min"); }
  auto max(int64_t axis, bool keep = false) const { return call<tileprobe::python::TensorPair>("max", axis, keep); }
  auto min(int64_t axis, bool keep = false) const { return call<tileprobe::python::TensorPair>("min", axis, keep); }

  Tensor operator-() const { return call<Tensor>("neg"); }
  Tensor operator~() const { return call<Tensor>("bitwise_not"); }
  Tensor& operator+=(const Argument& other) { return change<Tensor>("add_", other); }
  Tensor& operator-=(const Argument& other) { return change<Tensor>("sub_", other); }
  Tensor& operator*=(const Argument& other) { return change<Tensor>("mul_", other); }
  Tensor& operator/=(const Argument& other) { return change<Tensor>("div_", other); }
  /// As in PyTorch, `x[0] = y` copies elements, and `x = y` does not.
  void operator=(const Argument& value) && { change<Tensor>("assign", value); }
  Tensor(const Tensor&) = default;
  Tensor(Tensor&&) = default;
  Tensor& operator=(const Tensor&) & = default;
  Tensor& operator=(Tensor&&) & = default;

#define TILEPROBE_ROW(name) TILEPROBE_METHOD(Tensor, name) TILEPROBE_IN_PLACE(name##_)
  TILEPROBE_ELEMENTWISE(TILEPROBE_ROW)
#undef TILEPROBE_ROW
#define TILEPROBE_ROW(name) TILEPROBE_METHOD(Tensor, name)
  TILEPROBE_GIVES_TENSOR(TILEPROBE_ROW)
#undef TILEPROBE_ROW
#define TILEPROBE_ROW(name) TILEPROBE_METHOD(tileprobe::python::TensorPair, name)
  TILEPROBE_GIVES_PAIR(TILEPROBE_ROW)
#undef TILEPROBE_ROW
#define TILEPROBE_ROW(name) TILEPROBE_METHOD(tileprobe::python::Tensors, name)
  TILEPROBE_GIVES_LIST(TILEPROBE_ROW)
#undef TILEPROBE_ROW
#define TILEPROBE_ROW(name) TILEPROBE_METHOD(bool, name)
  TILEPROBE_GIVES_BOOL(TILEPROBE_ROW)
#undef TILEPROBE_ROW
  TILEPROBE_ONLY_IN_PLACE(TILEPROBE_IN_PLACE)

  /// After an operation that may have given it another shape or other memory.
  Tensor& refreshed() const {
    if (state_) state_->is_known = false, state_->data = nullptr;
    return const_cast<Tensor&>(*this);
  }

 private:
  struct State {
    Object object;
    bool is_known = false;
    void* data = nullptr;
    ScalarType type = ScalarType::Undefined;
    Device device = kCPU;
    std::vector<int64_t> sizes, strides;
    int64_t offset = 0;
    size_t storage_bytes = 0;
    bool is_contiguous = true;
  };

  const State& facts() const;

  size_t wrapped(int64_t axis) const {
    TORCH_CHECK(axis >= -dim() && axis < dim(), "Dimension out of range (expected to be in range of [", -dim(), ", ",
                dim() - 1, "], but got ", axis, ")");
    return axis < 0 ? axis + dim() : axis;
  }

  template <typename Result, typename... A>
  Result call(const char* name, const A&... arguments) const {
    return tileprobe::python::compute<Result>("method", name, {*this, arguments...});
  }

  template <typename Self, typename... A>
  Self& change(const char* name, const A&... arguments) const {
    call<void>(name, arguments...);
    return refreshed();
  }

  std::shared_ptr<State> state_;
};

#define TILEPROBE_ROW(name)                                                                                 \
  TILEPROBE_FUNCTION(Tensor, name)                                                                          \
  template <typename... A>                                                                                  \
  Tensor& name##_out(Tensor& out, const A&... operands) {                                                   \
    return tileprobe::python::compute<void>("function", #name "_out", {out, operands...}), out.refreshed(); \
  }
TILEPROBE_ELEMENTWISE(TILEPROBE_ROW)
TILEPROBE_GIVES_TENSOR(TILEPROBE_ROW)
#undef TILEPROBE_ROW
#define TILEPROBE_ROW(name) TILEPROBE_FUNCTION(Tensor, name)
TILEPROBE_ONLY_FUNCTIONS(TILEPROBE_ROW)
#undef TILEPROBE_ROW
#define TILEPROBE_ROW(name) TILEPROBE_FUNCTION(tileprobe::python::TensorPair, name)
TILEPROBE_GIVES_PAIR(TILEPROBE_ROW)
#undef TILEPROBE_ROW
#define TILEPROBE_ROW(name) TILEPROBE_FUNCTION(tileprobe::python::Tensors, name)
TILEPROBE_GIVES_LIST(TILEPROBE_ROW)
#undef TILEPROBE_ROW
#define TILEPROBE_ROW(name) TILEPROBE_FUNCTION(bool, name)
TILEPROBE_GIVES_BOOL(TILEPROBE_ROW)
#undef TILEPROBE_ROW

#define TILEPROBE_EXTREME(name, of_two)                                          \
  template <typename... A>                                                       \
  auto name(const Tensor& tensor, A... axis) -> decltype(tensor.name(axis...)) { \
    return tensor.name(axis...);                                                 \
  }                                                                              \
  template <typename R = Tensor>                                                 \
  R name(const Tensor& one, const Tensor& other) {                               \
    return of_two<R>(one, other);                                                \
  }
TILEPROBE_EXTREME(max, maximum)
TILEPROBE_EXTREME(min, minimum)
#undef TILEPROBE_EXTREME

#define TILEPROBE_OPERATOR(symbol, name)                                                         \
  template <typename A, typename B,                                                              \
            typename = std::enable_if_t<std::is_same_v<A, Tensor> || std::is_same_v<B, Tensor>>> \
  Tensor operator symbol(const A& one, const B& other) {                                         \
    return tileprobe::python::ask<Tensor>("combine", #name, one, other);                         \
  }
TILEPROBE_OPERATOR(+, add)
TILEPROBE_OPERATOR(-, sub)
TILEPROBE_OPERATOR(*, mul)
TILEPROBE_OPERATOR(/, truediv)
TILEPROBE_OPERATOR(%, mod)
TILEPROBE_OPERATOR(&, and_)
TILEPROBE_OPERATOR(|, or_)
TILEPROBE_OPERATOR(^, xor)
TILEPROBE_OPERATOR(==, eq)
TILEPROBE_OPERATOR(!=, ne)
TILEPROBE_OPERATOR(<, lt)
TILEPROBE_OPERATOR(<=, le)
TILEPROBE_OPERATOR(>, gt)
TILEPROBE_OPERATOR(>=, ge)
#undef TILEPROBE_OPERATOR

template <typename... Options>
Tensor from_blob(const void* data, const tileprobe::python::Argument& sizes, const Options&... options) {
  return tileprobe::python::ask<Tensor>("from_blob", reinterpret_cast<int64_t>(data), sizes.value, options...);
}
template <typename... Options>
Tensor from_blob(const void* data, const tileprobe::python::Argument& sizes, std::initializer_list<int64_t> strides,
                 const Options&... options) {
  return from_blob(data, sizes, IntArrayRef(strides), options...);
}

template <typename R = Tensor>
optional<Device> device_of(const R& tensor) {
  return tensor.defined() ? optional(tensor.device()) : nullopt;
}

inline int64_t maybe_wrap_dim(int64_t axis, int64_t rank) {
  return axis < 0 ? axis + std::max<int64_t>(rank, 1) : axis;
}

/// One thread gives the same results on every host.
template <typename Body>
void parallel_for(int64_t first, int64_t end, int64_t /*grain*/, const Body& body) {
  if (first < end) body(first, end);
}

namespace indexing {
inline constexpr nullopt_t None = nullopt;
inline constexpr const char* Ellipsis = "...";
struct Slice {
  Slice(optional<int64_t> start = {}, optional<int64_t> stop = {}, optional<int64_t> step = {})
      : start(start), stop(stop), step(step) {}
  optional<int64_t> start, stop, step;
};
}  // namespace indexing

}  // namespace at

namespace c10 {
template <typename R = at::Tensor>
R scalar_to_tensor(const Scalar& value) {
  return at::scalar_tensor<R>(value, value.type());
}
}  // namespace c10

namespace torch {
using namespace at;
using Dtype = ScalarType;
inline constexpr Dtype kUInt8 = kByte, kInt8 = kChar, kInt16 = kShort, kInt32 = kInt, kInt64 = kLong, kFloat16 = kHalf,
                       kFloat32 = kFloat, kFloat64 = kDouble, kU8 = kByte, kI8 = kChar, kI16 = kShort, kI32 = kInt,
                       kI64 = kLong, kF16 = kHalf, kF32 = kFloat, kF64 = kDouble;
}  // namespace torch

#undef TILEPROBE_FUNCTION
#undef TILEPROBE_IN_PLACE
#undef TILEPROBE_METHOD
#undef TILEPROBE_PARAMETERS
#undef TILEPROBE_PARAMETER
