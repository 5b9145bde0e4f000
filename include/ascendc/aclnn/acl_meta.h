// The arguments of a single-operator call. The functions are linked in with the operator.
#pragma once

#include "acl/acl_base.h"

struct aclOpExecutor;
struct aclTensor;
struct aclTensorList;
struct aclScalar;
struct aclScalarList;
struct aclIntArray;
struct aclFloatArray;
struct aclBoolArray;

using aclnnStatus = int32_t;
inline constexpr aclnnStatus OK = 0;
#define ACLNN_SUCCESS 0
#define ACLNN_ERR_PARAM_NULLPTR 161001
#define ACLNN_ERR_PARAM_INVALID 161002
#define ACLNN_ERR_RUNTIME_ERROR 361001
#define ACLNN_ERR_INNER_INFERSHAPE_ERROR 561001
#define ACLNN_ERR_INNER_TILING_ERROR 561002

inline aclnnStatus aclnnInit(const char* /*configuration_file*/) { return ACLNN_SUCCESS; }
inline aclnnStatus aclnnFinalize() { return ACLNN_SUCCESS; }

aclTensor* aclCreateTensor(const int64_t* shape, uint64_t rank, aclDataType type, const int64_t* strides,
                           int64_t offset, aclFormat format, const int64_t* storage_shape, uint64_t storage_rank,
                           void* data);
aclScalar* aclCreateScalar(const void* value, aclDataType type);
aclIntArray* aclCreateIntArray(const int64_t* values, uint64_t count);
aclFloatArray* aclCreateFloatArray(const float* values, uint64_t count);
aclBoolArray* aclCreateBoolArray(const bool* values, uint64_t count);
aclTensorList* aclCreateTensorList(const aclTensor* const* tensors, uint64_t count);
aclScalarList* aclCreateScalarList(const aclScalar* const* scalars, uint64_t count);

aclnnStatus aclDestroyTensor(const aclTensor* tensor);
aclnnStatus aclDestroyScalar(const aclScalar* scalar);
aclnnStatus aclDestroyIntArray(const aclIntArray* array);
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array);
aclnnStatus aclDestroyBoolArray(const aclBoolArray* array);
aclnnStatus aclDestroyTensorList(const aclTensorList* list);
aclnnStatus aclDestroyScalarList(const aclScalarList* list);

aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** shape, uint64_t* rank);
aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* type);
aclnnStatus aclGetTensorListSize(const aclTensorList* list, uint64_t* count);

/// Without this, a run uses its executor up.
aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor);
aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor);
