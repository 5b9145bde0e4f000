#include "bisect/tiles/runner.h"

#include "bisect/tiles/products.h"
#include "bisect/tiles/tile_memory.h"
#include "ir/run/walker.h"

namespace tileprobe::bisect {

Runner tile_runner(std::span<const Tensor> inputs, Watch watch) {
  return [known = std::make_shared<KnownProducts>(inputs), watch = std::move(watch)](
             const ir::Graph& graph, std::span<const ir::Argument> arguments, const ir::RunOptions& given) {
    const ir::Usage usage(graph);
    ir::RunOptions options = given;
    ir::State state(graph, usage, options);
    LazyProducts products(*known, state);
    TileMemory memory([&](const Tensor& data) { return products.numbers_of(data); });
    const std::unique_ptr<ir::Observer> check = watch(graph);
    options.observers.insert(options.observers.begin(), &memory);
    if (check) options.observers.push_back(check.get());
    state.bind(arguments);
    const bool may_put_off = !given.tracks && given.observers.empty();
    ir::Walker(state, [&](const ir::Node& node) { return may_put_off && products.takes_over(node); }).run(graph.body);
    return state.finish();
  };
}

}  // namespace tileprobe::bisect
