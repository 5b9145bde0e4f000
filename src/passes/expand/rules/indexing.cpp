// Reading and writing where indices say. A tensor that they reach far into stays in GM.

#include "passes/expand/rules/cut.h"
#include "passes/expand/rules/rules.h"

namespace tileprobe::passes::expand {
namespace indexing {
namespace {

/// Operand 0, as a GM tensor whose valid shape is up to date.
Window reached(Expansion& expansion) {
  expansion.settle_valid_shapes();
  return whole(expansion, expansion.operand());
}

/// Where a tile of a gather starts in its source, if the node itself takes only a box of that.
Exprs shifted(const Expansion& expansion, const Exprs& offsets) {
  const Attributes& attributes = expansion.node().attributes;
  return with_axis(attributes.has("offsets") ? sum_of(attributes.exprs("offsets"), offsets) : offsets,
                   attributes.integer("axis"), {0});
}

void gather(Expansion& expansion) {
  const Window source = reached(expansion), indices = expansion.operand(1), result = expansion.result();
  const Cut cut{expansion, result.shape, {{indices, alike(result.rank())}}, {{result, alike(result.rank())}}};
  cut.run(hinted(expansion, result.rank()), [&](const Part& part) {
    return expansion.emit_own({source.memory, cut.load(0, part)}, {{"offsets", shifted(expansion, part.offsets)}});
  });
}

/// Axis i follows axis `first` + i of the grid.
Mapping from_axis(std::size_t first, std::size_t rank) {
  Mapping mapping;
  for (std::size_t axis = 0; axis < rank; ++axis) mapping.push_back({first + axis});
  return mapping;
}

void index_select(Expansion& expansion) {
  const std::size_t axis = expansion.node().attributes.integer("axis");
  const Window source = reached(expansion), indices = expansion.operand(1), result = expansion.result();
  const Cut cut{
      expansion, result.shape, {{indices, from_axis(axis, indices.rank())}}, {{result, alike(result.rank())}}};
  const auto of_source = [&](Exprs extents) {
    const auto first = extents.begin() + static_cast<std::ptrdiff_t>(axis);
    extents.insert(extents.erase(first, first + std::ssize(indices.shape)), 0);
    return extents;
  };
  cut.run(hinted(expansion, result.rank()), [&](const Part& part) {
    return expansion.emit_own({source.memory, cut.load(0, part)},
                              {{"offsets", shifted(expansion, of_source(part.offsets))},
                               {"shape", of_source(exprs_of(part.extents))},
                               {"valid", of_source(expansion.valid_of(result, part))}});
  });
}

/// The values and the indices may be smaller than the tensor, so that some of its tiles are only copied.
void scatter(Expansion& expansion) {
  const std::size_t axis = expansion.node().attributes.integer("axis");
  const Window source = expansion.operand(), indices = expansion.operand(2);
  Window values = expansion.operand(1);
  const Mapping lines = alike(source.rank(), axis);
  if (values.rank() > 0) values.shape = indices.shape;
  const Cut cut{expansion,
                with_axis(source.shape, axis, {1}),
                {{source, lines}, {values, values.rank() > 0 ? lines : Mapping{}}, {indices, lines}},
                {{expansion.result(), lines}}};
  cut.run(hinted(expansion, source.rank()), [&](const Part& part) {
    if (is_empty(exprs_of(cut.operands[2].part(part).extents))) return std::vector{cut.load(0, part)};
    return expansion.emit_own(cut.load_all(part));
  });
}

/// Takes the indices in their order, some at a time. Values of another type are rounded once, and so go all at once.
void index_put(Expansion& expansion) {
  const std::size_t axis = expansion.node().attributes.integer("axis");
  const Window target = expansion.operand(0), values = expansion.operand(1);
  const std::size_t rank = values.dtype == target.dtype ? expansion.operand(2).rank() : 0;
  Cut cut{expansion, {}, {{values, Mapping(values.rank())}}};
  for (std::size_t i = 0; i < rank; ++i) {
    cut.grid.push_back(values.shape[axis + i]);
    cut.operands[0].mapping[axis + i].axis = i;
  }
  for (std::size_t i = 2; i < expansion.node().operands.size(); ++i) {
    const Window indices = expansion.operand(i);
    cut.operands.push_back({indices, rank > 0 ? alike(rank) : Mapping(indices.rank())});
  }
  cut.run({}, [&](const Part& part) {
    const auto has_nothing = [&](const Side& side) { return is_empty(exprs_of(side.part(part).extents)); };
    if (std::ranges::any_of(cut.operands, has_nothing)) return std::vector<Value>();
    std::vector<Value> operands = cut.load_all(part);
    operands.insert(operands.begin(), target.memory);
    return expansion.emit_own(std::move(operands));
  });
}

constexpr Rule kRules[] = {
    {"gather", gather}, {"index_select", index_select}, {"scatter", scatter}, {"index_put", index_put}};

}  // namespace
}  // namespace indexing

Rules indexing_rules() { return indexing::kRules; }

}  // namespace tileprobe::passes::expand
