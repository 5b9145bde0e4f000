// The part of pybind11 that exports functions.
#pragma once

#include "tileprobe/torch/conversions.h"

namespace pybind11 {

using object = tileprobe::python::Object;
using handle = object;
using value_error = std::invalid_argument;
using index_error = std::out_of_range;

inline object none() { return {}; }

template <typename T>
object cast(const T& value) {
  return tileprobe::python::to_object(value);
}
template <typename T>
T cast(const object& value) {
  return value.cast<T>();
}

struct sequence : object {
  sequence(const object& other) : object(other) {}
  size_t size() const { return read().size; }
  object operator[](size_t index) const { return tileprobe::python::ask<object>("combine", "getitem", *this, index); }
};
using tuple = sequence;

struct list : sequence {
  list(const object& other = object::list(nullptr, 0)) : sequence(other) {}
  template <typename T>
  void append(const T& item) {
    tileprobe::python::ask("combine", "iadd", *this, std::make_tuple(item));
  }
};

template <typename... T>
tuple make_tuple(const T&... items) {
  return tileprobe::python::ask<object>("make_tuple", items...);
}

struct arg {
  explicit arg(const char* name) : name(name) {}
  template <typename T>
  arg operator=(const T& value) const {
    arg with_default(name);
    with_default.fallback.push_back(pybind11::cast(value));
    return with_default;
  }
  arg noconvert(bool = true) const { return *this; }
  arg none(bool = true) const { return *this; }

  const char* name;
  std::vector<object> fallback;  ///< Its default value, if it has one.
};

namespace literals {
inline arg operator""_a(const char* name, size_t) { return arg(name); }
}  // namespace literals

// Host code never runs under Python's lock here.
struct gil_scoped_release {};
struct gil_scoped_acquire {};
template <typename... Guards>
struct call_guard {};
struct kw_only {};

class module_ {
 public:
  module_(const char* name, void (*fill)(module_&)) : name_(name) {
    tileprobe::python::ask("open_module", name_);
    fill(*this);
  }

  struct Attribute {
    const char* module;
    const char* name;
    template <typename T>
    void operator=(const T& value) const {
      tileprobe::python::ask("set_attribute", module, name, value);
    }
  };
  Attribute attr(const char* name) const { return {name_, name}; }
  Attribute doc() const { return attr("__doc__"); }

  template <typename F, typename... Extras>
  module_& def(const char* name, F function, const Extras&... extras) {
    using namespace tileprobe::python;
    Parameters parameters;
    (add(parameters, extras), ...);
    ask("export", name_, name, function_object(function), std::tuple_size_v<typename Signature<F>::Values>, parameters);
    return *this;
  }

 private:
  using Parameters = std::vector<std::pair<const char*, std::vector<object>>>;

  static void add(Parameters& parameters, const arg& one) { parameters.emplace_back(one.name, one.fallback); }
  template <typename Extra>
  static void add(Parameters&, const Extra&) {}

  const char* name_;
};
using module = module_;

}  // namespace pybind11

namespace py = pybind11;

#define PYBIND11_MODULE(name, m, ...)                                                            \
  static void tileprobe_fill_module(::pybind11::module_&);                                       \
  static const ::pybind11::module_ tileprobe_module(C10_STRINGIZE(name), tileprobe_fill_module); \
  void tileprobe_fill_module(::pybind11::module_& m)
