// The rest of AscendC::Std: type traits and tuples.
#pragma once

#include <stddef.h>

#include <type_traits>

namespace AscendC::Std {

using std::add_const;
using std::add_const_t;
using std::add_cv;
using std::add_cv_t;
using std::add_lvalue_reference;
using std::add_lvalue_reference_t;
using std::add_pointer;
using std::add_pointer_t;
using std::add_rvalue_reference;
using std::add_rvalue_reference_t;
using std::add_volatile;
using std::add_volatile_t;
using std::bool_constant;
using std::decay;
using std::decay_t;
using std::declval;
using std::false_type;
using std::integral_constant;
using std::is_array;
using std::is_array_v;
using std::is_base_of;
using std::is_base_of_v;
using std::is_const;
using std::is_const_v;
using std::is_convertible;
using std::is_convertible_v;
using std::is_pointer;
using std::is_pointer_v;
using std::is_reference;
using std::is_reference_v;
using std::is_signed;
using std::is_signed_v;
using std::is_unsigned;
using std::is_unsigned_v;
using std::is_void;
using std::is_void_v;
using std::remove_const;
using std::remove_const_t;
using std::remove_cv;
using std::remove_cv_t;
using std::remove_pointer;
using std::remove_pointer_t;
using std::remove_reference;
using std::remove_reference_t;
using std::remove_volatile;
using std::remove_volatile_t;
using std::true_type;

template <typename T>
constexpr T&& forward(std::remove_reference_t<T>& value) {
  return static_cast<T&&>(value);
}

template <typename T>
constexpr T&& forward(std::remove_reference_t<T>&& value) {
  return static_cast<T&&>(value);
}

template <typename T>
constexpr std::remove_reference_t<T>&& move(T&& value) {
  return static_cast<std::remove_reference_t<T>&&>(value);
}

template <size_t kValue>
using Int = integral_constant<size_t, kValue>;

template <typename T, typename... Options>
inline constexpr bool is_one_of_v = (std::is_same_v<T, Options> || ...);

template <typename... Members>
struct tuple {};

template <typename First, typename... Rest>
struct tuple<First, Rest...> {
  constexpr tuple() : first(), rest() {}
  constexpr tuple(const First& head, const Rest&... tail) : first(head), rest{tail...} {}

  First first;
  tuple<Rest...> rest;
};

template <typename... Members>
constexpr tuple<Members...> make_tuple(Members... members) {
  return {members...};
}

template <size_t kIndex, typename Tuple>
constexpr auto& get(Tuple&& members) {
  if constexpr (kIndex == 0) {
    return members.first;
  } else {
    return Std::get<kIndex - 1>(members.rest);
  }
}

template <typename Tuple>
struct tuple_size;

template <typename... Members>
struct tuple_size<tuple<Members...>> : integral_constant<size_t, sizeof...(Members)> {};

template <typename Tuple>
inline constexpr size_t tuple_size_v = tuple_size<remove_cv_t<Tuple>>::value;

}  // namespace AscendC::Std

/// The compiler's own: a constant struct from its bytes.
template <typename T>
constexpr T convert_from_bytes(const uint8_t* bytes) {
  struct {
    uint8_t all[sizeof(T)];
  } copy{};
  for (size_t i = 0; i < sizeof(T); ++i) copy.all[i] = bytes[i];
  return __builtin_bit_cast(T, copy);
}
