#include "ir/taping/computing.h"

#include "ir/operations/recipes.h"
#include "numeric/matmul.h"

namespace tileprobe::ir {
namespace {

using flow::Event;

class Computation {
  using Kind = flow::Kind;

 public:
  Computation(Step& step, Step& twin, Scribe& scribe) : step_(step), twin_(twin), scribe_(scribe) {}

  void record() {
    const Node& node = step_.node();
    if (node.operation->spread == Spread::elementwise) return elementwise();
    if (node.is("full")) return fill();
    if (node.is("matmul")) return product();
    if (node.is("reduce") || node.is("scan")) return fold();
    if (node.is("arg_reduce")) return rank(step_.attributes().text("kind") == "max");
    if (node.is("sort") && !step_.attributes().has("group")) return rank(step_.attributes().flag("descending"));
    opaque();
  }

 private:
  [[nodiscard]] const Tensor& values(std::size_t result = 0) const { return step_.result(result).data; }

  void give(Tensor ids, std::size_t result = 0) {
    const Held& made = step_.result(result);
    twin_.set({made.shape, made.valid, std::move(ids)}, result);
  }

  /// An operand's ids in the arrangement that `arrange` gives its elements.
  template <typename Arrange>
  flow::Ids operand(std::size_t index, Arrange arrange) {
    const Tensor taken = step_.taken(index).data;
    return scribe_.list(arrange(twin_.input(index, taken.shape)), arrange(taken));
  }

  void fill() {
    const Tensor& filled = values();
    const auto* whole = std::get_if<Expr>(step_.attributes().find("value"));
    if (whole == nullptr || whole->constant())
      return give(scribe_.add_constant(step_.attributes().real("value"), filled.dtype, filled.shape));
    const Tensor one = scribe_.add_source(crop(filled, Shape(filled.shape.size(), 1)), flow::Role::scalar);
    give(broadcast_to(one, filled.shape));
  }

  void elementwise() {
    Event event{elementwise_recipe(step_)};
    for (std::size_t i = 0; i < step_.operand_count(); ++i)
      event.operands.push_back(operand(i, [&](const Tensor& box) { return broadcast_to(box, values().shape); }));
    give(scribe_.add(std::move(event), values()));
  }

  /// Records an event whose lines lie along the attribute "axis", in operand 0 and in the result.
  void along_axis(flow::Recipe recipe, std::size_t result) {
    const std::size_t axis = step_.axis();
    Shape shape = step_.valid(0);
    const std::int64_t length = std::exchange(shape[axis], 1);
    const std::int64_t kept = shape[axis] = values(result).count() / count_of(shape);
    if (kept > length && recipe.kind == Kind::rank) recipe.kind = Kind::opaque;
    recipe.dtype = values(result).dtype;
    Event event{.recipe = std::move(recipe), .length = length, .kept = kept};
    event.operands.push_back(operand(0, [&](const Tensor& box) { return with_axis_last(box, axis); }));
    const Tensor ids = allocate(kIdType, shape);
    copy_into(with_axis_last(ids, axis),
              scribe_.add(std::move(event), with_axis_last(reshaped(values(result), shape), axis)));
    give(reshaped(ids, values(result).shape), result);
  }

  void fold() {
    const bool is_scan = step_.node().is("scan");
    along_axis({.kind = is_scan ? Kind::scan : Kind::reduce,
                .reduction = reduction_of(step_.attributes()),
                .order = is_scan || step_.attributes().flag("in_order") ? Order::left_to_right : Order::tree},
               0);
  }

  /// The last result holds the places.
  void rank(bool is_descending) {
    const std::size_t results = step_.node().results.size();
    for (std::size_t i = 0; i < results; ++i)
      along_axis({.kind = Kind::rank, .is_descending = is_descending, .gives_places = i + 1 == results}, i);
  }

  void product() {
    const Factors ids = factors_of(twin_), numbers = factors_of(step_);
    const Tensor& result = values();
    const std::size_t rank = result.shape.size();
    const auto accumulator = accumulator_of(numbers.a.dtype, numbers.b.dtype, result.dtype);
    Event dot{.recipe = {.kind = Kind::dot, .dtype = result.dtype, .accumulator = accumulator},
              .count = result.count(),
              .operands = {scribe_.list(ids.a, numbers.a),
                           scribe_.list(with_axis_last(ids.b, rank - 2), with_axis_last(numbers.b, rank - 2))},
              .length = numbers.a.shape.back(),
              .rows = result.shape[rank - 2],
              .columns = result.shape.back()};
    if (numbers.start.data == nullptr) return give(scribe_.add(std::move(dot), result));
    dot.recipe.dtype = accumulator.value_or(result.dtype);
    give(scribe_.add({.recipe = {Kind::map, result.dtype, Op::add},
                      .operands = {scribe_.add_computed(std::move(dot)), scribe_.list(ids.start, numbers.start)}},
                     result));
  }

  /// Where results keep the rows of operand 0, each depends on its row alone.
  void opaque() {
    for (std::size_t i = 0; i < step_.node().results.size(); ++i) {
      const Tensor& result = values(i);
      if (step_.operand_count() == 0) return give(scribe_.add_source(result), i);
      flow::Ids source = operand(0, std::identity());
      const Shape& valid = step_.valid(0);
      const bool by_rows = !valid.empty() && valid.size() == result.shape.size() &&
                           std::equal(valid.begin(), valid.end() - 1, result.shape.begin());
      Event event{.recipe = {Kind::opaque, result.dtype},
                  .length = by_rows ? valid.back() : source.size(),
                  .kept = by_rows ? result.shape.back() : result.count()};
      event.operands.push_back(std::move(source));
      give(scribe_.add(std::move(event), result), i);
    }
  }

  Step& step_;
  Step& twin_;
  Scribe& scribe_;
};

}  // namespace

void tape_computation(Step& step, Step& twin, Scribe& scribe) {
  if (step.result().data.count() > 0) return Computation(step, twin, scribe).record();
  for (std::size_t i = 0; i < step.node().results.size(); ++i) {
    const Held& empty = step.result(i);
    twin.set({empty.shape, empty.valid, allocate(kIdType, empty.valid)}, i);
  }
}

}  // namespace tileprobe::ir
