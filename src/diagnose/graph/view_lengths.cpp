#include "diagnose/graph/view_lengths.h"

#include <set>

#include "diagnose/graph/outline.h"

namespace tileprobe {
namespace {

using ir::Expr;
using Position = LengthGuess::Recipe::Position;

// The latest in scope are taken.
constexpr std::size_t kMaxLengthsTried = 24;

Expr minus(const Expr& left, const Expr& right) { return Expr::make(Expr::Kind::sub, left, right); }

void state_valid_shape(ir::Node& view, ir::Graph& graph, ir::Block& before) {
  const Shape shape = graph.type(view.results[0]).shape;
  ir::Exprs valid;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const ir::Value size = append_node(graph, before, "valid_size", {view.operands[0]},
                                       {{"axis", Expr(static_cast<std::int64_t>(axis))}}, view.site);
    const Expr rest = minus(Expr::symbol(size), view.attributes.exprs("offsets")[axis]);
    valid.push_back(Expr::make(Expr::Kind::max, Expr::make(Expr::Kind::min, rest, shape[axis]), 0));
  }
  view.attributes.set("valid", std::move(valid));
}

/// Reads, from each integer vector that the kernel is given and never uses, the element that this index picks.
ir::Block reads_of_unused_vectors(const LaunchRecord& record, const std::set<ir::Value>& used, const Expr& index,
                                  Site site, ir::Graph& graph) {
  ir::Block reads;
  for (std::size_t i = 0; i < graph.parameters.size(); ++i) {
    const GmArgument& argument = record.launch.arguments[i];
    const bool holds_lengths = argument.dtype == DType::i32 || argument.dtype == DType::i64;
    if (used.contains(graph.parameters[i]) || !holds_lengths || argument.shape.size() != 1 || argument.bytes == 0)
      continue;
    const Expr inside = Expr::make(Expr::Kind::max, Expr::make(Expr::Kind::min, index, argument.shape[0] - 1), 0);
    append_node(graph, reads, "element", {graph.parameters[i]}, {{"index", ir::Exprs{inside}}}, site);
  }
  return reads;
}

ir::Graph with_all_lengths_stated(const LaunchRecord& record) {
  std::set<ir::Value> used;
  ir::walk(record.launch.graph->body, [&](const ir::Node& node) {
    if (!node.is("size")) used.insert(node.operands.begin(), node.operands.end());
  });
  const auto read_first = [&](ir::Block& block, const Expr& index, Site site, ir::Graph& graph) {
    const ir::Block reads = reads_of_unused_vectors(record, used, index, site, graph);
    block.insert(block.begin(), reads.begin(), reads.end());
  };
  ir::Graph result =
      edited(*record.launch.graph, [&](const ir::Node&, ir::Node& node, ir::Graph& graph, ir::Block& before) {
        if (node.is("view") && !node.attributes.has("valid")) state_valid_shape(node, graph, before);
        if (node.is("loop")) read_first(node.blocks[0], Expr::symbol(node.results[0]), node.site, graph);
        return ir::Block{};
      });
  read_first(result.body, 0, result.site, result);
  return result;
}

/// A number that may be a whole length.
struct Length {
  Expr value;
  Site source = kNoSite;
  std::size_t variant = 0;
  std::string holder;
};

/// The parts of a loop's bound, and what it was before it was divided into tiles.
void add_parts(const Expr& bound, ir::Exprs& parts) {
  if (bound.constant()) return;
  parts.push_back(bound);
  if (bound.is_leaf()) return;
  if (const auto tile = bound.right().constant(); tile && bound.kind() == Expr::Kind::div)
    parts.push_back(minus(bound.left(), *tile - 1).simplified());
  add_parts(bound.left(), parts);
  add_parts(bound.right(), parts);
}

class LengthGuesser {
 public:
  explicit LengthGuesser(const ir::Graph& graph) : graph_(graph), outline_(graph) {}

  void visit(const ir::Block& block, std::vector<GuessedView>& views) {
    const std::size_t outer_lengths = lengths_.size();
    for (const ir::Node& node : block) {
      if (node.is("view")) views.push_back({node.results[0], guesses_for(node)});
      if (node.is("element")) add(Expr::symbol(node.results[0]), node, graph_.values[node.operands[0]].name);
      if (node.is("size") || node.is("scalar")) add(Expr::symbol(node.results[0]), node);
      const std::size_t lengths = lengths_.size();
      if (node.is("loop")) add_bounds(node);
      for (const ir::Block& inner : node.blocks) visit(inner, views);
      lengths_.resize(lengths);
    }
    lengths_.resize(outer_lengths);
  }

 private:
  void add(const Expr& value, const ir::Node& source, std::string holder = {}) {
    if (std::ranges::count(lengths_, value, &Length::value) > 0) return;
    const auto variant = static_cast<std::size_t>(std::ranges::count(lengths_, source.site, &Length::source));
    lengths_.push_back({value, source.site, variant, std::move(holder)});
  }

  void add_bounds(const ir::Node& loop) {
    const Expr& stop = loop.attributes.expr("stop");
    ir::Exprs parts;
    add_parts(stop, parts);
    if (stop.constant() && loop.attributes.expr("step") != Expr(1)) parts.push_back(stop);
    for (const Expr& part : parts) add(part, loop);
  }

  struct Start {
    Position position;
    Site loop;
    Expr value;
  };

  /// Where the view may start within a length.
  [[nodiscard]] std::vector<Start> starts_of(const ir::Node& view, std::size_t axis) const {
    const Expr& offset = view.attributes.exprs("offsets")[axis];
    std::vector<Start> starts{{Position::none, kNoSite, 0}};
    if (offset != Expr(0)) starts.push_back({Position::offset, kNoSite, offset});
    for (const ir::Node* loop = outline_.parent(view); loop != nullptr; loop = outline_.parent(*loop)) {
      if (!loop->is("loop") || !outline_.varies_with(offset, *loop)) continue;
      const ir::Value index = loop->results[0];
      const Expr first = offset.substituted([&](ir::Value each) { return each == index ? 0 : Expr::symbol(each); });
      starts.push_back({Position::advance, loop->site, minus(offset, first).simplified()});
      // A table of pages hides the advance.
      const bool counts_tiles = loop->attributes.expr("step") == Expr(1);
      const std::int64_t tile = counts_tiles ? graph_.type(view.results[0]).shape[axis] : 1;
      starts.push_back({Position::tiles, loop->site, Expr::make(Expr::Kind::mul, Expr::symbol(index), tile)});
    }
    return starts;
  }

  [[nodiscard]] std::vector<LengthGuess> guesses_for(const ir::Node& view) const {
    std::vector<LengthGuess> guesses;
    const Shape& shape = graph_.type(view.results[0]).shape;
    const auto latest = std::span(lengths_).last(std::min(lengths_.size(), kMaxLengthsTried));
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] <= 1) continue;
      for (const Start& start : starts_of(view, axis)) {
        for (const Length& length : latest) {
          const LengthGuess::Recipe recipe{start.position, start.loop, length.source, length.variant,
                                           start.position == Position::none ? axis : 0};
          guesses.push_back({recipe, axis, minus(length.value, start.value), length.holder});
        }
      }
    }
    return guesses;
  }

  const ir::Graph& graph_;
  GraphOutline outline_;
  std::vector<Length> lengths_;  // Those in scope.
};

}  // namespace

GuessedLengths guess_lengths(const LaunchRecord& record) {
  GuessedLengths result{with_all_lengths_stated(record)};
  LengthGuesser(result.graph).visit(result.graph.body, result.views);
  return result;
}

}  // namespace tileprobe
