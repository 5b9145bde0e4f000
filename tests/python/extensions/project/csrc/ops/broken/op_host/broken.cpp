#include "ops.h"

at::Tensor toy::broken(const at::Tensor& x) { return at::no_such_function(x); }  // unknown
