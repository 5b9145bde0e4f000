#include "tensor.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "base/error.h"

namespace nb = nanobind;

namespace tileprobe {
namespace {

// An object of a module that was never imported cannot exist, so nothing needs importing to answer this.
bool is_instance(nb::handle object, const char* module_name, const char* class_name) {
  const nb::handle module = PyDict_GetItemString(PyImport_GetModuleDict(), module_name);
  if (!module.is_valid()) return false;
  const nb::object type = nb::getattr(module, class_name, nb::none());
  return type.is_type() && nb::isinstance(object, type);
}

bool is_torch(nb::handle object) { return is_instance(object, "torch", "Tensor"); }
bool is_numpy(nb::handle object) { return is_instance(object, "numpy", "ndarray"); }
bool is_true(nb::handle object) { return PyObject_IsTrue(object.ptr()) == 1; }
std::string text_of(nb::handle object) { return nb::str(object).c_str(); }

const std::byte* address_in(nb::handle integer) {
  return reinterpret_cast<const std::byte*>(nb::cast<std::uintptr_t>(integer));
}

std::shared_ptr<const void> keep_alive(nb::object object) {
  return {object.release().ptr(), [](PyObject* held) {
            if (!nb::is_alive()) return;  // A static may outlive the interpreter.
            const nb::gil_scoped_acquire gil;
            Py_DECREF(held);
          }};
}

PythonArray as_copy(PythonArray array) {
  array.copied = true;
  array.writable = false;
  return array;
}

/// The beginning of NumPy's `PyArrayInterface`, which is the quickest way to an array's address.
struct ArrayStruct {
  int two;
  int rank;
  char kind;
  int item_size;
  int flags;
  const std::intptr_t* shape;
  const std::intptr_t* strides;
  const std::byte* data;
};

PythonArray from_numpy(nb::handle array, std::string_view what) {
  const nb::object type = array.attr("dtype");
  Tensor tensor{.dtype = to_dtype(type, what), .shape = nb::cast<Shape>(array.attr("shape"))};
  // ml_dtypes spends a byte on each int4, where we pack two.
  if (tensor.dtype == DType::i4) return as_copy(from_numpy(array.attr("astype")("int8"), what));

  const auto size = nb::cast<std::int64_t>(type.attr("itemsize"));
  bool viewable = is_true(type.attr("isnative")) && is_true(array.attr("flags").attr("aligned"));
  for (const std::int64_t stride : nb::cast<Shape>(array.attr("strides"))) {
    viewable = viewable && stride % size == 0;
    tensor.strides.push_back(stride / size);
  }
  if (!viewable) return as_copy(from_numpy(array.attr("astype")(type.attr("newbyteorder")("="), "C"), what));

  const nb::object description = array.attr("__array_struct__");
  tensor.data = static_cast<const ArrayStruct*>(PyCapsule_GetPointer(description.ptr(), nullptr))->data;
  tensor.owner = keep_alive(nb::borrow(array));
  return {.tensor = std::move(tensor), .writable = is_true(array.attr("flags").attr("writeable"))};
}

PythonArray from_torch(nb::handle value, std::string_view what) {
  const DType dtype = to_dtype(value.attr("dtype"), what);
  if (dtype == DType::i4) refuse("{} is a torch.int4 tensor, whose layout PyTorch leaves open", what);
  if (text_of(value.attr("layout")) != "torch.strided") return as_copy(from_torch(value.attr("to_dense")(), what));
  if (is_true(value.attr("is_neg")())) return as_copy(from_torch(value.attr("resolve_neg")(), what));

  // The storage is asked, since a tensor on the simulated NPU names another device than the one that holds it.
  const nb::object storage = value.attr("untyped_storage")();
  const std::string device = text_of(storage.attr("device").attr("type"));
  if (device == "meta") refuse("{} is a meta tensor, which holds no data", what);
  if (device != "cpu") return as_copy(from_torch(value.attr("cpu")(), what));

  Tensor tensor{.dtype = dtype,
                .shape = nb::cast<Shape>(value.attr("shape")),
                .strides = nb::cast<Shape>(value.attr("stride")()),
                .data = address_in(value.attr("data_ptr")()),
                .owner = keep_alive(nb::make_tuple(value, storage))};
  if (tensor.data == nullptr && tensor.count() > 0) refuse("{} is a tensor without storage", what);
  return {.tensor = std::move(tensor), .writable = true};
}

}  // namespace

DType to_dtype(nb::handle type, std::string_view what) {
  static const nb::handle known = nb::dict().release();  // NumPy works a type's name out in Python.
  if (const nb::handle code = PyDict_GetItem(known.ptr(), type.ptr())) return static_cast<DType>(nb::cast<int>(code));
  const std::string spelling = text_of(nb::getattr(type, "name", type));
  const auto dtype = parse_dtype(spelling.substr(spelling.rfind('.') + 1));
  if (!dtype) refuse("{} has elements of type {}, which tileprobe does not support", what, spelling);
  known[type] = static_cast<int>(*dtype);
  return *dtype;
}

bool is_array(nb::handle object) { return is_numpy(object) || is_torch(object); }

PythonArray to_array(nb::handle object, std::string_view what) {
  try {
    if (is_numpy(object)) return from_numpy(object, what);
    if (is_torch(object)) return from_torch(object, what);
    return as_copy(from_numpy(nb::module_::import_("numpy").attr("asarray")(object), what));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    const std::string reason = text_of(error.value());
    refuse("{} cannot be read as an array: {}", what, reason.substr(0, reason.find('\n')));
  }
}

}  // namespace tileprobe
