#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include <vector>

#include "base/error.h"
#include "numeric/cast.h"
#include "numeric/matmul.h"
#include "tensor.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {

void convert_elements(nb::handle source, const std::string& held, nb::handle target, const std::string& wanted) {
  const Tensor from = to_tensor(source).clone();
  const PythonArray into = to_array(target);
  const std::optional<DType> from_type = parse_dtype(held);
  const std::optional<DType> to_type = parse_dtype(wanted);
  if (!from_type || !to_type || bits(*from_type) != bits(from.dtype) || bits(*to_type) != bits(into.tensor.dtype) ||
      !into.writable || !into.tensor.contiguous() || from.count() != into.tensor.count()) {
    refuse("these arrays do not fit a conversion from {} to {}", held, wanted);
  }
  cast(*to_type, const_cast<std::byte*>(into.tensor.data), *from_type, from.data, from.count(),
       {.round = *to_type == DType::hif8 ? Round::nearest_away : Round::nearest_even});
}

/// The matrix that begins at this row-major index.
Matrix matrix_at(const Tensor& tensor, std::int64_t first) {
  const std::size_t rank = tensor.shape.size();
  return {tensor.dtype, tensor.data + (tensor.offset_of(first) * bits(tensor.dtype) / 8), tensor.strides[rank - 2],
          tensor.strides[rank - 1]};
}

bool fit_a_product(const Tensor& a, const Tensor& b, const Tensor& result) {
  const std::size_t rank = result.shape.size();
  if (rank < 2 || a.shape.size() != rank || a.count() == 0 || b.count() == 0) return false;
  Shape left = result.shape;
  Shape right = result.shape;
  left[rank - 1] = right[rank - 2] = a.shape.back();
  return a.shape == left && b.shape == right && accumulator_of(a.dtype, b.dtype, result.dtype);
}

void multiply_arrays(nb::handle left, nb::handle right, nb::handle target) {
  const Tensor a = to_tensor(left);
  const Tensor b = to_tensor(right);
  const PythonArray into = to_array(target);
  const Tensor& result = into.tensor;
  if (!into.writable || !result.contiguous() || !fit_a_product(a, b, result)) {
    refuse("arrays of {}, {} and {} do not fit a product", to_string(a.shape), to_string(b.shape),
           to_string(result.shape));
  }
  const ProductForm form{
      .rows = a.shape[a.shape.size() - 2], .depth = a.shape.back(), .columns = b.shape.back(), .result = result.dtype};
  const std::int64_t area = form.rows * form.columns;
  std::vector<Product> batch;
  for (std::int64_t index = 0; index < result.count() / area; ++index) {
    batch.push_back({.a = matrix_at(a, index * form.rows * form.depth),
                     .b = matrix_at(b, index * form.depth * form.columns),
                     .result = const_cast<std::byte*>(result.data) + bytes_of(result.dtype, index * area)});
  }
  multiply(form, batch);
}

}  // namespace

void init_numeric(nb::module_& module) {
  module.def("convert", convert_elements, "source"_a, "held"_a, "target"_a, "wanted"_a,
             "Converts between arrays whose bytes hold the named types, with the vendor's default rounding.");
  module.def("multiply", multiply_arrays, "a"_a, "b"_a, "target"_a,
             "Multiplies batches of matrices, summing in the order of a kernel's matmul.");
}

}  // namespace tileprobe
