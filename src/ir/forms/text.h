#pragma once

// The form of a graph that people read and write. docs/ir.md has its grammar.
//
//     tileprobe_ir 1
//     graph double(%x: fp32[8, 64], %out: fp32[8, 64]) {
//       %i = loop start=0, stop=2, step=1 : scalar {
//         %3 = view %x, shape=[4, 64], offsets=[%i * 4, 0] : fp32[4, 64]
//         %4 = add %3, %3 : fp32[4, 64] @1
//         assemble %out, %4, offsets=[%i * 4, 0]
//       }
//     }
//     @1 = add "kernel.py":12, "test.py":30

#include <string>
#include <string_view>

#include "ir/graph.h"

namespace tileprobe::ir {

/// Of a graph that is well formed. Values are numbered in the order of the text.
std::string to_text(const Graph& graph);

/// Refuses, with the line and the cause, all but a graph that is well formed.
Graph from_text(std::string_view text);

}  // namespace tileprobe::ir
