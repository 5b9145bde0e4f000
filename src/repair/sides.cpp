#include "repair/sides.h"

#include <algorithm>

namespace tileprobe::repair {
namespace {

/// Whether a change lies in a tensor that the test computes or passes.
bool touches_data(const Program& program, const Change& change) {
  const Source& source = program.source_of(change.where);
  for (const Statement* statement : program.statements_at({source.path(), source.line_of(change.where)})) {
    if (program.is_kernel(*statement)) continue;
    for (const Expr& argument : statement->value.arguments()) {
      if (encloses(argument.text, change.where) && program.kind_of(argument) == Kind::tensor) return true;
    }
  }
  return false;
}

/// Whether a change brings in a tensor that a launch may have written, or one that is made from it.
bool takes_result(const Program& program, const Change& change) {
  std::vector<Text> results;
  for (const Statement* statement : program.statements()) {
    if (program.is_kernel(*statement)) continue;
    const Function* kernel = statement->value.is(Form::call) ? program.callee(statement->value) : nullptr;
    const bool is_launch = kernel != nullptr && kernel->is_entry;
    if (is_launch || std::ranges::any_of(results, [&](Text name) { return statement->value.mentions(name); }))
      results.push_back(statement->defined());
    for (const Expr* node : statement->value.nodes()) {
      if (is_launch && node->is(Form::name) && program.kind_of(*node) == Kind::tensor) results.push_back(node->word);
    }
  }
  const Language language = program.source_of(change.where).language();
  const Words added(change.text, language), removed(change.where, language);
  return std::ranges::any_of(results, [&](Text name) {
    return !name.empty() && std::ranges::count(added.all(), name) > std::ranges::count(removed.all(), name);
  });
}

/// Only its golden is a part of the reference.
bool touches_comparison(const Program& program, const Report& report, const Change& change) {
  for (const ComparisonResult& result : report.comparisons) {
    if (!result.location) continue;
    for (const Statement* statement : program.statements_at(*result.location)) {
      if (!encloses(statement->text, change.where) && !encloses(change.where, statement->text)) continue;
      const Expr* golden = statement->value.argument(1, "expected desired");
      if (golden == nullptr || !encloses(golden->text, change.where)) return true;
    }
  }
  return false;
}

}  // namespace

bool is_on_kernels_side(const Program& program, const Candidate& candidate) {
  // These remedies are about what a launch is given, and write nothing else.
  if (candidate.cause == Cause::argument_mismatch || candidate.cause == Cause::stale_state) return true;
  return std::ranges::all_of(candidate.changes, [&](const Change& change) {
    // A new member of the kernel's class stands between its methods.
    const bool declares =
        change.where.empty() && !program.source_of(change.where).is_python() && contains(change.text, "TBuf<");
    return declares || (program.serves_only_kernel(change.where) && !touches_data(program, change));
  });
}

bool is_on_references_side(const Program& program, const Report& report, const Candidate& candidate) {
  return std::ranges::none_of(candidate.changes, [&](const Change& change) {
    return program.serves_only_kernel(change.where) || touches_comparison(program, report, change) ||
           takes_result(program, change);
  });
}

}  // namespace tileprobe::repair
