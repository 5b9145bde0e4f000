#include <algorithm>
#include <ranges>

#include "repair/edits/edits.h"
#include "repair/edits/integers.h"
#include "repair/edits/tensors.h"

namespace tileprobe::repair::edits {
namespace {

bool is_offset(const Expr& expr) {
  for (const Expr* inner = &expr; inner->parent != nullptr; inner = inner->parent) {
    const Expr& outer = *inner->parent;
    if (outer.is(Form::slice) || outer.is(Form::index)) return true;
    if (outer.is(Form::call, "SetGlobalBuffer GetValue SetValue")) return inner == outer.argument(0);
    if (outer.is(Form::call, "load store")) return inner == outer.argument(1) || inner->is(Form::keyword, "offsets");
    if (outer.is(Form::call, "view slice"))
      return inner == outer.argument(2) || inner->is(Form::keyword, "offsets offset");
    if (outer.is(Form::call, "assemble")) return true;
  }
  return false;
}

/// The statement's integers of one use, with those that place the tensors in it.
std::vector<const Expr*> integers_of(const Lead& lead, Use use) {
  std::vector<const Statement*> statements{&lead.at};
  for (const Expr* node : lead.at.nodes()) {
    if (!node->is(Form::name) || lead.kind_of(*node) != Kind::tensor || lead.is_python()) continue;
    for (const Expr* call : calls_on(lead.program, node->word, "SetGlobalBuffer")) {
      if (use == Use::offset) statements.push_back(call->statement);
    }
  }
  std::vector<const Expr*> found;
  for (const Statement* statement : statements) {
    const bool is_scalar_code = lead.kind_of(statement->value) == Kind::integer;
    for (const Expr* root : largest(lead.program, *statement, Kind::integer)) {
      if (is_scalar_code || is_offset(*root) == (use == Use::offset)) found.push_back(root);
    }
    for (const Expr* node : statement->nodes()) {
      if (node->is(Form::name) && lead.kind_of(*node) == Kind::list && is_offset(*node) == (use == Use::offset))
        found.push_back(node);
    }
  }
  return found;
}

void vary_all(const Lead& lead, const std::vector<const Expr*>& roots, Use use) {
  for (const auto& [root, distance] : ingredients(lead.program, roots, Kind::integer)) {
    const Lead there = lead.moved(*root->statement, 0.3 * distance);
    for (const Expr* part : largest(lead.program, there.at, Kind::integer)) {
      if (encloses(root->text, part->text)) vary_integer(there, *part, use);
    }
    const Expr* pair = root->is(Form::list) ? root : root->parent;
    if (pair != nullptr && pair->is(Form::list) && pair->parts.size() == 2)
      there.offer(1.5, exchange(pair->parts[0], pair->parts[1]));
    const Text type = lead.program.type_of(there.at.defined(), there.at);
    for (const Text narrow : {"int8_t", "int16_t"}) {
      if (type.ends_with(narrow)) there.offer(-0.5, {respell(type.substr(type.size() - narrow.size()), "int32_t")});
    }
  }
}

/// The bounds of the loops around the statement, and around the calls of its function.
std::vector<const Expr*> bounds_around(const Lead& lead) {
  std::vector<const Statement*> inner{&lead.at};
  std::vector<const Expr*> bounds;
  for (std::size_t i = 0; i < inner.size() && i < 8; ++i) {
    for (const Statement* head : lead.program.heads_around(*inner[i])) bounds.push_back(&head->value);
    if (inner[i]->function == nullptr || inner[i]->function->is_entry) continue;
    for (const Expr* call : lead.program.calls_of(inner[i]->function->name)) inner.push_back(call->statement);
  }
  return bounds;
}

/// `xGm` where `xGm[offset]` is wanted, and a pointer that no core moves.
void add_offsets(const Lead& lead) {
  for (const Expr* node : lead.at.nodes()) {
    if (lead.is_python() || !node->is(Form::name) || lead.kind_of(*node) != Kind::tensor) continue;
    const bool is_whole = node->parent != nullptr && node->parent->is(Form::call) && node != node->parent->parts.data();
    for (const auto& [cost, term] : is_whole ? offset_terms(lead) : Terms())
      lead.offer(cost + (is_global(lead.program, *node) ? 0.5 : 2.5),
                 {replace(*node, fmt::format("{}[{}]", node->text, term))});
    for (const Expr* call : calls_on(lead.program, node->word, "SetGlobalBuffer")) {
      const Expr* pointer = call->argument(0);
      const Lead there = lead.moved(*call->statement, 1);
      if (pointer == nullptr) continue;
      if (pointer->is(Form::binary)) there.offer(2.5, {replace(*pointer, pointer->parts[0].text)});
      for (const auto& [cost, term] : pointer->is(Form::binary) ? Terms() : offset_terms(there))
        there.offer(cost, {replace(*pointer, join(pointer->text, "+", term, *lead.at.source))});
    }
  }
}

/// The last core or tile may have nothing to do.
void skip_empty_share(const Lead& lead, const std::vector<const Expr*>& roots) {
  for (const auto& [root, distance] : ingredients(lead.program, roots, Kind::integer)) {
    const Statement& statement = *root->statement;
    const bool may_be_negative =
        contains(root->text, " - ") && root->is(Form::choice) && !contains(statement.type, "uint");
    if (!may_be_negative || statement.source->is_python() || statement.type.empty() || statement.function == nullptr)
      continue;
    const Text leave = lead.program.heads_around(statement).empty() ? "return" : "break";
    lead.offer(lead.word("check").empty() ? 3 : 1,
               {insert_after(statement, {fmt::format("if ({} <= 0) {};", statement.defined(), leave)})});
  }
}

}  // namespace

void other_offset(const Lead& lead) {
  vary_all(lead, integers_of(lead, Use::offset), Use::offset);
  vary_all(lead.moved(lead.at, 2), bounds_around(lead), Use::length);
  add_offsets(lead);
}

void other_length(const Lead& lead) {
  const std::vector<const Expr*> lengths = integers_of(lead, Use::length);
  vary_all(lead, lengths, Use::length);
  vary_all(lead.moved(lead.at, 0.7), bounds_around(lead), Use::length);
  skip_empty_share(lead, lengths);
  // A count that is too small shows only where the rest is read.
  double earlier = 1;
  for (const Statement* writer : lead.program.statements_in(lead.at.scope) | std::views::reverse) {
    if (!precedes(writer->text, lead.at.text) || writer->value.arguments().size() < 3 || lead.is_python()) continue;
    const Lead there = lead.moved(*writer, earlier += 0.1);
    for (const Expr* count : integers_of(there, Use::length)) {
      if (count->is(Form::binary)) vary_integer(there, *count, Use::length);
    }
  }
}

void other_buffer_size(const Lead& lead) {
  std::vector<const Expr*> allocations;
  for (const Expr* node : lead.at.nodes()) {
    if (node->is(Form::call, "InitBuffer") && node->arguments().size() > 1) allocations.push_back(node);
    const bool is_tensor = node->is(Form::name) && lead.kind_of(*node) == Kind::tensor && !lead.is_python();
    if (const Expr* call = is_tensor ? allocation_of(lead.program, *node) : nullptr) allocations.push_back(call);
  }
  const bool is_too_large = lead.finding.cause == Cause::buffer_capacity;
  for (const Expr* call : allocations) {
    const Lead there = lead.moved(*call->statement, call->statement == &lead.at ? 0 : 1);
    const Expr& bytes = call->parts.back();
    vary_all(there, {&bytes}, Use::bytes);
    there.offer(2, {replace(bytes, join(bytes.text, is_too_large ? "/" : "*", "2", *lead.at.source))});
    if (call->arguments().size() == 3) there.offer(2, {replace(call->parts[2], is_too_large ? "1" : "2")});
  }
}

}  // namespace tileprobe::repair::edits
