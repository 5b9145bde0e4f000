#include "bundle/reduce/part.h"

#include <cstring>

#include "base/error.h"

namespace tileprobe::bundle {
namespace {
namespace parting {

using ir::Expr;

bool counts_upwards(const ir::Node& node) { return node.is("loop") && node.attributes.expr("step").constant() > 0; }

/// By each loop's index, which is the same in a copy of the graph.
struct IterationCounter : ir::Observer {
  std::map<ir::Value, std::int64_t> current;
  std::map<ir::Value, std::int64_t> most;

  void iterating(const ir::Node& loop, std::int64_t /*index*/) override {
    const ir::Value index = loop.results.front();
    most[index] = std::max(most[index], ++current[index]);
  }
  void left(const ir::Node& loop) override { current[loop.results.front()] = 0; }
};

std::shared_ptr<const ir::Graph> with_loops_limited(ir::Graph graph, const Values& counts) {
  std::size_t next = 0;
  ir::walk(graph.body, [&](ir::Node& node) {
    if (!counts_upwards(node)) return;
    const Expr span = Expr::make(Expr::Kind::mul, node.attributes.expr("step"), counts.at(next++));
    const Expr limit = Expr::make(Expr::Kind::add, node.attributes.expr("start"), span);
    node.attributes.set("stop", Expr::make(Expr::Kind::min, node.attributes.expr("stop"), limit));
  });
  return std::make_shared<const ir::Graph>(std::move(graph));
}

std::int64_t byte_of(const Golden& golden, const Tensor& view, std::int64_t element) {
  return golden.offset + view.offset_of(element) * bits(view.dtype) / 8;
}

/// The smallest box around the golden's elements that are written.
std::optional<Golden> narrowed(Golden golden, const Ranges& written) {
  const Tensor view{golden.actual_dtype(), golden.shape, golden.strides};
  Shape first = golden.shape;
  Shape end(first.size());
  bool is_any_written = false;
  for (std::int64_t element = 0; element < view.count(); ++element) {
    if (!contains(written, byte_of(golden, view, element))) continue;
    is_any_written = true;
    const Shape place = coordinates_of(golden.shape, element);
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
      first[axis] = std::min(first[axis], place[axis]);
      end[axis] = std::max(end[axis], place[axis] + 1);
    }
  }
  if (!is_any_written) return std::nullopt;
  Tensor& expected = golden.expected;
  for (std::size_t axis = 0; axis < first.size(); ++axis) {
    golden.offset += first[axis] * golden.strides[axis] * bits(view.dtype) / 8;
    expected.data += first[axis] * expected.strides[axis] * bits(expected.dtype) / 8;
    golden.shape[axis] = expected.shape[axis] = end[axis] - first[axis];
  }
  return golden;
}

bool comes_out_alike(const Golden& golden, const Replay& one, const Replay& other) {
  const Tensor left = golden.actual_in(one.data(golden.memory)).clone();
  const Tensor right = golden.actual_in(other.data(golden.memory)).clone();
  return std::memcmp(left.data, right.data, bytes_of(left.dtype, left.count())) == 0;
}

}  // namespace parting
}  // namespace

std::vector<std::pair<std::string, std::int64_t>> counts_of(const Bundle& bundle, const Workshop& workshop) {
  if (!bundle.graph) return {{"blocks", bundle.blocks}};
  parting::IterationCounter counter;
  const Replay replay(bundle, workshop, {&counter});
  std::vector<std::pair<std::string, std::int64_t>> counts;
  ir::walk(bundle.graph->body, [&](const ir::Node& node) {
    if (!parting::counts_upwards(node)) return;
    const std::vector<Location>& lines = bundle.graph->sites.lines(node.site);
    counts.emplace_back(lines.empty() ? "a loop" : fmt::format("the loop at {}:{}", lines[0].file, lines[0].line),
                        counter.most[node.results.front()]);
  });
  return counts;
}

Bundle part_of(const Bundle& whole, const Values& counts, const Workshop& workshop) {
  Bundle part = whole;
  if (whole.graph) {
    part.graph = parting::with_loops_limited(*whole.graph, counts);
  } else {
    part.blocks = static_cast<std::uint32_t>(counts.at(0));
  }
  const Replay before(whole, workshop);
  const Replay after(part, workshop);
  part.goldens.clear();
  for (const Golden& golden : whole.goldens) {
    const Ranges written = after.written(golden.memory);
    const auto kept = written == before.written(golden.memory) ? golden : parting::narrowed(golden, written);
    if (kept && parting::comes_out_alike(*kept, before, after)) part.goldens.push_back(*kept);
  }
  return after.hashed(std::move(part));
}

}  // namespace tileprobe::bundle
