// The containers and the errors of c10.
#pragma once

// Extensions count on PyTorch's headers to bring these in.
#include <algorithm>
#include <array>
#include <cassert>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "tileprobe/half.h"
#include "tileprobe/torch/abi.h"

namespace c10 {

using std::make_optional;
using std::nullopt;
using std::nullopt_t;
using std::optional;
using std::string_view;
using Half = ::half;
using BFloat16 = ::bfloat16_t;
using SymInt = int64_t;

template <typename T, unsigned InlineCount = 0>
struct SmallVector : std::vector<T> {
  using std::vector<T>::vector;
  SmallVector() = default;
  template <typename Container, typename = typename Container::iterator>
  SmallVector(const Container& items) : std::vector<T>(items.begin(), items.end()) {}
};
using DimVector = SmallVector<int64_t>;

template <typename T>
using List = std::vector<T>;

template <typename T>
class ArrayRef {
 public:
  using value_type = T;
  using iterator = const T*;
  using const_iterator = const T*;

  constexpr ArrayRef() = default;
  constexpr ArrayRef(const T& one) : data_(&one), size_(1) {}
  constexpr ArrayRef(const T* data, size_t size) : data_(data), size_(size) {}
  constexpr ArrayRef(const T* first, const T* end) : data_(first), size_(end - first) {}
  constexpr ArrayRef(const std::initializer_list<T>& items) : data_(items.begin()), size_(items.size()) {}
  ArrayRef(const std::vector<T>& items) : data_(items.data()), size_(items.size()) {}
  template <size_t N>
  constexpr ArrayRef(const std::array<T, N>& items) : data_(items.data()), size_(N) {}
  template <size_t N>
  constexpr ArrayRef(const T (&items)[N]) : data_(items), size_(N) {}

  const T* data() const { return data_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  iterator begin() const { return data_; }
  iterator end() const { return data_ + size_; }
  iterator cbegin() const { return begin(); }
  iterator cend() const { return end(); }
  auto rbegin() const { return std::make_reverse_iterator(end()); }
  auto rend() const { return std::make_reverse_iterator(begin()); }
  const T& front() const { return at(0); }
  const T& back() const { return at(size_ - 1); }
  const T& operator[](size_t index) const { return data_[index]; }
  const T& at(size_t index) const { return index < size_ ? data_[index] : throw std::out_of_range("ArrayRef::at"); }
  ArrayRef slice(size_t first, size_t count) const { return {data_ + first, count}; }
  ArrayRef slice(size_t first) const { return slice(first, size_ - first); }
  std::vector<T> vec() const { return {begin(), end()}; }
  bool equals(ArrayRef other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

  friend bool operator==(ArrayRef one, ArrayRef other) { return one.equals(other); }
  friend bool operator!=(ArrayRef one, ArrayRef other) { return !one.equals(other); }
  friend std::ostream& operator<<(std::ostream& out, ArrayRef items) {
    out << '[';
    for (const T& item : items) out << (&item == items.data() ? "" : ", ") << item;
    return out << ']';
  }

 private:
  const T* data_ = nullptr;
  size_t size_ = 0;
};
using IntArrayRef = ArrayRef<int64_t>;
using SymIntArrayRef = IntArrayRef;
using OptionalIntArrayRef = optional<IntArrayRef>;

template <typename T>
std::ostream& operator<<(std::ostream& out, const std::vector<T>& items) {
  return out << ArrayRef<T>(items);
}

template <typename T>
struct IntegerRange {
  struct Iterator {
    T value;
    T operator*() const { return value; }
    void operator++() { ++value; }
    bool operator!=(Iterator end) const { return value < end.value; }
  };
  Iterator first, last;
  Iterator begin() const { return first; }
  Iterator end() const { return last; }
};
template <typename First, typename T>
IntegerRange<T> irange(First first, T end) {
  return {{static_cast<T>(first)}, {end}};
}
template <typename T>
IntegerRange<T> irange(T end) {
  return irange(0, end);
}

template <typename Container>
int64_t multiply_integers(const Container& factors) {
  return std::accumulate(factors.begin(), factors.end(), int64_t{1}, std::multiplies<>());
}

template <typename... Parts>
std::string str(const Parts&... parts) {
  std::ostringstream text;
  (void)(text << ... << parts);
  return text.str();
}

struct Error : std::runtime_error {
  explicit Error(const std::string& message) : runtime_error(message) {
    tileprobe::python::Handle nothing = nullptr;
    tileprobe_python_ask("note_error", nullptr, 0, &nothing);
    tileprobe_python_count(nothing, false);
  }
  std::string msg() const { return what(); }
  const char* what_without_backtrace() const { return what(); }
};

}  // namespace c10

namespace tileprobe::python {

[[noreturn]] inline void fail_check(const char* condition, const std::string& message) {
  throw c10::Error(message.empty() ? std::string("Expected ") + condition + " to be true, but got false." : message);
}

}  // namespace tileprobe::python

#define TORCH_CHECK(condition, ...)                                       \
  if (!(condition)) {                                                     \
    ::tileprobe::python::fail_check(#condition, ::c10::str(__VA_ARGS__)); \
  }
#define TORCH_CHECK_VALUE TORCH_CHECK
#define TORCH_CHECK_TYPE TORCH_CHECK
#define TORCH_CHECK_INDEX TORCH_CHECK
#define TORCH_CHECK_NOT_IMPLEMENTED TORCH_CHECK
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
#define AT_ASSERT TORCH_CHECK
#define AT_ASSERTM TORCH_CHECK
#define TORCH_CHECK_EQ(a, b) TORCH_CHECK((a) == (b))
#define TORCH_CHECK_NE(a, b) TORCH_CHECK((a) != (b))
#define TORCH_CHECK_LE(a, b) TORCH_CHECK((a) <= (b))
#define TORCH_CHECK_LT(a, b) TORCH_CHECK((a) < (b))
#define TORCH_CHECK_GE(a, b) TORCH_CHECK((a) >= (b))
#define TORCH_CHECK_GT(a, b) TORCH_CHECK((a) > (b))
#define AT_ERROR(...) throw ::c10::Error(::c10::str(__VA_ARGS__))
#define TORCH_WARN(...) (void)(::std::cerr << "Warning: " << ::c10::str(__VA_ARGS__) << '\n')
#define TORCH_WARN_ONCE(...) [&] { [[maybe_unused]] static const bool warned = (TORCH_WARN(__VA_ARGS__), true); }()
#define RECORD_FUNCTION(...) (void)0
#define C10_LIKELY(condition) (condition)
#define C10_UNLIKELY(condition) (condition)
#define C10_UNUSED [[maybe_unused]]
#define C10_EXPORT
#define C10_API
#define TORCH_API
#define C10_STRINGIZE_IMPL(x) #x
#define C10_STRINGIZE(x) C10_STRINGIZE_IMPL(x)
#define C10_CONCATENATE_IMPL(a, b) a##b
#define C10_CONCATENATE(a, b) C10_CONCATENATE_IMPL(a, b)
