#include "ir/run/interpreter.h"

#include "ir/run/walker.h"

namespace tileprobe::ir {

Trace interpret(const Graph& graph, std::span<const Argument> arguments, const RunOptions& options) {
  const Usage usage(graph);
  State state(graph, usage, options);
  state.bind(arguments);
  Walker(state).run(graph.body);
  return state.finish();
}

}  // namespace tileprobe::ir
