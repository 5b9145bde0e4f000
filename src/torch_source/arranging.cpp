#include <fmt/ranges.h>

#include "ir/operation.h"
#include "torch_source/computing.h"

namespace tileprobe::torch_source {
namespace {

/// One node, with short names for its parts.
class Arrangement {
 public:
  Arrangement(const Words& words, const ir::Node& node) : words_(words), node_(node) {}

  [[nodiscard]] std::string declare() const {
    const std::string type = held_type(result_type().dtype);
    if (node_.is("declare")) return cut(fmt::format("torch.zeros({}, dtype={})", made_shape(), type));
    return cut(fmt::format("torch.full({}, {}, dtype={})", made_shape(), value(), type));
  }

  [[nodiscard]] std::string iota() const {
    const DType dtype = result_type().dtype, wide = is_float(dtype) ? DType::f64 : DType::i64;
    const std::int64_t first = node_.attributes.has("first") ? integer("first") : 0;
    return held_as(
        fmt::format("torch.arange({}, {}, dtype={}) * {} + {}", first, first + integer("count"), torch_type(wide),
                    words_.number(node_, "step", wide), words_.number(node_, "start", wide)),
        dtype);
  }

  [[nodiscard]] std::string uniform() const {
    return held_as(fmt::format("_uniform({}, {}, {}, {}, {})", list("shape"), words_.of(node_.attributes.expr("key")),
                               words_.of(node_.attributes.expr("stream")), integer("bits"),
                               node_.attributes.has("first") ? integer("first") : 0),
                   result_type().dtype);
  }

  [[nodiscard]] std::string view() const {
    const ir::Exprs& offsets = node_.attributes.exprs("offsets");
    if (keeps_all() && words_.extents.holds(source(), offsets, result_type().shape))
      return unshared(x() + words_.subscript(source(), offsets, result_type().shape));
    return fmt::format("_view({}, {}, {}{})", x(), list("offsets"), list("shape"), optional_valid());
  }

  [[nodiscard]] std::string alias() const {
    return cut(fmt::format("{}.view({})", is_whole() ? x() : fmt::format("_padded({})", x()), list("shape")));
  }

  [[nodiscard]] std::string copy() const { return unshared(x()); }

  [[nodiscard]] std::string reshape() const {
    if (is_whole() && keeps_all()) return unshared(fmt::format("{}.reshape({})", x(), list("shape")));
    return unshared(fmt::format("_reshape({}, {}, {}, {})", x(), words_.shape(source()), list("shape"), valid()));
  }

  [[nodiscard]] std::string bitcast() const {
    const DType from = words_.graph.type(source()).dtype, to = result_type().dtype;
    const std::string bytes = from == DType::i4 ? fmt::format("_packed({})", x()) : x();
    const std::string text = fmt::format("_bitcast({}, {})", bytes, held_type(to));
    return to == DType::i4 ? fmt::format("_unpacked({})", text) : text;
  }

  [[nodiscard]] std::string permute() const { return unshared(fmt::format("{}.permute({})", x(), list("axes"))); }

  [[nodiscard]] std::string expand() const {
    if (is_whole() && keeps_all()) return unshared(fmt::format("{}.expand({})", x(), list("shape")));
    return unshared(fmt::format("_expand({}, {}, {}{})", x(), words_.shape(source()), list("shape"), optional_valid()));
  }

  [[nodiscard]] std::string concat() const {
    if (words_.extents.is_whole(result())) return fmt::format("torch.cat([{}], {})", operands(), integer("axis"));
    Texts shapes;
    for (const ir::Value part : node_.operands) shapes.push_back(words_.shape(part));
    return fmt::format("_concat([{}], {}, {})", operands(), listed(shapes), integer("axis"));
  }

  [[nodiscard]] std::string pad() const {
    return unshared(fmt::format("_fit({}, {}, {})", x(), clamped_valid(), value()));
  }

  [[nodiscard]] std::string gather() const {
    Texts offsets(words_.graph.type(source()).shape.size(), "0");
    for (std::int64_t axis = 0; node_.attributes.has("offsets") && axis < std::ssize(offsets); ++axis) {
      if (axis != integer("axis")) offsets[axis] = words_.of(node_.attributes.exprs("offsets")[axis]);
    }
    const std::string common =
        fmt::format("{}, {}, {}, {}", x(), words_.numbers(node_.operands[1]), integer("axis"), listed(offsets));
    if (node_.is("gather")) return fmt::format("_gather({})", common);
    return fmt::format("_index_select({}, {})", common,
                       node_.attributes.has("shape") ? clamped_valid() : x() + ".shape");
  }

  [[nodiscard]] std::string decimate() const {
    Texts slices(integer("axis"), ":");
    slices.push_back(fmt::format("{0} : {1}.shape[{2}] // {3} * {3} : {3}", integer("first"), x(), integer("axis"),
                                 integer("step")));
    return unshared(x() + listed(slices));
  }

  [[nodiscard]] std::string triangle() const {
    return fmt::format("{}.{}({})", x(), integer("upper") != 0 ? "triu" : "tril",
                       words_.of(node_.attributes.expr("diagonal")));
  }

  [[nodiscard]] std::string scatter() const {
    return fmt::format("_scatter({}, {}, {}, {}{})", x(), words_.of(node_.operands[1]),
                       words_.numbers(node_.operands[2]), integer("axis"), combine());
  }

  [[nodiscard]] std::string shuffle() const { return fmt::format("_{}({})", node_.operation->name, operands()); }

  [[nodiscard]] std::string assemble() const {
    const ir::Value part = node_.operands[1];
    const Shape& box = words_.graph.type(part).shape;
    const ir::Exprs& offsets = node_.attributes.exprs("offsets");
    const bool adds = node_.attributes.flag("atomic");
    // PyTorch refuses a write from memory that overlaps its target, and adds before it narrows.
    const bool is_plain = !words_.is_shared(part) && part != source() &&
                          (!adds || words_.graph.type(part).dtype == words_.graph.type(source()).dtype);
    if (is_plain && words_.extents.is_whole(part) && words_.extents.holds(source(), offsets, box))
      return fmt::format("{}{} {} {}", x(), words_.subscript(source(), offsets, box), adds ? "+=" : "=",
                         words_.of(part));
    return fmt::format("_store({}, {}{})", operands(), list("offsets"), adds ? ", adds=True" : "");
  }

  [[nodiscard]] std::string move() const {
    const ir::Value from = node_.operands[1];
    if (words_.is_shared(source())) return fmt::format("_store({0}, [0] * {1}.dim())", operands(), x());
    const bool copies = words_.is_mutable(from) || words_.is_mutable(source());
    return fmt::format("{} = {}", x(), copies ? copied(words_, words_.of(from), from) : words_.of(from));
  }

  [[nodiscard]] std::string set_valid() const {
    return fmt::format("{0} = _cut(_padded({0}), {1})", x(), list("valid"));
  }

  [[nodiscard]] std::string set_element() const {
    return fmt::format("_padded({}){} = {}", x(), list("index"),
                       words_.number(node_, "value", words_.graph.type(source()).dtype));
  }

  [[nodiscard]] std::string index_put() const {
    Texts indices;
    for (const ir::Value index : std::span(node_.operands).subspan(2)) indices.push_back(words_.numbers(index));
    return fmt::format("_index_put({}, {}, {}, {}{})", x(), words_.of(node_.operands[1]), listed(indices),
                       integer("axis"), combine());
  }

 private:
  [[nodiscard]] ir::Value source() const { return node_.operands.front(); }
  [[nodiscard]] ir::Value result() const { return node_.results.front(); }
  [[nodiscard]] const ir::Type& result_type() const { return words_.graph.type(result()); }
  [[nodiscard]] bool is_whole() const { return words_.extents.is_whole(source()); }
  [[nodiscard]] bool keeps_all() const { return words_.extents.keeps_all(node_); }
  [[nodiscard]] std::int64_t integer(std::string_view key) const { return node_.attributes.integer(key); }

  [[nodiscard]] std::string x() const { return words_.of(source()); }
  [[nodiscard]] std::string list(std::string_view key) const { return words_.of(node_.attributes.exprs(key)); }
  [[nodiscard]] std::string value() const { return words_.number(node_, "value", result_type().dtype); }
  [[nodiscard]] std::string valid() const { return list(node_.attributes.has("valid") ? "valid" : "shape"); }
  [[nodiscard]] std::string optional_valid() const { return node_.attributes.has("valid") ? ", " + valid() : ""; }
  [[nodiscard]] std::string clamped_valid() const {
    return keeps_all() ? list("shape") : fmt::format("_within({}, {})", valid(), list("shape"));
  }
  [[nodiscard]] std::string made_shape() const {
    return result_type().is_dynamic() ? fmt::format("[max(n, 0) for n in {}]", list("shape")) : list("shape");
  }
  [[nodiscard]] std::string cut(const std::string& whole) const {
    return keeps_all() ? whole : fmt::format("_cut({}, {})", whole, valid());
  }
  [[nodiscard]] std::string combine() const {
    if (!node_.attributes.has("combine")) return "";
    return node_.attributes.text("combine") == "add" ? R"(, "sum")" : R"(, "prod")";
  }
  [[nodiscard]] std::string operands() const {
    Texts names;
    for (const ir::Value operand : node_.operands) names.push_back(words_.of(operand));
    return fmt::format("{}", fmt::join(names, ", "));
  }

  /// For a text that may share the memory of the source. A result that is mutable is copied in any case.
  [[nodiscard]] std::string unshared(const std::string& text) const {
    return words_.is_mutable(source()) && !words_.is_mutable(result()) ? copied(words_, text, result()) : text;
  }

  const Words& words_;
  const ir::Node& node_;
};

using Wordings = std::map<std::string_view, std::string (Arrangement::*)() const>;

std::optional<std::string> worded(const Wordings& wordings, const Words& words, const ir::Node& node) {
  const auto found = wordings.find(node.operation->name);
  if (found == wordings.end()) return std::nullopt;
  return (Arrangement(words, node).*found->second)();
}

}  // namespace

std::string copied(const Words& words, const std::string& text, ir::Value like) {
  const ir::Type& type = words.graph.type(like);
  if (words.extents.is_whole(like))
    return as_operand(text) + (words.is_mutable(like) ? ".clone().contiguous()" : ".clone()");
  return fmt::format("_copy({}{})", text, type.is_dynamic() ? "" : ", " + to_string(type.shape));
}

std::optional<std::string> arranged(const Words& words, const ir::Node& node) {
  using A = Arrangement;
  static const Wordings wordings{
      {"declare", &A::declare},     {"full", &A::declare},        {"iota", &A::iota},         {"uniform", &A::uniform},
      {"view", &A::view},           {"copy_in", &A::view},        {"alias", &A::alias},       {"bind", &A::copy},
      {"clone", &A::copy},          {"reshape", &A::reshape},     {"bitcast", &A::bitcast},   {"permute", &A::permute},
      {"expand", &A::expand},       {"concat", &A::concat},       {"pad", &A::pad},           {"gather", &A::gather},
      {"index_select", &A::gather}, {"decimate", &A::decimate},   {"triangle", &A::triangle}, {"scatter", &A::scatter},
      {"interleave", &A::shuffle},  {"deinterleave", &A::shuffle}};
  return worded(wordings, words, node);
}

std::optional<std::string> written(const Words& words, const ir::Node& node) {
  using A = Arrangement;
  static const Wordings wordings{
      {"assemble", &A::assemble},   {"copy_out", &A::assemble},       {"move", &A::move},
      {"set_valid", &A::set_valid}, {"set_element", &A::set_element}, {"index_put", &A::index_put}};
  return worded(wordings, words, node);
}

}  // namespace tileprobe::torch_source
