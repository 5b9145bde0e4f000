// What the generated pair of aclnn functions calls.
#pragma once

#include "aclnn/acl_meta.h"

namespace tileprobe::op {

aclOpExecutor* begin_call(const char* op);

// In the order of the operator's definition. The first error is kept for `prepare`.
void add_input(aclOpExecutor* call, const aclTensor* tensor);
void add_input(aclOpExecutor* call, const aclTensorList* list);
void add_input(aclOpExecutor* call, const aclScalar* scalar);
void add_input(aclOpExecutor* call, const aclScalarList* list);
void add_input(aclOpExecutor* call, const aclIntArray* array);
void add_input(aclOpExecutor* call, const aclFloatArray* array);
void add_input(aclOpExecutor* call, const aclBoolArray* array);
void add_attribute(aclOpExecutor* call, bool value);
void add_attribute(aclOpExecutor* call, int64_t value);
void add_attribute(aclOpExecutor* call, double value);
void add_attribute(aclOpExecutor* call, const char* text);
void add_attribute(aclOpExecutor* call, const aclIntArray* array);
void add_attribute(aclOpExecutor* call, const aclFloatArray* array);
void add_attribute(aclOpExecutor* call, const aclBoolArray* array);
void add_output(aclOpExecutor* call, const aclTensor* tensor);
void add_output(aclOpExecutor* call, const aclTensorList* list);

/// Runs the tiling function.
aclnnStatus prepare(aclOpExecutor* call, uint64_t* workspace_bytes, aclOpExecutor** executor);

aclnnStatus execute(aclOpExecutor* call, void* workspace, uint64_t workspace_bytes);

}  // namespace tileprobe::op
