#pragma once

#include <nanobind/nanobind.h>

#include <string>

namespace tileprobe {

/// The bytes of a `str`, `bytes` or `os.PathLike`. A file's name need not be UTF-8.
inline std::string to_path(nanobind::handle path) {
  PyObject* encoded = nullptr;
  if (PyUnicode_FSConverter(path.ptr(), &encoded) == 0) throw nanobind::python_error();
  return nanobind::steal<nanobind::bytes>(encoded).c_str();
}

}  // namespace tileprobe
