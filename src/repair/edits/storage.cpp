#include <algorithm>

#include "repair/edits/edits.h"
#include "repair/edits/integers.h"
#include "repair/edits/tensors.h"

namespace tileprobe::repair::edits {
namespace {

constexpr Text kStatic = "static ";

/// What a sum, a maximum, a minimum and a product start from. The likeliest for a statement comes first.
std::vector<double> identities_for(const Statement& statement) {
  if (contains(statement.text, "max") || contains(statement.text, "Max")) return {-3e38, 0, -65504};
  if (contains(statement.text, "min") || contains(statement.text, "Min")) return {3e38, 0, 65504};
  return {0, -3e38, 1};
}

/// An accumulator that is cleared once, where each turn of a loop needs that.
void move_into_loop(const Lead& lead, const Statement& clearing) {
  double cost = 1;
  for (const Statement* head : lead.program.heads_around(lead.at)) {
    if (head->role != Role::start || !precedes(clearing.text, head->text)) continue;
    const auto body = lead.program.statements_in(head->scope);
    const auto first =
        std::ranges::find_if(body, [&](const Statement* each) { return precedes(head->text, each->text); });
    if (first != body.end())
      lead.offer(cost += 0.1, {insert_before(**first, {std::string(clearing.text)}), erase(clearing)});
  }
}

void fill_graph_tensor(const Lead& lead) {
  for (const auto& [made, distance] : ingredients(lead.program, {&lead.at.value}, Kind::tensor)) {
    if (made->is(Form::call, "full zeros")) move_into_loop(lead, *made->statement);
    const Expr *shape = made->argument(0, "shape"), *dtype = made->argument(1, "dtype");
    if (!made->is(Form::call, "tensor Tensor") || shape == nullptr || dtype == nullptr) continue;
    double cost = 0.2 * distance;
    for (const double start : identities_for(lead.at)) {
      const std::string value = contains(dtype->text, "INT") ? "0" : spell_real(start, 0, *lead.at.source);
      lead.offer(cost++, {replace(*made, fmt::format("pypto.full({}, {}, {})", shape->text, value, dtype->text))});
    }
  }
}

void fill_local_tensor(const Lead& lead, const Expr& tensor, double cost) {
  const Text name = tensor.word, type = element_type(lead.program, tensor);
  for (const Expr* call : lead.program.calls_of("Duplicate")) {
    if (call->argument(0) != nullptr && call->argument(0)->word == name) move_into_loop(lead, *call->statement);
  }
  const auto definitions = lead.program.definitions(name, lead.at);
  std::vector<const Statement*> places;
  for (const Statement* head : lead.program.heads_around(lead.at)) {
    if (head->role == Role::start && (definitions.empty() || !encloses(head->scope, definitions.back()->text)))
      places.push_back(head);
  }
  if (places.empty()) places.push_back(&lead.at);
  for (const Statement* place : places) {
    const Expr& last = lead.at.value.parts.back();
    const bool has_count = lead.kind_of(last) == Kind::integer && lead.moved(*place, 0).can_use(last);
    const std::string count = has_count ? std::string(last.text) : fmt::format("{}.GetSize()", name);
    double own = cost += 0.3;
    for (const double start : identities_for(lead.at)) {
      std::string value = spell_real(start, 0, *lead.at.source);
      if (type != "float") value = fmt::format("static_cast<{}>({})", type, value);
      lead.offer(own, {insert_before(*place,
                                     vector_steps(lead, {fmt::format("Duplicate({}, {}, {});", name, value, count)}))});
      own += 2;
    }
  }
}

void give_valid_shape(const Lead& lead, const Expr& view) {
  const Expr *shape = view.argument(1, "shape"), *offsets = view.argument(2, "offsets");
  if (const Expr* stated = view.argument(SIZE_MAX, "valid_shape")) {
    for (const Expr& length : stated->parts) vary_integer(lead, length, Use::length);
    return;
  }
  if (shape == nullptr || offsets == nullptr) return;
  const auto offer = [&](double cost, Text valid) {
    lead.offer(cost, {append(view, fmt::format("valid_shape={}", valid))});
  };
  for (const Variable& other : lead.visible(Kind::list)) offer(other.is_unused ? 0 : 1.5, other.name);
  for (const Variable& rows : lead.visible(Kind::integer)) {
    for (const Variable& columns : lead.visible(Kind::integer)) {
      if (shape->parts.size() == 2 && (rows.is_unused || columns.is_unused) && rows.name != columns.name)
        offer(rows.is_unused && columns.is_unused ? 0.2 : 1.5, fmt::format("[{}, {}]", rows.name, columns.name));
    }
  }
  for (std::size_t axis = 0; axis < shape->parts.size() && axis < offsets->parts.size() && shape->is(Form::list);
       ++axis) {
    const Text size = shape->parts[axis].text, start = offsets->parts[axis].text;
    Terms lengths = tail_lengths(lead, size);
    for (const Variable& other : lead.visible(Kind::integer)) {
      const bool is_cut = other.definition != nullptr && other.definition->value.is(Form::call, "min");
      lengths.emplace_back((other.is_unused ? 0 : is_cut ? 0.3 : 3) + (start == "0" ? 1 : 0), other.name);
    }
    const std::string whole = fmt::format("{}.shape[{}]", view.parts[1].text, axis);
    if (start != "0")
      lengths.emplace_back(1.5, smaller(join(whole, "-", start, *lead.at.source), size, lead.program, lead.at));
    for (const auto& [cost, length] : lengths)
      offer(cost, fmt::format("{}{}{}", Text(shape->text.begin(), size.begin()), length,
                              Text(size.end(), shape->text.end())));
  }
}

}  // namespace

void initialised(const Lead& lead) {
  if (is_pl(lead.program, lead.at)) pl::initialised(lead);
  if (lead.is_python()) return fill_graph_tensor(lead);
  for (const auto& [scalar, distance] : ingredients(lead.program, {&lead.at.value}, Kind::real)) {
    const Text type = scalar->statement->type;
    if (type.starts_with(kStatic) && !contains(type, "const"))
      lead.offer(0, {respell(type.substr(0, kStatic.size()), "")});
  }
  const auto arguments = lead.at.value.arguments();
  for (const Expr* node : lead.at.nodes()) {
    if (!node->is(Form::name)) continue;
    if (lead.kind_of(*node) == Kind::tensor && !is_global(lead.program, *node) && arguments.size() > 2) {
      const bool accumulates = node != arguments.data() && node->word == arguments[0].word;
      fill_local_tensor(lead, *node, accumulates ? 0 : 2.5);
    }
    const auto definitions = lead.program.definitions(node->word, lead.at);
    const bool is_scalar = lead.kind_of(*node) == Kind::integer || lead.kind_of(*node) == Kind::real;
    for (const Statement* each : definitions) {
      const bool is_set = std::ranges::any_of(definitions, [&](const Statement* other) {
        return other->assignment == "=" && !other->value.mentions(node->word);
      });
      if (is_scalar && !is_set && each->value.text.empty())
        lead.offer(0, {respell(each->target.text, fmt::format("{} = 0", node->word))});

      if (is_scalar && each->value.number() && definitions.size() > 1) move_into_loop(lead, *each);
    }
  }
}

void valid_shape(const Lead& lead) {
  if (is_pl(lead.program, lead.at)) return pl::filled_padding(lead);
  for (const auto& [root, distance] : ingredients(lead.program, {&lead.at.value}, Kind::tensor)) {
    const Lead there = lead.moved(*root->statement, 0.3 * distance);
    for (const Expr* node : root->nodes()) {
      if (node->is(Form::call, "view") && lead.is_python()) give_valid_shape(there, *node);
      const bool is_padded = node->is(Form::call, "sum amax amin") && node->argument(0) != nullptr && distance == 0;
      const Expr* filler = node->is(Form::call, "fillpad") ? node->argument(2, "value") : nullptr;
      if (contains(node->word, "PadExtParams") && node->parts.size() >= 4) filler = &node->parts.back();
      double cost = 1;
      for (const double value : identities_for(lead.at)) {
        const std::string number = spell_real(value, 0, *lead.at.source);
        if (filler != nullptr) there.offer(cost, {replace(*filler, number)});
        if (is_padded)
          there.offer(cost + 1, {replace(node->parts[1], fmt::format(R"(pypto.fillpad({}, "constant", {}))",
                                                                     node->parts[1].text, number))});
        cost += 1;
      }
    }
  }
}

void exact_copy(const Lead& lead) {
  const Expr& copy = lead.at.value;
  if (!copy.is(Form::call, "DataCopy") || copy.arguments().size() != 3 || lead.kind_of(copy.parts[3]) != Kind::integer)
    return;
  const std::string space = library(lead.program, lead.at);
  const Text type = element_type(lead.program, copy.parts[1]), pipe = pipe_of(lead.program, lead.at);
  if (pipe == "V") return;
  const std::string padding =
      pipe == "MTE2" ? fmt::format(", {}DataCopyPadExtParams<{}>{{false, 0, 0, 0}}", space, type) : "";
  const auto offer = [&](double cost, Text params) {
    lead.offer(cost,
               {respell(copy.word, "DataCopyPad"), respell(copy.parts[3].text, fmt::format("{}{}", params, padding))});
  };
  const auto params_for = [&](Text count) {
    return fmt::format("{}DataCopyExtParams{{1, static_cast<uint32_t>({}), 0, 0, 0}}", space,
                       join(count, "*", fmt::format("sizeof({})", type), *lead.at.source));
  };
  for (const Variable& other : lead.visible(Kind::list)) {
    if (!contains(lead.program.type_of(other.name, lead.at), "Pad")) offer(0, other.name);
  }
  offer(0.1, params_for(copy.parts[3].text));
  for (const auto& [source, distance] : ingredients(lead.program, {&copy.parts[3]}, Kind::integer)) {
    for (const Expr* node : source->nodes()) {
      if (node->is(Form::name) && distance < 2 && lead.kind_of(*node) == Kind::integer && lead.can_use(*node))
        offer(2, params_for(node->text));
    }
  }
}

void spared_source(const Lead& lead) {
  if (!is_vector_call(lead.program, lead.at)) return;
  const auto arguments = lead.at.value.arguments();
  const bool is_reduction = contains(lead.at.value.word, "Reduce") && arguments.size() > 3;
  const Expr& spoiled = arguments[is_reduction ? 2 : 0];
  // Which of the later readers want the new value is not known: the first few, or none for a work buffer.
  std::vector<const Expr*> uses{&spoiled};
  for (const Statement* later : lead.program.statements_in(lead.at.scope)) {
    if (is_reduction || !precedes(lead.at.text, later->text) || later->value.is(Form::call, "FreeTensor")) continue;
    for (const Expr* node : later->nodes()) {
      if (node->is(Form::name, spoiled.word)) uses.push_back(node);
    }
  }
  const auto offer = [&](double cost, Text name, const Changes& more) {
    Changes changes;
    for (std::size_t i = 0; i < uses.size() && i < 8; ++i) {
      changes.push_back(replace(*uses[i], name));
      Changes all = changes;
      std::ranges::copy(more, std::back_inserter(all));
      if (i > 0 || is_reduction) lead.offer(cost + 0.1 * static_cast<double>(i), std::move(all));
    }
  };
  for (const Variable& other : lead.visible(Kind::tensor)) {
    const bool is_local = other.definition != nullptr && other.definition->value.is(Form::call, "Get");
    if (is_local && !lead.at.mentions(other.name)) offer(other.is_unused ? 0 : 2, other.name, {});
  }
  if (auto scratch = scratch_like(lead, spoiled, "scratch", element_type(lead.program, spoiled))) {
    scratch->changes.push_back(insert_before(lead.at, {scratch->declaration}));
    offer(0.5, scratch->name, scratch->changes);
  }
}

void written_in_place(const Lead& lead) {
  const Statement& statement = lead.at;
  if (!lead.is_python() || !is_step(statement) || lead.kind_of(statement.value) != Kind::tensor) return;
  const Text name = statement.target.base().word;
  const bool is_there =
      parameter_of(statement.function, name) != nullptr || lead.program.definitions(name, statement).size() > 1;
  if (!is_there || !statement.target.is(Form::name)) return;
  const Text sign = statement.assignment.substr(0, statement.assignment.size() - 1);
  const std::string value =
      sign.empty() ? std::string(statement.value.text) : join(name, sign, statement.value.text, *statement.source);
  lead.offer(0, {respell(statement.text, fmt::format("{}[:] = {}", name, value))});
}

}  // namespace tileprobe::repair::edits
