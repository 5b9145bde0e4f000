// How an extension's host code reaches the Python objects of the test's process.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "tileprobe/export.h"

namespace tileprobe::python {

using Handle = struct Opaque*;

/// Gives a new reference. It may throw.
using Callback = Handle (*)(void* closure, const Handle* arguments, size_t count);

enum class Kind : uint8_t { none, boolean, integer, real, text, list, function, other };

/// What a plain object holds. A text or a list that was read is borrowed from its object.
struct Contents {
  Kind kind = Kind::none;
  int64_t integer = 0;
  double real = 0;
  const char* text = nullptr;
  const Handle* items = nullptr;
  size_t size = 0;
  Callback callback = nullptr;
  void* closure = nullptr;
};

}  // namespace tileprobe::python

TILEPROBE_API tileprobe::python::Handle tileprobe_python_make(const tileprobe::python::Contents* contents);
TILEPROBE_API void tileprobe_python_read(tileprobe::python::Handle object, tileprobe::python::Contents* contents);
TILEPROBE_API void tileprobe_python_count(tileprobe::python::Handle object, bool one_more);

/// Calls a method of `tileprobe.runner.extension.services.Services`. If that raises, `result` is the exception's text.
TILEPROBE_API bool tileprobe_python_ask(const char* service, const tileprobe::python::Handle* arguments, size_t count,
                                        tileprobe::python::Handle* result);
