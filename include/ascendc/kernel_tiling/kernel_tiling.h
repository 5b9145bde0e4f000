// Most kernels include this and use nothing of it: the vendor keeps the tiling structs of its high-level API here.
#pragma once

#include <cstdint>
