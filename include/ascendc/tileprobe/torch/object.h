// A Python object in the hands of host code.
#pragma once

#include "tileprobe/torch/utilities.h"

namespace tileprobe::python {

class Object;

/// The conversions are in conversions.h, after the types that they know.
template <typename T>
Object to_object(const T& value);
template <typename T>
T from_object(const Object& object);

class Object {
 public:
  /// No object at all, which Python sees as None.
  Object() = default;
  explicit Object(const Contents& contents) : handle_(tileprobe_python_make(&contents)) {}
  Object(const Object& other) : handle_(other.handle_) { tileprobe_python_count(handle_, true); }
  Object(Object&& other) noexcept : handle_(other.release()) {}
  ~Object() { tileprobe_python_count(handle_, false); }
  Object& operator=(Object other) { return std::swap(handle_, other.handle_), *this; }

  static Object borrow(Handle handle) {
    Object object;
    tileprobe_python_count(object.handle_ = handle, true);
    return object;
  }

  static Object list(const Object* items, size_t size) {
    return Object({.kind = Kind::list, .items = handles(items), .size = size});
  }

  /// Throws c10::Error if the service raises.
  static Object ask(const char* service, std::initializer_list<Object> arguments) {
    Object result;
    if (tileprobe_python_ask(service, handles(arguments.begin()), arguments.size(), &result.handle_)) return result;
    throw c10::Error(result.read().text);
  }

  Contents read() const {
    Contents contents;
    tileprobe_python_read(handle_, &contents);
    return contents;
  }

  Handle release() { return std::exchange(handle_, nullptr); }
  bool is(const Object& other) const { return handle_ == other.handle_; }
  bool is_none() const { return read().kind == Kind::none; }

  template <typename T>
  T cast() const {
    return from_object<T>(*this);
  }

 private:
  static const Handle* handles(const Object* objects) { return reinterpret_cast<const Handle*>(objects); }

  Handle handle_ = nullptr;
};

template <typename Result = void, typename... A>
Result ask(const char* service, const A&... arguments) {
  const Object result = Object::ask(service, {to_object(arguments)...});
  if constexpr (!std::is_void_v<Result>) return from_object<Result>(result);
}

struct Absent {};

/// A parameter that takes whatever PyTorch's own might, braces included. Python finds the overload.
struct Argument {
  Argument(Absent) : is_given(false) {}
  Argument() : value(Object::list(nullptr, 0)) {}
  Argument(std::initializer_list<Argument> items) : value(given(items)) {
    if (items.size() == 1 && items.begin()->value.read().kind == Kind::list) value = items.begin()->value;
  }
  template <typename T>
  Argument(const T& item) : value(to_object(item)) {}

  static Object given(std::initializer_list<Argument> arguments) {
    Object items[64];
    size_t count = 0;
    TORCH_CHECK(arguments.size() <= std::size(items), "a list in braces may have up to 64 items");
    for (const Argument& argument : arguments) {
      if (argument.is_given) items[count++] = argument.value;
    }
    return Object::list(items, count);
  }

  Object value;
  bool is_given = true;
};

}  // namespace tileprobe::python
