#include "repair/edits/lead.h"

#include <algorithm>

namespace tileprobe::repair {
namespace {

constexpr int kFarthestIngredient = 6;
constexpr std::size_t kMostIngredients = 40;

}  // namespace

std::string word_in(const Finding& finding, Text key) {
  for (const auto& [name, value] : finding.evidence) {
    if (name == key && std::holds_alternative<std::string>(value)) return std::get<std::string>(value);
  }
  return {};
}

std::optional<double> number_in(const Finding& finding, Text key) {
  for (const auto& [name, value] : finding.evidence) {
    if (name == key && std::holds_alternative<double>(value)) return std::get<double>(value);
    if (name == key && std::holds_alternative<std::int64_t>(value)) return std::get<std::int64_t>(value);
  }
  return std::nullopt;
}

std::vector<Variable> Lead::visible(Kind kind) const {
  std::vector<Variable> found = program.visible(at);
  std::erase_if(found, [&](const Variable& each) { return each.kind != kind; });
  return found;
}

bool Lead::can_use(const Expr& expr) const {
  return std::ranges::all_of(expr.nodes(), [&](const Expr* node) {
    const bool is_variable = node->is(Form::name) && kind_of(*node) != Kind::unknown;
    return !is_variable || std::ranges::count(program.visible(at), node->word, &Variable::name) > 0;
  });
}

std::vector<const Statement*> Lead::statements(Text key) const {
  return program.statements_at({at.source->path(), static_cast<int>(number(key).value_or(0))});
}

std::vector<Ingredient> ingredients(const Program& program, const std::vector<const Expr*>& roots, Kind kind) {
  std::vector<Ingredient> found;
  const auto add = [&](const Expr* expr, int distance) {
    if (found.size() < kMostIngredients && std::ranges::count(found, expr, &Ingredient::expr) == 0)
      found.push_back({expr, distance});
  };
  for (const Expr* root : roots) add(root, 0);
  for (std::size_t i = 0; i < found.size() && found[i].distance < kFarthestIngredient; ++i) {
    const auto [expr, distance] = found[i];
    for (const Expr* node : expr->nodes()) {
      if (!node->is(Form::name) && !node->is(Form::member)) continue;
      if (const Kind own = program.kind_of(*node); own != kind && own != Kind::list) continue;
      for (const Expr* origin : program.origins(*node)) {
        // A number that is only handed on is no step further.
        add(origin, distance + (expr->is(Form::name) && distance > 0 ? 0 : 1));
      }
    }
  }
  return found;
}

std::vector<const Expr*> largest(const Program& program, const Statement& statement, Kind kind) {
  std::vector<const Expr*> found;
  for (const Expr* node : statement.nodes()) {
    const auto holds_it = [&](const Expr* outer) { return encloses(outer->text, node->text); };
    const bool is_whole_call = node == &statement.value && node->is(Form::call) && statement.assignment.empty();
    if (!node->is(Form::keyword) && !is_whole_call && program.kind_of(*node) == kind &&
        std::ranges::none_of(found, holds_it))
      found.push_back(node);
  }
  return found;
}

}  // namespace tileprobe::repair
