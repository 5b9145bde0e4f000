// Linked with an operator's host code. It is the same for every operator, so it is compiled once.
#include "tileprobe/operator/runtime/contexts.h"
#include "tileprobe/operator/runtime/describe.h"
#include "tileprobe/operator/runtime/executor.h"
#include "tileprobe/operator/runtime/python_call.h"
