// The same elements in another arrangement.

#include "passes/expand/rules/cut.h"
#include "passes/expand/rules/rules.h"

namespace tileprobe::passes::expand {
namespace arranging {
namespace {

void bitcast(Expansion& expansion) {
  const Window source = expansion.operand();
  bitcast_window(expansion, expansion.result(), source, {source.tile});
}

void permute(Expansion& expansion) {
  const Window source = expansion.operand();
  Mapping mapping;
  for (const std::int64_t axis : expansion.node().attributes.integers("axes")) mapping.push_back({axis});
  Cut{expansion, source.shape, {{source, alike(source.rank())}}, {{expansion.result(), mapping}}}.run(
      hinted(expansion, source.rank(), source.tile));
}

void stretch(Expansion& expansion) {
  const Window source = expansion.operand(), result = expansion.result();
  const Cut cut{
      expansion, result.shape, {{source, broadcasting(source, result.shape)}}, {{result, alike(result.rank())}}};
  cut.run(hinted(expansion, result.rank()),
          [&](const Part& part) { return expansion.emit_own(cut.load_all(part), cut.result_box(part)); });
}

void pad(Expansion& expansion) {
  const Window source = expansion.operand(), result = expansion.result();
  const Cut cut{expansion, result.shape, {{source, alike(source.rank())}}, {{result, alike(result.rank())}}};
  cut.run(hinted(expansion, result.rank()), [&](const Part& part) {
    Attributes box = cut.result_box(part);
    if (!is_empty(exprs_of(cut.operands[0].part(part).extents))) return expansion.emit_own(cut.load_all(part), box);
    box.set("dtype", std::string(name(result.dtype)));
    box.set("value", *expansion.node().attributes.find("value"));
    return std::vector{expansion.emit("full", {}, std::move(box))};
  });
}

/// A tile of the result joins what it holds of each operand.
void concat(Expansion& expansion) {
  const std::size_t axis = expansion.node().attributes.integer("axis");
  std::vector<Window> sources;
  Shape starts{0};
  for (std::size_t i = 0; i < expansion.node().operands.size(); ++i) {
    sources.push_back(expansion.operand(i));
    starts.push_back(starts.back() + sources.back().shape[axis].constant().value_or(0));
  }
  const Window result = expansion.result();
  const Side side{result, alike(result.rank())};
  // The pieces take as much room as the tile that they make.
  Cut{expansion, result.shape, {side}, {side}}.run(hinted(expansion, result.rank()), [&](const Part& part) {
    const std::int64_t first = part.offsets[axis].constant().value_or(0), end = first + part.extents[axis];
    std::vector<Value> pieces;
    for (auto i = std::ranges::upper_bound(starts, first) - starts.begin() - 1; starts[i] < end; ++i) {
      Part piece = part;
      piece.offsets[axis] = std::max(first, starts[i]) - starts[i];
      piece.extents[axis] = std::min(end, starts[i + 1]) - std::max(first, starts[i]);
      if (piece.extents[axis] > 0) pieces.push_back(expansion.load(sources[i], piece));
    }
    return pieces.size() == 1 ? pieces : expansion.emit_own(pieces);
  });
}

/// For an operation whose results have one element for each group of the operand's, along an axis.
void thin_out(Expansion& expansion, std::size_t axis, std::int64_t group) {
  const Window source = expansion.operand();
  Cut cut{expansion, {}, {{source, alike(source.rank())}}};
  cut.operands[0].mapping[axis].scale = group;
  for (std::size_t i = 0; i < expansion.node().results.size(); ++i)
    cut.results.push_back({expansion.result(i), alike(source.rank())});
  cut.grid = cut.results[0].window.shape;
  Wish wish = hinted(expansion, source.rank(), source.tile);
  if (!wish.tile.empty()) wish.tile[axis] = divide_up(wish.tile[axis], group);
  cut.run(wish);
}

void decimate(Expansion& expansion) {
  thin_out(expansion, expansion.node().attributes.integer("axis"), expansion.node().attributes.integer("step"));
}

/// Where the stream of two rows is halved depends on their valid length, so they stay whole.
void shuffle(Expansion& expansion) {
  const Window first = expansion.operand();
  const std::size_t last = first.rank() - 1;
  if (expansion.node().operands.size() == 1) return thin_out(expansion, last, 2);
  const Mapping rows = alike(first.rank(), last);
  Cut{expansion,
      with_axis(first.shape, last, {1}),
      {{first, rows}, {expansion.operand(1), rows}},
      {{expansion.result(0), rows}, {expansion.result(1), rows}}}
      .run(hinted(expansion, first.rank()));
}

void triangle(Expansion& expansion) {
  const Window source = expansion.operand(), result = expansion.result();
  // Far from the tensor the diagonal may be any number, and must not wrap.
  const Expr diagonal = expansion.named(
      least(most(expansion.node().attributes.expr("diagonal"), Expr(0) - source.shape.end()[-2]), source.shape.back()));
  const Cut cut{expansion, result.shape, {{source, alike(source.rank())}}, {{result, alike(result.rank())}}};
  cut.run(hinted(expansion, result.rank()), [&](const Part& part) {
    return expansion.emit_own(cut.load_all(part),
                              {{"diagonal", diagonal + (part.offsets.end()[-2] - part.offsets.back())}});
  });
}

/// A tile takes all the places of some channels of one group.
void unfold(Expansion& expansion) {
  const Window source = expansion.operand(), result = expansion.result();
  const std::int64_t groups = expansion.node().attributes.integer("groups");
  const std::int64_t channels = source.shape[1].constant().value_or(0) / groups;
  const std::int64_t taps = product_of(expansion.node().attributes.exprs("window")).constant().value_or(1);
  for (std::int64_t group = 0; group < groups; ++group) {
    Window from = source, to = result;
    from.offsets[1] = from.offsets[1] + group * channels;
    from.shape[1] = channels;
    from.valid[1] = from.valid[1] - group * channels;
    to.offsets[1] = group;
    to.shape[1] = to.valid[1] = 1;
    Mapping places = alike(2);
    places.resize(source.rank());
    const Cut cut{expansion, {source.shape[0], channels}, {{from, places}}, {{to, {{0}, {}, {1, taps}, {}}}}};
    cut.run({}, [&](const Part& part) { return expansion.emit_own(cut.load_all(part), {{"groups", Expr(1)}}); });
  }
}

// clang-format off
constexpr Rule kRules[] = {
    {"reshape", expand_reshape}, {"bitcast", bitcast},   {"permute", permute},    {"expand", stretch},
    {"pad", pad},                {"concat", concat},     {"decimate", decimate},  {"triangle", triangle},
    {"unfold", unfold},          {"interleave", shuffle}, {"deinterleave", shuffle},
};
// clang-format on

}  // namespace
}  // namespace arranging

Rules arranging_rules() { return arranging::kRules; }

}  // namespace tileprobe::passes::expand
