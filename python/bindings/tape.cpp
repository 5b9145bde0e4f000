#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <map>

#if PY_VERSION_HEX < 0x030B0000
#include <frameobject.h>
#endif

#include "base/error.h"
#include "flow/evaluation.h"
#include "flow/host/arrays.h"
#include "flow/host/numbers.h"
#include "flow/host/text.h"
#include "flow/host/values.h"
#include "tensor.h"
#include "tensor/layout.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace taping {
namespace {

using namespace flow;
using namespace flow::host;

/// What belongs to one recording.
struct Hooks {
  nb::handle locate;  ///< Gives the user's lines on the stack; none for an op that is not the test's.
  std::unordered_map<std::string, Site> sites;  ///< By the call, and each frame's code and instruction.
  std::map<std::tuple<Site, DType, std::uint64_t>, Term> constants;
  LooseNumbers numbers;
};

Hooks hooks;
thread_local Step step;
thread_local DType constant_type = DType::f64;

Tape& tape() {
  if (recording() == nullptr) refuse("nothing is being recorded");
  return recording()->tape;
}

/// Calls `visitor(code, instruction)` for each of Python's frames.
template <typename Visitor>
void visit_frames(Visitor&& visitor) {
  for (nb::object held = nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame())); held.is_valid();) {
    auto* const frame = reinterpret_cast<PyFrameObject*>(held.ptr());
#if PY_VERSION_HEX >= 0x030B0000
    const int instruction = PyFrame_GetLasti(frame);
#else
    const int instruction = frame->f_lasti;
#endif
    visitor(nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetCode(frame))), instruction);
    held = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetBack(frame)));
  }
}

bool begin(std::string_view call) {
  if (recording() == nullptr || tape().is_full() || !hooks.locate.is_valid()) return false;
  std::string key(call);
  visit_frames([&](nb::handle code, int instruction) {
    const std::array words{reinterpret_cast<std::intptr_t>(code.ptr()), std::intptr_t{instruction}};
    key.append(reinterpret_cast<const char*>(words.data()), sizeof(words));
  });
  auto found = hooks.sites.find(key);
  if (found == hooks.sites.end()) {
    visit_frames([](nb::handle code, int) { code.inc_ref(); });  // So that no other code gets its address.
    std::vector<Location> lines;
    for (auto& [file, line] : nb::cast<std::vector<std::pair<std::string, int>>>(hooks.locate()))
      lines.push_back({std::move(file), line});
    found = hooks.sites.emplace(key, lines.empty() ? kNoSite : tape().sites.intern(std::move(lines), call)).first;
  }
  if (found->second != kNoSite) step.site = found->second;
  return found->second != kNoSite;
}

Term constant_of(double value, DType dtype) {
  const std::tuple key{step.site, dtype, std::bit_cast<std::uint64_t>(value)};
  auto found = hooks.constants.find(key);
  if (found == hooks.constants.end()) found = hooks.constants.emplace(key, constant({step.site, dtype}, value)).first;
  return found->second;
}

Term operand_of(nb::handle object, DType dtype) {
  if (nb::isinstance<Term>(object)) return nb::cast<Term>(object);
  const auto value = nb::cast<double>(object);
  const std::optional<Term> known = hooks.numbers.recognise({step.site, DType::f64}, value);
  return known ? *known : constant_of(value, dtype);
}

/// A number that has a type already. If it `is_data`, it is a constant only if it looks like one.
Term number_of(double value, nb::handle type, bool is_data) {
  const DType dtype = to_dtype(type);
  if (const std::optional<Term> known = hooks.numbers.recognise({step.site, dtype}, value)) return *known;
  const std::optional<double> written = as_written(value, dtype);
  if (written || !is_data) return constant_of(written.value_or(value), dtype);
  return {tape().add_source(repeated(dtype, {1}, value), {step.site}, Role::lost), dtype, {}};
}

/// An elementwise step by its name: an op, a relation, a way to round, "select" or "move".
Recipe recipe_named(std::string_view wanted) {
  static const auto recipes = [] {
    std::map<std::string_view, Recipe> all{{"select", {Kind::select}}, {"move", {Kind::move}}};
    for (const Op op : all_ops()) all[name(op)] = {.kind = Kind::map, .op = op};
    using enum Relation;
    for (const auto& [text, relation] :
         {std::pair{"lt", lt}, {"gt", gt}, {"eq", eq}, {"le", le}, {"ge", ge}, {"ne", ne}})
      all[text] = {.kind = Kind::relate, .dtype = DType::boolean, .relation = relation};
    using enum Round;
    for (const auto& [text, round] :
         {std::pair{"round", nearest_even}, {"floor", down}, {"ceil", up}, {"trunc", toward_zero}})
      all[text] = {.kind = Kind::whole, .round = round};
    return all;
  }();
  const auto found = recipes.find(wanted);
  if (found == recipes.end()) refuse("there is no step called {}", wanted);
  Recipe recipe = found->second;
  if (recipe.kind != Kind::relate) recipe.dtype = step.dtype;
  return recipe;
}

template <typename Objects>
Term applied(std::string_view what, const Objects& objects) {
  Recipe recipe = recipe_named(what);
  std::vector<Term> operands;
  for (const nb::handle object : objects) operands.push_back(operand_of(object, constant_type));
  if (recipe.kind == Kind::move) recipe.dtype = operands.at(0).dtype();
  if (recipe.kind == Kind::map && std::ssize(operands) != arity(recipe.op))
    refuse("{} does not take {} operands", what, operands.size());
  return elementwise(step.site, recipe, operands);
}

Reduction reduction_named(std::string_view wanted) {
  for (const Reduction reduction : {Reduction::sum, Reduction::max, Reduction::min, Reduction::prod}) {
    if (name(reduction) == wanted) return reduction;
  }
  refuse("there is no reduction called {}", wanted);
}

/// An array of ids or positions.
struct Integers {
  explicit Integers(nb::handle array) : tensor(packed(to_tensor(array))) {
    if (tensor.dtype != DType::i64) refuse("ids and positions are int64");
  }
  [[nodiscard]] std::span<std::int64_t> span() const {
    return {mutable_data<std::int64_t>(tensor), static_cast<std::size_t>(tensor.count())};
  }

  Tensor tensor;
};

Term stored(const Tensor& array, Term term) {
  store(array, term, step.site);
  return term;
}

void bind_term(nb::module_& module) {
  nb::class_<Term> term(module, "Term");
  term.def("__init__",
           [](Term* self, nb::handle ids, nb::handle dtype) {
             const Integers listed(ids);
             new (self) Term(Ids(listed.span()), to_dtype(dtype), listed.tensor.shape);
           })
      .def_prop_ro("dtype", [](const Term& self) { return name(self.dtype()); })
      .def_prop_ro("shape", &Term::shape)
      .def("list_ids",
           [](const Term& self, nb::handle into) {
             const Integers room(into);
             if (room.tensor.count() != self.count()) refuse("the ids do not fit this array");
             self.ids().expand(room.span().data());
           })
      .def("values", [](const Term& self) { return tape().values(self.ids()); })
      .def("broadcast", &Term::broadcast)
      .def("permuted", &Term::permuted)
      .def("reshaped", &Term::reshaped)
      .def("strided", &Term::strided)
      .def("__neg__", [](nb::handle self) { return applied("neg", std::array{self}); })
      .def("__matmul__", [](const Term& self, const Term& other) { return product(step, self, other); });
  for (const auto& [method, op] : {std::pair{"add", "add"}, {"sub", "sub"}, {"mul", "mul"}, {"truediv", "div"}}) {
    term.def(fmt::format("__{}__", method).c_str(),
             [what = op](nb::handle self, nb::handle other) { return applied(what, std::array{self, other}); });
    term.def(fmt::format("__r{}__", method).c_str(),
             [what = op](nb::handle self, nb::handle other) { return applied(what, std::array{other, self}); });
  }
}

void bind_steps(nb::module_& module) {
  module.def("apply", [](std::string_view what, const nb::args& operands) { return applied(what, operands); });
  module.def(
      "constant",
      [](double value, nb::handle type) { return constant_of(value, type.is_none() ? constant_type : to_dtype(type)); },
      "value"_a, "dtype"_a = nb::none());
  module.def("join", [](const std::vector<Term>& parts, std::int64_t axis) { return joined(parts, axis); });
  module.def("cast", [](const Term& term, nb::handle dtype) { return converted({step.site, to_dtype(dtype)}, term); });
  module.def(
      "reduce",
      [](std::string_view what, const Term& term, const Shape& axes, bool is_serial) {
        Recipe recipe{.kind = Kind::reduce, .dtype = step.dtype, .reduction = reduction_named(what)};
        if (is_serial) recipe.order = Order::left_to_right;
        if (!is_serial && is_float(step.dtype) && bits(step.dtype) < 32) recipe.accumulator = DType::f32;
        return reduced(step.site, recipe, term, axes);
      },
      "reduction"_a, "term"_a, "axes"_a, "is_serial"_a = false);
  module.def(
      "scan",
      [](std::string_view what, const Term& term, std::int64_t axis, nb::handle accumulator) {
        Recipe recipe{.kind = Kind::scan, .dtype = step.dtype, .reduction = reduction_named(what)};
        if (!accumulator.is_none()) recipe.accumulator = to_dtype(accumulator);
        return along(step.site, recipe, term, axis, {});
      },
      "reduction"_a, "term"_a, "axis"_a, "accumulator"_a = nb::none());
  module.def(
      "rank",
      [](const Term& term, std::int64_t axis, std::int64_t kept, bool is_descending, bool gives_places) {
        const Recipe recipe{.kind = Kind::rank,
                            .dtype = gives_places ? DType::i64 : term.dtype(),
                            .is_descending = is_descending,
                            .gives_places = gives_places};
        return along(step.site, recipe, term, axis, kept);
      },
      "term"_a, "axis"_a, "kept"_a, "is_descending"_a, "gives_places"_a);
  module.def(
      "scatter",
      [](const Term& target, nb::handle positions, const Term& values, std::optional<std::string> what, bool joins) {
        const auto reduction = what ? std::optional(reduction_named(*what)) : std::nullopt;
        return scattered(step, target, Integers(positions).span(), values, reduction, joins);
      },
      "target"_a, "positions"_a, "values"_a, "reduction"_a = nb::none(), "joins"_a = true);
}

void bind_arrays(nb::module_& module) {
  module.def(
      "read",
      [](nb::handle array, bool is_lost) {
        return term_of(to_tensor(array), step.site, is_lost ? Role::lost : Role::none);
      },
      "array"_a, "is_lost"_a = true);
  module.def("write", [](nb::handle array, nb::handle term) {
    const Tensor values = to_tensor(array);
    return stored(values, settled(operand_of(term, values.dtype), values, step.site));
  });
  module.def(
      "source",
      [](nb::handle array, bool is_lost) {
        const Tensor values = to_tensor(array);
        const Ids ids = tape().add_source(values, {step.site}, is_lost ? Role::lost : Role::none);
        return stored(values, {ids, values.dtype, values.shape});
      },
      "array"_a, "is_lost"_a = false);
  module.def(
      "opaque",
      [](nb::handle array, const std::vector<Term>& operands, bool is_elementwise) {
        const Tensor values = to_tensor(array);
        return stored(values, opaque(values, operands, is_elementwise, step.site));
      },
      "array"_a, "operands"_a, "is_elementwise"_a = false);
  module.def("forget", [](nb::handle array) { forget(to_tensor(array)); });
  module.def("take", [](nb::handle array, nb::handle positions, nb::handle values) {
    return taken(to_tensor(array), Integers(positions).span(), to_tensor(values), step.site);
  });
  module.def("put", [](nb::handle array, nb::handle positions, const Term& term) {
    put(to_tensor(array), Integers(positions).span(), term, step.site);
  });
  module.def("give_number", [](const Term& term, double value, nb::handle dtype) {
    const Term number = settled_number(term, repeated(to_dtype(dtype), {}, value), step.site);
    hooks.numbers.note(number, value);
    return number;
  });
  module.def("number", number_of, "value"_a, "dtype"_a, "is_data"_a = false);
  module.def("knows", [](nb::handle array) {
    const Tensor values = to_tensor(array);
    return holds(tape(), recording()->host.read(values), values);
  });
}

std::vector<double> evaluate(nb::handle array, bool is_wide) {
  const Tape& whole = tape();
  const Ids ids = nb::isinstance<Term>(array) ? nb::cast<Term>(array).ids() : recording()->ids_of(to_tensor(array));
  const auto edit = [&](const Event& event, Recipe& recipe) {
    if (is_wide) widen(recipe);
    // A change that changes nothing, so that the recorded values do not stand.
    if (!is_wide && !event.operands.empty()) recipe.constant = 1;
  };
  return Evaluation(whole, edit, ids).values(ids);
}

void bind(nb::module_& module) {
  module.def("tape_text", [] { return host::text_of(tape()); }, "The tape so far, with one line for each event.");
  nb::module_ inner = module.def_submodule("tape", "Puts the test's own array ops on the tape.");
  inner.def("locate_with", [](nb::handle locate) { hooks = {locate.inc_ref()}; }, "Follows `start_recording`.");
  inner.def("begin", begin, "Starts an op, if it is to be recorded. Nothing else may be called otherwise.");
  inner.def(
      "work_in",
      [](nb::handle dtype, nb::handle constants) {
        step.dtype = to_dtype(dtype);
        constant_type = constants.is_none() ? step.dtype : to_dtype(constants);
      },
      "dtype"_a, "constants"_a = nb::none(), "The type of the next steps' results, and of their Python numbers.");
  inner.def("event_count", [] { return tape().events().size(); });
  inner.def("evaluate", evaluate, "array"_a, "is_wide"_a = true, "An array's elements, computed again from the tape.");
  bind_term(inner);
  bind_steps(inner);
  bind_arrays(inner);
}

}  // namespace
}  // namespace taping

void init_tape(nb::module_& module) { taping::bind(module); }

}  // namespace tileprobe
