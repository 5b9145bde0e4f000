#include <nanobind/nanobind.h>

#include "base/error.h"

namespace nb = nanobind;

NB_MODULE(_core, module) {
  const nb::exception<tileprobe::InputError> input_error(module, "InputError", PyExc_ValueError);
}
