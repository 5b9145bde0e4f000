#pragma once

#include <string>
#include <string_view>

#include "toolchain/edits.h"
#include "toolchain/lexer.h"

namespace tileprobe {

/// Drops `[aicore]` and `[host, aicore]`, for sources that define `__aicore__` as the vendor's compiler does.
std::string without_core_marks(std::string preprocessed);

/// Turns preprocessed Ascend C into C++ that calls the glue of tileprobe/launch.h. No line moves. Throws CompileError.
std::string rewrite(std::string_view preprocessed, std::string_view own_headers = {});

/// Whether a rewritten text has a kernel, and one that may run on cube cores.
bool has_kernels(std::string_view rewritten);
bool may_use_cubes(std::string_view rewritten);

/// Makes each `__global__` function launch itself when the host calls it, and makes it known by name.
///
///     __global__ void scale(float* x, int) {   =>   void scale(float* x, int p1) { if (on the host) launch(x, p1);
///     }                                             } static const Registration r("scale", "x,", &scale);
///
/// Only the function itself knows its parameters' types once templates are deduced and arguments converted. It also
/// answers when it is asked for its cores.
void rewrite_kernels(const Tokens& tokens, std::string_view own_headers, Edits& edits);

/// Makes each launch a plain call, after one that says how to launch.
///
///     scale<T><<<8, 0, stream>>>(x, n)   =>   (configure_launch(8, 0, stream), scale<T>(x, n), finish_launch())
void rewrite_launches(const Tokens& tokens, Edits& edits);

/// Where the name that ends at `last` begins: `a::b<int>::c<4>`, `table[i].run` or `(*pointer)`. Else Tokens::kNone.
std::size_t start_of_name(const Tokens& tokens, std::size_t last);

}  // namespace tileprobe
