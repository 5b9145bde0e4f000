#include <algorithm>
#include <cmath>

#include "repair/edits/edits.h"
#include "repair/edits/operations.h"
#include "repair/edits/tensors.h"

namespace tileprobe::repair::edits {
namespace {

// A constant in the evidence has passed through the kernel's type, which may be bf16.
constexpr double kSameConstant = 5e-3;

bool is_near(double a, double b) { return std::abs(a - b) <= kSameConstant * std::abs(b); }

bool is_value(const Lead& lead, const Expr& expr) {
  return lead.kind_of(expr) == Kind::real || lead.kind_of(expr) == Kind::tensor;
}

/// An operand of arithmetic, even if it is written as an integer.
bool is_operand(const Lead& lead, const Expr& expr) {
  if (lead.kind_of(expr) != Kind::integer) return is_value(lead, expr);
  const Expr* user = expr.parent;
  return user != nullptr &&
         (user->is(Form::binary) || user->is(Form::cast) || user->is(Form::call, "pow clip clamp")) &&
         is_value(lead, *user);
}

/// The statement, and the scalar code that gives it its numbers.
std::vector<Ingredient> with_scalars(const Lead& lead) {
  return ingredients(lead.program, {&lead.at.value}, Kind::real);
}

void offer_number(const Lead& lead, double cost, const Expr& old, double value) {
  if (!std::isfinite(value)) return;
  const bool is_whole = lead.kind_of(old) == Kind::integer && is_near(std::round(value), value);
  for (const double within : {1e-6, 1e-3, 0.0}) {
    const std::string text =
        is_whole ? fmt::format("{:.0f}", value) : spell_real(value, within, *old.statement->source);
    lead.offer(cost + (within == 1e-6 ? 0 : 1.5), {replace(old, text)});
  }
}

/// `used` is computed from the literal in some way, so each simple way is tried.
void offer_literals(const Lead& lead, const Expr& literal, double cost, double used, double wanted) {
  const double value = *literal.number();
  if (is_near(value, used)) return offer_number(lead, cost, literal, wanted);
  if (is_near(-value, used)) return offer_number(lead, cost + 0.2, literal, -wanted);
  if (is_near(1 / value, used)) return offer_number(lead, cost + 0.2, literal, 1 / wanted);
  const double ratio = wanted / used;
  for (const double other : {value * ratio, value / ratio, value + wanted - used, value - wanted + used})
    offer_number(lead, cost += 1, literal, other);
  offer_number(lead, cost, literal, value * ratio * ratio);
}

void guess_literals(const Lead& lead, const Expr& literal, double cost) {
  const double value = *literal.number();
  for (const Statement* statement : lead.program.statements()) {
    if (lead.program.is_kernel(*statement) == lead.program.is_kernel(lead.at)) continue;
    for (const Expr* node : statement->nodes()) {
      const auto other = node->is(Form::number) && lead.kind_of(*node) == Kind::real ? node->number() : std::nullopt;
      if (other && (node->parent == nullptr || !node->parent->is(Form::keyword)))
        offer_number(lead, cost + 3, literal, std::copysign(*other, value));
    }
  }
  for (const double other : {value / 10, value * 10, value * 2, value / 2, value == 1 ? 0 : 1.0})
    offer_number(lead, cost + 3.5, literal, other);
}

/// The numbers that the statement takes: each may give way as a whole.
void offer_scalars(const Lead& lead, double used, double wanted) {
  for (const Expr* scalar : largest(lead.program, lead.at, Kind::real)) {
    const auto value = lead.program.value_of(*scalar);
    if (value && !is_near(*value, used)) continue;
    if (is_near(-used, wanted)) lead.offer(0, {replace(*scalar, negated(*scalar))});
    for (const Variable& other : lead.visible(Kind::real)) {
      const auto own = other.value;
      for (const double sign : {1.0, -1.0}) {
        const double cost = own ? -0.1 : other.is_unused ? 1 : 3.5;
        if (!own || is_near(sign * *own, wanted))
          lead.offer(cost, {replace(*scalar, fmt::format("{}{}", sign < 0 ? "-" : "", other.name))});
      }
    }
    offer_number(lead, value ? 1.5 : 5, *scalar, wanted);
  }
}

void respell_operation(const Lead& lead, double cost, const Expr* node, Text word) {
  if (word.empty()) return;
  const std::string used = lead.word("used"), wanted = lead.word("wanted");
  const auto spelt = [&](Operation::Column column) {
    if (column == Operation::pypto || column == Operation::host)
      return lead.is_python() && lead.program.is_kernel(lead.at) == (column == Operation::pypto);
    return true;
  };
  for (const Operation& old : operations()) {
    for (std::size_t column = 0; column < Operation::kColumns; ++column) {
      if (old.spellings[column] != word || !spelt(static_cast<Operation::Column>(column))) continue;
      for (const Operation& other : operations()) {
        const Text spelling = other.spellings[column];
        if (other.family != old.family || spelling.empty() || &other == &old) continue;
        const bool is_told = old.name == used && other.name == wanted;
        const double own = cost + (is_told ? 0 : is_among(other.name, old.mistaken_for) ? 2 : 4.5);
        lead.offer(own, {respell(word, spelling)});
        if (node == nullptr || !node->is(Form::binary)) continue;
        // The same grouping as before, which is what the diagnosis tried.
        const Source& source = *node->statement->source;
        lead.offer(own + 0.1, {replace(*node, join(node->parts[0].text, spelling, node->parts[1].text, source))});
      }
    }
  }
}

bool commutes(const Expr& expr) { return is_among(expr.word, "+ * == != Add Mul Max Min add mul maximum minimum"); }

/// Whether the statement on the line under `key` leaves its result in that variable.
bool is_result_of(const Lead& lead, Text key, Text name) {
  return std::ranges::any_of(lead.statements(key), [&](const Statement* each) {
    if (each->target.base().word == name) return true;
    return each->assignment.empty() && each->value.argument(0) != nullptr && each->value.argument(0)->mentions(name);
  });
}

}  // namespace

void other_constant(const Lead& lead) {
  const auto used = lead.number("used"), wanted = lead.number("wanted");
  const bool is_told = used && wanted && lead.word("edit") == "constant";
  if (is_told) offer_scalars(lead, *used, *wanted);
  std::vector<Ingredient> all = with_scalars(lead);
  for (const Expr* node : lead.at.value.nodes()) {
    if (!node->is(Form::name) || lead.kind_of(*node) != Kind::integer || !is_operand(lead, *node)) continue;
    // A size that serves as a factor stays as it is.
    for (const Variable& other : lead.visible(Kind::integer)) lead.offer(3.5, {replace(*node, other.name)});
  }
  for (const auto& [root, distance] : all) {
    for (const Expr* node : root->nodes()) {
      if (node->is(Form::unary, "-") && is_value(lead, *node)) lead.offer(2.5, {replace(*node, negated(*node))});
      const bool is_digits_only = node->parent != nullptr && node->parent->number();
      if (!node->number() || is_digits_only || (distance == 0 && !is_operand(lead, *node))) continue;
      is_told ? offer_literals(lead, *node, 0.1 * distance, *used, *wanted)
              : guess_literals(lead, *node, 0.2 * distance);
    }
  }
  for (const Expr* scalar : largest(lead.program, lead.at, Kind::real))
    lead.offer(3, {replace(*scalar, negated(*scalar))});
}

void other_operator(const Lead& lead) {
  if (is_pl(lead.program, lead.at)) pl::other_operator(lead);
  for (const auto& [root, distance] : with_scalars(lead)) {
    const Lead there = lead.moved(*root->statement, 0.4 * distance);
    if (root->statement->assignment != "=") respell_operation(there, 0, nullptr, root->statement->assignment);
    for (const Expr* node : root->nodes()) {
      const bool is_mode = node->is(Form::name) && contains(node->text, "CMPMODE");
      if (is_mode || ((node->is(Form::binary) || node->is(Form::call)) && is_value(lead, *node)))
        respell_operation(there, 0, node, node->word);
    }
  }
}

void other_operand(const Lead& lead) {
  for (const auto& [root, distance] : with_scalars(lead)) {
    const Lead there = lead.moved(*root->statement, 0.7 * distance);
    const bool is_vector = is_vector_call(lead.program, there.at);
    for (const Expr* node : root->nodes()) {
      if (!node->is(Form::name) || !is_value(lead, *node)) continue;
      const bool is_destination = is_vector && &root->parts[1].base() == node;
      const bool is_used = node->word == lead.word("used") || is_result_of(lead, "used_line", node->word);
      double cost = (is_used ? 0 : 1) + (is_destination ? 1.5 : 0), farther = 0;
      for (const Variable& other : there.visible(lead.kind_of(*node))) {
        const bool is_alike =
            lead.is_python() || lead.kind_of(*node) == Kind::real ||
            contains(lead.program.type_of(other.name, there.at), "Global") == is_global(lead.program, *node);
        if (!is_alike) continue;
        const bool is_wanted = other.name == lead.word("wanted") || is_result_of(lead, "wanted_line", other.name);
        lead.offer(cost + (is_wanted         ? 0
                           : other.is_unused ? 0.5
                                             : 2.5 + (farther += 0.2)),
                   {replace(*node, other.name)});
      }
    }
  }
}

void swapped_operands(const Lead& lead) {
  for (const auto& [root, distance] : with_scalars(lead)) {
    const double cost = (lead.word("edit") == "swap" ? 0 : 2) + 0.4 * distance;
    for (const Expr* node : root->nodes()) {
      if (commutes(*node) || node->word.starts_with("DataCopy") || contains(node->word, "Reduce")) continue;
      const bool is_pair = node->is(Form::binary) || node->is(Form::choice) || node->is(Form::list);
      const auto operands = is_pair ? std::span(node->parts) : node->arguments();
      const bool skips_first =
          node->is(Form::choice) || (node == root && is_vector_call(lead.program, *root->statement));
      for (std::size_t i = operands.size(); i > (skips_first ? 2U : 1U); --i) {
        const Expr &left = operands[i - 2], &right = operands[i - 1];
        const bool are_alike = is_pair ? is_value(lead, left) || is_value(lead, right)
                                       : is_value(lead, left) && lead.kind_of(left) == lead.kind_of(right);
        if (are_alike && !right.is(Form::keyword)) lead.offer(cost, exchange(left, right));
      }
    }
  }
}

void other_axis(const Lead& lead) {
  if (!lead.is_python()) return;
  for (const Expr* node : lead.at.value.nodes()) {
    if (node->is(Form::name, "True False")) lead.offer(2, {replace(*node, node->word == "True" ? "False" : "True")});
    if (!node->is(Form::call) || lead.kind_of(*node) != Kind::tensor) continue;
    for (const Text flag : {"b_trans", "a_trans"}) {
      if (node->word == "matmul" && !contains(node->text, flag))
        lead.offer(2, {append(*node, fmt::format("{}=True", flag))});
    }
    for (const Expr& argument : node->arguments()) {
      const Expr& axis = argument.is(Form::keyword, "dim axis") ? argument.parts[0] : argument;
      if (!is_among(axis.text, "0 1 2 -1 -2")) continue;
      for (const Text other : {"-1", "0", "1"}) lead.offer(2, {replace(axis, other)});
    }
  }
}

}  // namespace tileprobe::repair::edits
