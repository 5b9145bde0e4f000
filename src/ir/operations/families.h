#pragma once

#include <span>

#include "ir/operation.h"

namespace tileprobe::ir {

using Operations = std::span<const Operation>;

Operations control_operations();
Operations creation_operations();
Operations elementwise_operations();
Operations exchange_operations();
Operations gather_operations();
Operations interleave_operations();
Operations memory_operations();
Operations random_operations();
Operations reduce_operations();
Operations scatter_operations();
Operations product_operations();
Operations shape_operations();
Operations window_operations();
Operations sort_operations();
Operations task_operations();

// clang-format off
inline constexpr Operations (*kFamilies[])() = {
    control_operations,
    creation_operations,
    elementwise_operations,
    exchange_operations,
    gather_operations,
    interleave_operations,
    memory_operations,
    random_operations,
    reduce_operations,
    scatter_operations,
    product_operations,
    shape_operations,
    window_operations,
    sort_operations,
    task_operations,
};
// clang-format on

}  // namespace tileprobe::ir
