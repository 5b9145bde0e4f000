#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "base/error.h"
#include "ir/builder.h"
#include "passes/auto_cast.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {

using ir::Builder;
using ir::Expr;

/// An int of any size keeps its low 64 bits.
Expr to_expr(nb::handle value) {
  if (PyLong_Check(value.ptr())) return static_cast<std::int64_t>(PyLong_AsUnsignedLongLongMask(value.ptr()));
  if (!nb::isinstance<Expr>(value)) refuse("a value of type {} is no integer", nb::inst_name(value).c_str());
  return nb::cast<Expr>(value);
}

ir::Attribute to_attribute(nb::handle value) {
  if (PyFloat_Check(value.ptr())) return nb::cast<double>(value);
  if (PyUnicode_Check(value.ptr())) return nb::cast<std::string>(value);
  if (!PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr())) return to_expr(value);
  ir::Exprs items;
  for (const nb::handle item : value) items.push_back(to_expr(item));
  return items;
}

Expr make_expr(std::string_view kind, nb::handle left, nb::handle right) {
  const auto parsed = ir::parse_expr_kind(kind);
  if (!parsed) refuse("`{}` is no operation on scalars", kind);
  return Expr::make(*parsed, to_expr(left), to_expr(right));
}

ir::ValueInfo& value_of(Builder& builder, ir::Value value) { return builder.graph().values.at(value); }

ir::Value add_parameter(Builder& builder, std::string_view dtype, Shape shape, std::string name) {
  const auto parsed = parse_dtype(dtype);
  if (!parsed) refuse("`{}` is no element type", dtype);
  return builder.parameter({*parsed, std::move(shape)}, std::move(name));
}

void place(Builder& builder, ir::Value value, int space, std::optional<std::int64_t> address) {
  ir::Type& type = value_of(builder, value).type;
  if (type.is_scalar || space < 0 || space > static_cast<int>(ir::Space::bias) || address.value_or(0) < 0)
    refuse("there is no such place for this value");
  type.space = static_cast<ir::Space>(space);
  type.address = address;
}

Site add_site(Builder& builder, const std::vector<std::pair<std::filesystem::path, int>>& stack,
              std::string_view call) {
  std::vector<Location> lines;
  for (const auto& [file, line] : stack) lines.push_back({file, line});
  return builder.graph().sites.intern(std::move(lines), call);
}

auto add_node(Builder& builder, Builder::BlockId block, std::string_view operation, std::vector<ir::Value> operands,
              const nb::dict& given, Site site) {
  ir::Attributes attributes;
  for (const auto [key, value] : given) attributes.set(nb::cast<std::string_view>(key), to_attribute(value));
  Builder::Added added = builder.add(block, operation, std::move(operands), std::move(attributes), site);
  return std::pair(std::move(added.results), std::move(added.blocks));
}

std::shared_ptr<ir::Graph> finish_graph(Builder& builder, Site site) {
  if (!builder.graph().sites.has(site)) refuse("there is no site {}", site);
  builder.graph().site = site;
  return std::make_shared<ir::Graph>(builder.finish());
}

}  // namespace

void init_ir(nb::module_& core) {
  nb::module_ module = core.def_submodule("ir", "Graphs, as the front ends build them.");
  nb::class_<Expr>(module, "Expr", "An integer that may be known only at run time.")
      .def(
          "__init__", [](Expr* self, nb::handle value) { new (self) Expr(to_expr(value)); }, "constant"_a)
      .def_static("symbol", &Expr::symbol, "value"_a)
      .def_static("make", make_expr, "kind"_a, "left"_a, "right"_a)
      .def_prop_ro("constant", &Expr::constant)
      .def("simplified", &Expr::simplified)
      .def("is_same", &Expr::operator==, "other"_a);
  nb::class_<ir::Graph>(module, "Graph", "A captured kernel.")
      .def_ro("name", &ir::Graph::name)
      .def(
          "auto_cast",
          [](const ir::Graph& self, bool is_950) {
            return std::make_shared<ir::Graph>(passes::auto_cast(self, is_950));
          },
          "is_950"_a, "The graph after PyPTO's AutoCast.");
  nb::class_<Builder>(module, "Builder", "Builds a graph. Block 0 is its body.")
      .def(nb::init<std::string>(), "name"_a)
      .def("parameter", add_parameter, "dtype"_a, "shape"_a, "name"_a)
      .def("site", add_site, "stack"_a, "call"_a)
      .def("add", add_node, "block"_a, "operation"_a, "operands"_a, "attributes"_a, "site"_a)
      .def("place", place, "value"_a, "space"_a, "address"_a.none(), "`space` counts from global, as in docs/ir.md.")
      .def("reserve", &Builder::reserve, "block"_a)
      .def(
          "type",
          [](Builder& self, ir::Value value) {
            const ir::Type& type = value_of(self, value).type;
            return std::pair(name(type.dtype), type.shape);
          },
          "value"_a)
      .def(
          "is_scalar", [](Builder& self, ir::Value value) { return value_of(self, value).type.is_scalar; }, "value"_a)
      .def(
          "name",
          [](Builder& self, ir::Value value, std::string text) { value_of(self, value).name = std::move(text); },
          "value"_a, "text"_a)
      .def("finish", finish_graph, "site"_a);
}

}  // namespace tileprobe
