#include "ir/graphs.h"

#include <bit>

#include "base/error.h"
#include "ir/forms/text.h"
#include "ir/operation.h"
#include "tensor/layout.h"

namespace tileprobe::ir {
namespace {

constexpr std::int64_t kExtremes[] = {INT64_MIN, INT64_MIN + 1, INT32_MIN, INT32_MAX, INT64_MAX - 1, INT64_MAX};
constexpr std::int64_t kMostElements = 2048;
constexpr int kAttempts = 12;

// Every word that an operation takes for one of these.
const std::vector<std::pair<std::string, std::vector<std::string>>> kWords = {
    {"round", {"nearest_even", "nearest_away", "down", "up", "toward_zero", "odd"}},
    {"overflow", {"standard", "saturate", "wrap"}},
    {"tf32", {"nearest_even", "nearest_away"}},
    {"combine", {"add", "mul", "max", "min"}},
    {"kind", {"sum", "max", "min", "prod"}},
};

}  // namespace

Graph graph_of(const std::string& rest) { return from_text("tileprobe_ir 1\ngraph test" + rest); }

std::string refusal_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

std::int64_t RandomGraphs::between(std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(high - low + 1));
}

std::string RandomGraphs::bytes() {
  static const std::string kTricky[] = {"",    "x",    "x.1",    "7",  "inf",    "nan",
                                        "min", "else", "scalar", "名", "a\"b\\", "//"};
  if (one_in(2)) return pick(kTricky);
  std::string text(between(0, 4), '\0');
  for (char& c : text) c = static_cast<char>(random_());
  return text;
}

DType RandomGraphs::dtype() {
  constexpr DType kUsual[] = {DType::f32, DType::f32, DType::f16, DType::i32};
  return one_in(4) ? pick(all_dtypes()) : pick(kUsual);
}

Site RandomGraphs::site(Graph& graph) {
  if (one_in(2)) return kNoSite;
  std::vector<Location> lines(between(0, 2));
  for (Location& line : lines) line = {bytes(), static_cast<int>(between(-1, 99))};
  return graph.sites.intern(lines, bytes());
}

Expr RandomGraphs::expr(int depth) {
  if (depth > 0 && one_in(2)) {
    const auto kind = between(static_cast<int>(Expr::Kind::add), static_cast<int>(Expr::Kind::bit_or));
    const Expr left = expr(depth - 1);
    return Expr::make(static_cast<Expr::Kind>(kind), left, expr(depth - 1));
  }
  if (!scalars_.empty() && one_in(3)) return Expr::symbol(pick(scalars_));
  return one_in(12) ? pick(kExtremes) : between(-1, 3);
}

Expr RandomGraphs::small_expr(std::int64_t low, std::int64_t high) {
  if (!one_in(8)) return between(low, high);
  return Expr::make(Expr::Kind::min, Expr::make(Expr::Kind::max, expr(2), low - 1), high);
}

Exprs RandomGraphs::exprs(std::size_t count, const std::function<Expr()>& make) {
  Exprs all;
  while (all.size() < count) all.push_back(make());
  return all;
}

/// All that any operation asks for. The rest are hints to it.
Attributes RandomGraphs::attributes(const Shape& shape) {
  const std::size_t rank = shape.size();
  Exprs axes = exprs(rank, [axis = 0]() mutable { return axis++; });
  Exprs extents(shape.begin(), shape.end());
  if (rank > 0) std::swap(pick(axes), axes[0]);
  if (rank > 0 && one_in(2)) std::swap(pick(extents), extents[0]);
  Attributes all{{"dtype", std::string(name(dtype()))},
                 {"axes", axes},
                 {"axis", Expr(between(0, std::max<std::int64_t>(std::ssize(shape), 1) - 1))},
                 {"shape", one_in(2) ? extents : exprs(rank, [&] { return small_expr(0, 6); })}};
  for (const char* key : {"start", "stop", "step"}) all.set(key, small_expr(-1, 3));
  for (const char* key : {"count", "group", "bits"}) all.set(key, Expr(std::int64_t{1} << between(0, 3)));
  for (const char* key : {"condition", "diagonal", "key", "stream"}) all.set(key, expr(3));
  for (const char* key : {"offsets", "index"}) all.set(key, exprs(rank, [&] { return one_in(2) ? 0 : expr(2); }));
  for (const char* key : {"atomic", "descending", "keepdim", "upper", "first", "a_trans", "b_trans"})
    all.set(key, Expr(between(0, 1)));
  for (const auto& [key, words] : kWords) {
    if (!one_in(3)) all.set(key, pick(words));
  }
  for (const char* key : {"split_k", "groups", "channel", "least"}) all.set(key, Expr(between(1, 2)));
  const std::size_t places = std::max<std::size_t>(rank, 2) - 2;
  for (const char* key : {"window", "strides", "dilations"}) all.set(key, exprs(places, [&] { return between(1, 2); }));
  all.set("paddings", exprs(2 * places, [&] { return between(0, 2); }));
  if (one_in(3)) all.set("valid", exprs(rank, [&] { return expr(1); }));
  if (one_in(2)) all.set("vec_tile", exprs(rank, [&] { return between(1, 4); }));
  const double reals[] = {std::bit_cast<double>(random_()), std::bit_cast<double>(random_() | 0x7ffULL << 52), -0.0, 2};
  all.set("value", one_in(2) ? Attribute(expr(2)) : pick(reals));
  const std::string key = bytes();
  all.set(key, bytes());
  return all;
}

std::optional<Node> RandomGraphs::node(Graph& graph, const Operation& operation) {
  const std::vector<Value>& pool = operation.name == "set_scalar" ? scalars_ : tensors_;
  if (pool.empty()) return std::nullopt;
  std::vector<Value> operands(between(operation.least_operands, std::min(operation.most_operands, 4)));
  for (Value& operand : operands) operand = &operand != operands.data() && one_in(2) ? operands[0] : pick(pool);
  const Attributes given = attributes(graph.type(operands.empty() ? pick(tensors_) : operands[0]).shape);
  Types types;
  if (!refusal_of([&] { types = infer(operation, graph, operands, given); }).empty()) return std::nullopt;
  for (const Type& type : types) {
    if (!type.is_dynamic() && count_of(type.shape) > kMostElements) return std::nullopt;
  }
  return graph.make(operation.name, operands, given, site(graph));
}

Block RandomGraphs::block(Graph& graph, int depth) {
  constexpr const char* kStructural[] = {"loop",  "if",   "scalar",   "view",   "view",
                                         "alias", "move", "assemble", "declare"};
  Block nodes;
  for (std::int64_t left = depth == 0 ? between(4, 14) : between(0, 4); left > 0; --left) {
    const Operation& operation = one_in(3) ? *find_operation(pick(kStructural)) : *pick(all_operations());
    std::optional<Node> made;
    for (int attempt = 0; !made && attempt < kAttempts; ++attempt) made = node(graph, operation);
    if (!made || (operation.blocks > 0 && depth > 2)) continue;
    if (made->is("set_scalar") && graph.values[made->operands[0]].name != "variable") continue;
    for (const Value result : made->results) {
      auto& [type, value_name] = graph.values[result];
      value_name = made->is("scalar") ? "variable" : bytes();
      (type.is_scalar ? scalars_ : tensors_).push_back(result);
      if (type.is_scalar || !one_in(4)) continue;
      type.space = static_cast<Space>(between(0, static_cast<int>(Space::bias)));
      if (one_in(2)) type.address = between(0, 1 << 20);
    }
    made->blocks.resize(operation.blocks);
    for (Block& inner : made->blocks) inner = block(graph, depth + 1);
    nodes.push_back(std::move(*made));
  }
  return nodes;
}

Graph RandomGraphs::graph() {
  Graph graph{.name = bytes()};
  graph.site = site(graph);
  Shape shape(between(0, 4));
  for (std::int64_t& extent : shape) extent = between(1, 5);
  for (const DType type : {dtype(), dtype(), DType::i32, DType::boolean}) {
    if (!shape.empty() && one_in(4)) pick(shape) = one_in(4) ? kDynamic : between(0, 8);
    graph.parameters.push_back(graph.add_value({type, shape}, bytes()));
  }
  tensors_ = graph.parameters;
  scalars_.clear();
  graph.body = block(graph, 0);
  return graph;
}

void RandomGraphs::mutate(Graph& graph) {
  std::vector<Block*> blocks{&graph.body};
  walk(graph.body, [&](Node& each) {
    for (Block& inner : each.blocks) blocks.push_back(&inner);
  });
  Block& nodes = *pick(blocks);
  if (nodes.empty()) return;
  Node& node = pick(nodes);
  const auto any_value = [&] { return static_cast<Value>(between(0, std::ssize(graph.values))); };
  const Attributes others = attributes(pick(graph.values).type.shape);
  const Attributes::Entry& entry = pick(others.all());
  const std::function<void()> changes[] = {
      [&] { node.operation = pick(all_operations()); },
      [&] { node.operands.push_back(any_value()); },
      [&] { node.operands.empty() ? node.results.clear() : void(pick(node.operands) = any_value()); },
      [&] { node.results.empty() ? node.operands.clear() : void(pick(node.results) = any_value()); },
      [&] { node.attributes.set(entry.first, entry.second); },
      [&] { node.attributes.set(entry.first, bytes()); },
      [&] { node.attributes.erase(entry.first); },
      [&] { node.attributes = others; },
      [&] { node.blocks.resize(between(0, 2)); },
      [&] { node.site = static_cast<Site>(between(0, 99)); },
      [&] { std::swap(node, pick(nodes)); },
      [&] { nodes.erase(nodes.begin() + (&node - nodes.data())); },
      [&] { pick(graph.values).type.dtype = dtype(); },
      [&] { pick(graph.values).type.shape.push_back(between(-2, 2)); },
      [&] { pick(graph.parameters) = any_value(); },
  };
  pick(changes)();
}

std::string RandomGraphs::mutated(std::string text) {
  constexpr std::string_view kSigns = "%\"\\\n{}[](),:=@-.?09xe";
  const auto at = static_cast<std::size_t>(between(0, std::ssize(text) - 1));
  if (one_in(8)) return text.substr(0, at);
  const char c = one_in(4) ? static_cast<char>(random_()) : pick(kSigns);
  const auto removed = static_cast<std::size_t>(between(0, 3));
  return text.replace(at, removed, between(0, 1), c);
}

Tensor RandomGraphs::tensor(const Type& type) {
  Shape shape = type.shape;
  for (std::int64_t& extent : shape) extent = extent == kDynamic ? between(0, 4) : extent;
  const Tensor made = allocate(type.dtype, shape);
  // Mostly zeros, so that some indices lie within their axes.
  const std::uint64_t mask = type.dtype == DType::boolean ? 1 : one_in(2) ? 0xff : 0;
  for (std::size_t i = 0; i < bytes_of(made.dtype, made.count()); ++i)
    mutable_data(made)[i] = static_cast<std::byte>(random_() & (i % 4 == 0 ? mask | 1 : mask));
  return made;
}

}  // namespace tileprobe::ir
