#pragma once

// The numbers and names by which PyPTO's files know the element types.

#include <string_view>

#include "numeric/dtype.h"

namespace tileprobe::formats {

int pypto_code(DType dtype);
std::string_view pypto_name(DType dtype);
std::string_view pypto_c_type(DType dtype);

/// From a number, or from a name with or without "DT_". Refuses a type that we lack.
DType parse_pypto_dtype(std::string_view text);

}  // namespace tileprobe::formats
