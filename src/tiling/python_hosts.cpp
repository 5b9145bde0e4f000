#include "tiling/python_hosts.h"

#include "tiling/panel.h"

namespace tileprobe::tiling {
namespace {

bool is_launch(const Program& program, const Expr& expr) {
  if (!expr.is(Form::call) || !expr.parts.front().is(Form::index)) return false;
  const repair::Function* kernel = program.callee(expr);
  return kernel == nullptr || !program.source_of(kernel->text).is_python();
}

}  // namespace

bool packs_numbers(const Expr& call) { return call.is(Form::call, "pack array asarray tensor"); }

std::set<const Statement*> python_behind_launches(const Program& program) {
  std::vector<const Statement*> host;
  for (const Statement* statement : program.statements()) {
    if (statement->source->is_python() && !program.is_kernel(*statement)) host.push_back(statement);
  }
  std::set<const Statement*> found;
  std::vector<const Statement*> waiting;
  const auto add = [&](const Statement* statement) {
    const Expr& value = statement->value;
    const bool makes_data = value.is(Form::call) && value.object() != nullptr && !packs_numbers(value) &&
                            !is_launch(program, value) && program.kind_of(value) == repair::Kind::tensor;
    if (statement->source->is_python() && !makes_data && found.insert(statement).second) waiting.push_back(statement);
  };
  for (const Statement* statement : host) {
    if (is_launch(program, statement->value)) add(statement);
  }
  while (!waiting.empty()) {
    const Statement* user = waiting.back();
    waiting.pop_back();
    for (const Expr* node : user->value.nodes()) {
      const repair::Function* called = node->is(Form::call) ? program.callee(*node) : nullptr;
      if (node->is(Form::name)) {
        for (const Expr* origin : program.origins(*node)) add(origin->statement);
      }
      for (const Statement* other : host) {
        const bool returns_it = called != nullptr && other->function == called && other->role == Role::result;
        // `tiling.rows = ...`, `tiling["rows"] = ...` and `blocks, tiling = ...`
        const bool fills_it = node->is(Form::name) && other->function == user->function &&
                              !other->target.is(Form::name) && other->target.mentions(node->word);
        if (returns_it || fills_it) add(other);
      }
    }
  }
  return found;
}

}  // namespace tileprobe::tiling
