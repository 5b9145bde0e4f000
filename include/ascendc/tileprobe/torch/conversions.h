// C++ values as Python objects and back, and C++ functions as Python's.
#pragma once

#include "tileprobe/torch/tensor.h"

namespace tileprobe::python {

template <typename T, template <typename...> class Template>
inline constexpr bool kIs = false;
template <template <typename...> class Template, typename... A>
inline constexpr bool kIs<Template<A...>, Template> = true;

template <typename T, typename = void>
inline constexpr bool kIsRange = false;
template <typename T>
inline constexpr bool kIsRange<T, std::void_t<decltype(std::begin(std::declval<const T&>()))>> = true;

template <typename T>
inline constexpr bool kIsText = std::is_convertible_v<const T&, std::string_view> && !std::is_null_pointer_v<T>;
template <typename T>
inline constexpr bool kIsReal = std::is_floating_point_v<T> || std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;
template <typename T>
inline constexpr bool kIsTuple = kIs<T, std::tuple> || kIs<T, std::pair>;

template <typename T>
Object to_object(const T& value) {
  using namespace c10;
  if constexpr (std::is_base_of_v<Object, T>) {
    return value;
  } else if constexpr (std::is_same_v<T, at::Tensor>) {
    return value.object();
  } else if constexpr (std::is_same_v<T, bool>) {
    return Object({.kind = Kind::boolean, .integer = value});
  } else if constexpr (std::is_same_v<T, ScalarType> || std::is_same_v<T, TypeMeta>) {
    return ask<Object>("constant", kScalarTypeRows[static_cast<int>(ScalarType(value))].python_name);
  } else if constexpr (std::is_same_v<T, MemoryFormat>) {
    constexpr const char* kNames[] = {"contiguous_format", "preserve_format", "channels_last", "channels_last_3d"};
    return ask<Object>("constant", kNames[static_cast<int>(value)]);
  } else if constexpr (std::is_same_v<T, Device> || std::is_same_v<T, DeviceType>) {
    return ask<Object>("device", Device(value).str());
  } else if constexpr (std::is_same_v<T, TensorOptions>) {
    return ask<Object>("options", value.has_dtype() ? to_object(value.dtype()) : Object(),
                       value.has_device() ? to_object(value.device()) : Object());
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return Object({.kind = Kind::integer, .integer = static_cast<int64_t>(value)});
  } else if constexpr (kIsReal<T>) {
    return Object({.kind = Kind::real, .real = static_cast<double>(value)});
  } else if constexpr (std::is_same_v<T, Scalar>) {
    if (value.isBoolean()) return to_object(value.toBool());
    return value.isFloatingPoint() ? to_object(value.toDouble()) : to_object(value.toLong());
  } else if constexpr (kIsText<T>) {
    const std::string_view text = value;
    return Object({.kind = Kind::text, .text = text.data(), .size = text.size()});
  } else if constexpr (std::is_same_v<T, nullopt_t> || std::is_null_pointer_v<T>) {
    return Object();
  } else if constexpr (kIs<T, optional>) {
    return value ? to_object(*value) : Object();
  } else if constexpr (std::is_same_v<T, at::indexing::Slice>) {
    return ask<Object>("make_slice", value.start, value.stop, value.step);
  } else if constexpr (kIsTuple<T>) {
    return std::apply([](const auto&... items) { return ask<Object>("make_tuple", items...); }, value);
  } else {
    static_assert(kIsRange<T>, "tileprobe does not support passing this type between C++ and PyTorch");
    std::vector<Object> items;
    for (const auto& item : value) items.push_back(to_object(item));
    return Object::list(items.data(), items.size());
  }
}

/// The memory behind the ArrayRef arguments of the calls that are running.
inline std::vector<std::shared_ptr<void>>& lent_lists() {
  static std::vector<std::shared_ptr<void>> lists;
  return lists;
}

inline Contents read_as(const Object& object, const char* wanted, Kind first, Kind last) {
  const Contents contents = object.read();
  if (contents.kind < first || contents.kind > last) ask("refuse_argument", object, wanted);
  return contents;
}

template <typename Tuple, size_t... I>
Tuple tuple_from(const Handle* items, size_t count, std::index_sequence<I...>) {
  TORCH_CHECK(count == sizeof...(I), "expected ", sizeof...(I), " values, but got ", count);
  return Tuple{from_object<std::tuple_element_t<I, Tuple>>(Object::borrow(items[I]))...};
}

template <typename T>
T from_object(const Object& object) {
  using namespace c10;
  if constexpr (std::is_base_of_v<Object, T>) {
    return T(object);
  } else if constexpr (std::is_same_v<T, at::Tensor>) {
    return at::Tensor(ask<Object>("as_tensor", object));
  } else if constexpr (std::is_same_v<T, ScalarType>) {
    if (object.read().kind == Kind::integer) return static_cast<T>(object.read().integer);
    const std::string name = ask<std::string>("text_of", object);
    int row = 0;
    while (kScalarTypeRows[row].size != 0 && name != kScalarTypeRows[row].python_name) ++row;
    return static_cast<T>(row);
  } else if constexpr (std::is_same_v<T, Device>) {
    return ask<std::string>("text_of", object);
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return static_cast<T>(read_as(object, "an integer", Kind::boolean, Kind::integer).integer);
  } else if constexpr (kIsReal<T>) {
    return read_as(object, "a number", Kind::boolean, Kind::real).real;
  } else if constexpr (std::is_same_v<T, Scalar>) {
    const Contents number = read_as(object, "a number", Kind::boolean, Kind::real);
    return number.kind == Kind::real      ? T(number.real)
           : number.kind == Kind::integer ? T(number.integer)
                                          : T(number.integer != 0);
  } else if constexpr (kIsText<T>) {
    return read_as(object, "a string", Kind::text, Kind::text).text;
  } else if constexpr (kIs<T, optional>) {
    return object.is_none() ? T() : T(from_object<typename T::value_type>(object));
  } else if constexpr (kIs<T, ArrayRef>) {
    using Items = std::vector<typename T::value_type>;
    const auto items = std::make_shared<Items>(from_object<Items>(object));
    lent_lists().push_back(items);
    return *items;
  } else if constexpr (kIsTuple<T> || kIs<T, std::vector>) {
    const Contents list = read_as(object, "a list or a tuple", Kind::list, Kind::list);
    if constexpr (kIsTuple<T>) {
      return tuple_from<T>(list.items, list.size, std::make_index_sequence<std::tuple_size_v<T>>());
    } else {
      T items;
      for (size_t i = 0; i < list.size; ++i)
        items.push_back(from_object<typename T::value_type>(Object::borrow(list.items[i])));
      return items;
    }
  } else {
    static_assert(sizeof(T) == 0, "tileprobe does not support passing this type between PyTorch and C++");
  }
}

/// The result and the parameters of a function, a pointer to one, or a lambda.
template <typename F>
struct Signature : Signature<decltype(&F::operator())> {};
template <typename R, typename... P, bool kNoexcept>
struct Signature<R (*)(P...) noexcept(kNoexcept)> {
  using Result = R;
  using Values = std::tuple<std::decay_t<P>...>;

  template <typename F, size_t... I>
  static R call(F& function, Values& values, std::index_sequence<I...>) {
    return function(static_cast<P&&>(std::get<I>(values))...);
  }
};
template <typename C, typename R, typename... P, bool kNoexcept>
struct Signature<R (C::*)(P...) noexcept(kNoexcept)> : Signature<R (*)(P...)> {};
template <typename C, typename R, typename... P, bool kNoexcept>
struct Signature<R (C::*)(P...) const noexcept(kNoexcept)> : Signature<R (*)(P...)> {};

template <typename F>
Handle call_from_python(void* function, const Handle* arguments, size_t count) {
  using Values = typename Signature<F>::Values;
  constexpr auto kIndices = std::make_index_sequence<std::tuple_size_v<Values>>();
  struct Scope {
    size_t earlier = lent_lists().size();
    ~Scope() { lent_lists().resize(earlier); }
  } scope;
  Values values = tuple_from<Values>(arguments, count, kIndices);
  if constexpr (std::is_void_v<typename Signature<F>::Result>) {
    return Signature<F>::call(*static_cast<F*>(function), values, kIndices), nullptr;
  } else {
    return to_object(Signature<F>::call(*static_cast<F*>(function), values, kIndices)).release();
  }
}

/// The copy of the function lives as long as the process, like the code that it points into.
template <typename F>
Object function_object(F function) {
  return Object({.kind = Kind::function, .callback = call_from_python<F>, .closure = new F(std::move(function))});
}

}  // namespace tileprobe::python

namespace at {

inline const Tensor::State& Tensor::facts() const {
  TORCH_CHECK(defined(), "the tensor is undefined");
  State& s = *state_;
  if (!s.is_known) {
    using Numbers = std::vector<int64_t>;
    using Facts = std::tuple<ScalarType, Device, Numbers, Numbers, int64_t, size_t, bool>;
    std::tie(s.type, s.device, s.sizes, s.strides, s.offset, s.storage_bytes, s.is_contiguous) =
        tileprobe::python::ask<Facts>("describe", *this);
    s.is_known = true;
  }
  return s;
}

inline std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  return out << tileprobe::python::ask<std::string>("text_of", tensor);
}

}  // namespace at
