#pragma once

// A graph as PyTorch source that needs nothing of ours to run.

#include <span>
#include <string>

#include "ir/graph.h"

namespace tileprobe::torch_source {

/// One function for each graph, under its name, and one for each task. A tensor's variable holds its valid box.
///
///     %t = view %x, shape=[4, 8], offsets=[%i, 0]            t = x[i : i + 4, :].clone()
///     %e = exp %t                                     =>     e = torch.exp(t)
///     assemble %out, %e, offsets=[%i, 0]                     out[i : i + 4, :] = e
///
/// A parameter without axes is a Python number, and a `save` with the hint `returned` adds to what is returned. With
/// `checks_shapes` the source asserts the type of each tensor. Refuses, with its line, a node that it cannot word.
std::string write(std::span<const ir::Graph> graphs, bool checks_shapes);

}  // namespace tileprobe::torch_source
