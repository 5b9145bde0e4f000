#pragma once

// The numbers and names by which PyPTO's files know the element types.

#include <string_view>

#include "numeric/dtype.h"

namespace tileprobe::formats {

int pypto_code(DType dtype);
std::string_view pypto_name(DType dtype);
std::string_view pypto_c_type(DType dtype);

/// The name of any type that PyPTO numbers, also of one that we lack; empty for a number that it does not use.
std::string_view pypto_name_of_code(int code);

/// From a number, a name with or without "DT_", or a C type.
std::optional<DType> find_pypto_dtype(std::string_view text);

/// The same, but it refuses a type that we lack.
DType parse_pypto_dtype(std::string_view text);

}  // namespace tileprobe::formats
