#include "tiling/panel.h"

#include <fmt/core.h>

#include <algorithm>

#include "tiling/python_hosts.h"

namespace tileprobe::tiling {
namespace {

using repair::contains;
using repair::encloses;
using repair::is_among;
using repair::Kind;

constexpr int kDeepestConstant = 64;
constexpr Text kByteOrderMark = "\xEF\xBB\xBF";
constexpr Text kPrelude = "#include \"tileprobe/dial.h\"\n#line 1\n";

/// Whether the reader has understood it, as far as the brackets of its calls.
bool is_understood(const Expr& expr) {
  if (expr.is(Form::call) || expr.is(Form::index)) return is_understood(expr.parts.front());
  return !expr.is(Form::other) && std::ranges::all_of(expr.parts, is_understood);
}

std::optional<std::int64_t> size_of_type(Text type) {
  constexpr Text kBySize[] = {"char bool int8_t uint8_t", "half bfloat16_t aclFloat16 short int16_t uint16_t",
                              "float int int32_t uint32_t", "double size_t int64_t uint64_t"};
  for (std::size_t i = 0; i < std::size(kBySize); ++i) {
    if (is_among(type, kBySize[i])) return std::int64_t{1} << i;
  }
  return std::nullopt;
}

}  // namespace

Location location_of(const Statement& statement, Text part) {
  return {statement.source->path(), statement.source->line_of(part)};
}

Panel::Panel(const Texts& texts) : program_(texts) {
  const std::set<const Statement*> launching = python_behind_launches(program_);
  for (const Statement* statement : program_.statements()) {
    if (!statement->source->is_python() || launching.contains(statement)) add_statement(*statement);
  }
}

void Panel::add_statement(const Statement& statement) {
  const Expr& value = statement.value;
  if (statement.source->is_python()) return add(value, !statement.assignment.empty() || statement.role == Role::result);
  const bool is_constant = statement.function == nullptr || contains(statement.type, "constexpr") ||
                           (contains(statement.type, "const") && program_.value_of(value));
  if (is_constant) {
    if (statement.assignment.empty() || repair::is_real_type(statement.type) || !constant_value(value)) return;
    constants_.insert(&statement);
    return add(value, true);
  }
  if (!statement.type.empty() && statement.assignment.empty() && value.text.starts_with('[')) return;
  const bool is_stored = !statement.assignment.empty() || statement.role == Role::result;
  const bool is_integer = !statement.target.text.empty() && program_.kind_of(statement.target) == Kind::integer;
  const bool is_pair =
      value.is(Form::call) && value.arguments().size() == 2 && program_.kind_of(value) == Kind::integer;
  add(value, is_stored && (is_integer || is_pair || may_be_integer(value)));
}

bool Panel::may_be_integer(const Expr& argument) const {
  if (argument.statement->source->is_python()) return program_.kind_of(argument) <= Kind::integer;
  if (argument.is(Form::call)) return argument.arguments().size() == 2 && program_.kind_of(argument) == Kind::integer;
  // A 0 may be a null pointer.
  if (argument.is(Form::number, "0")) return argument.parent != nullptr && argument.parent->arguments().size() == 1;
  return program_.kind_of(argument) == Kind::integer || (argument.is(Form::member) && argument.parent == nullptr);
}

void Panel::add(const Expr& expr, bool is_wanted) {
  const bool is_operation = is_arithmetic(expr) || expr.is(Form::binary, "< <= > >=");
  const bool is_whole = is_understood(expr);
  const bool is_value = is_variable(expr) || expr.is(Form::number) || expr.is(Form::call) || expr.is(Form::index) ||
                        expr.is(Form::cast) || expr.is(Form::choice) || expr.is(Form::unary, "-");
  if (is_whole && (is_operation || (is_wanted && is_value))) {
    numbers_[&expr] = size();
    dials_.push_back(&expr);
  }
  if (expr.is(Form::call, "sizeof alignof decltype offsetof static_assert asm")) return;
  for (const Expr& part : expr.parts) {
    const bool is_first = &part == expr.parts.data();
    const bool is_argument = expr.is(Form::list) || (!expr.arguments().empty() && !is_first);
    if (is_argument || expr.is(Form::keyword)) {
      add(part, may_be_integer(part));
    } else if (is_whole) {
      const bool is_handed_on = expr.is(Form::cast) || (expr.is(Form::choice) && !is_first);
      add(part, is_operation || (is_wanted && (expr.is(Form::group) || (is_handed_on && may_be_integer(part)))));
    }
  }
}

int Panel::dial_of(const Expr& expr) const {
  if (expr.is(Form::group)) return dial_of(expr.parts.front());
  const auto found = numbers_.find(&expr);
  return found == numbers_.end() ? -1 : found->second;
}

int Panel::root_of(int dial) const {
  for (const Expr* outer = dials_[dial]->parent; outer != nullptr; outer = outer->parent) {
    if (outer->is(Form::group)) continue;
    if (!numbers_.contains(outer) || outer->is(Form::binary, "< <= > >=") || packs_numbers(*outer)) break;
    dial = numbers_.at(outer);
  }
  return dial;
}

Location Panel::location(int dial) const { return location_of(*dials_[dial]->statement, dials_[dial]->text); }

Texts Panel::texts(const Changes& changes) const {
  Changes all;
  std::set<const repair::Source*> sources;
  // The text takes insertions at one place in this order: an outer dial opens before an inner one.
  for (int dial = 0; dial < size(); ++dial) {
    const Expr& expr = *dials_[dial];
    const Statement& statement = *expr.statement;
    const auto is_touched = [&](const repair::Change& change) {
      return encloses(statement.text, change.where) || encloses(change.where, statement.text);
    };
    if (is_constant(dial) || spared_.contains(&statement) || std::ranges::any_of(changes, is_touched)) continue;
    const bool is_python = statement.source->is_python();
    // With a sign, a bit field or a constant that has no address is a plain number.
    const bool takes_sign = is_variable(expr) && expr.parent != nullptr && expr.parent->is(Form::binary) &&
                            program_.kind_of(expr) == Kind::integer;
    if (!is_python && sources.insert(statement.source).second) {
      const Text text = statement.source->text();
      all.push_back(
          {text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0, 0), std::string(kPrelude)});
    }
    all.push_back({expr.text.substr(0, 0),
                   is_python ? fmt::format("_tileprobe_dial({}, ", dial)
                             : fmt::format(" ::tileprobe::glue::dial({}, {}", dial, takes_sign ? "+" : "")});
    all.push_back({expr.text.substr(expr.text.size()), ")"});
  }
  all.insert(all.end(), changes.begin(), changes.end());
  return repair::apply(program_, std::move(all));
}

bool Panel::spare(const Location& line) {
  bool has_dials = false;
  for (const Statement* statement : program_.statements_at(line)) {
    const bool holds_one = std::ranges::count(dials_, statement, &Expr::statement) > 0;
    has_dials |= holds_one && spared_.insert(statement).second;
  }
  return has_dials;
}

const Statement* Panel::constant_named(const Expr& name) const {
  if (!name.is(Form::name) || name.statement->source->is_python()) return nullptr;
  const auto [known, is_new] = named_.try_emplace(&name, nullptr);
  if (!is_new) return known->second;
  const std::vector<const Statement*> found = program_.definitions(name.word, *name.statement);
  if (found.empty() || found.front()->assignment.empty()) return nullptr;
  const Statement& definition = *found.front();
  return known->second = contains(definition.type, "const") || definition.text.starts_with('#') ? &definition : nullptr;
}

std::optional<std::int64_t> Panel::constant_value(const Expr& expr, const Expr* changed, std::int64_t value) const {
  if (&expr == changed) return value;
  if (depth_ > kDeepestConstant) return std::nullopt;
  const auto inner = [&](const Expr& part) {
    ++depth_;
    const std::optional<std::int64_t> result = constant_value(part, changed, value);
    --depth_;
    return result;
  };
  if (const auto number = expr.number();
      number && program_.kind_of(expr) == Kind::integer && std::abs(*number) < 0x1p53)
    return static_cast<std::int64_t>(*number);
  if (expr.is(Form::group) || expr.is(Form::cast)) return inner(expr.parts.front());
  if (expr.is(Form::call, "sizeof") && expr.arguments().size() == 1) return size_of_type(expr.parts[1].word);
  if (const Statement* definition = constant_named(expr)) return inner(definition->value);
  if (!is_arithmetic(expr)) return std::nullopt;
  const auto left = inner(expr.parts[0]), right = left ? inner(expr.parts[1]) : std::nullopt;
  if (!left || !right) return std::nullopt;
  return compute(step_of(expr.word), *left, *right);
}

Rules Panel::rules_for_constant(int dial, std::int64_t value) const {
  const Expr* changed = dials_[dial];
  for (const Statement* constant : constants_) {
    if (constant_value(constant->value, changed, value) == constant_value(constant->value)) continue;
    for (const Statement* statement : program_.statements()) {
      const auto takes_it = [&](const Expr* node) { return contains(node->types, constant->defined()); };
      if (contains(statement->type, constant->defined()) || std::ranges::any_of(statement->nodes(), takes_it))
        return {};
    }
  }
  Rules rules;
  for (int use = 0; use < size(); ++use) {
    if (is_constant(use) || constant_named(*dials_[use]) == nullptr) continue;
    const auto turned = constant_value(*dials_[use], changed, value);
    if (turned && turned != constant_value(*dials_[use])) rules.push_back({use, Step::first, {.constant = *turned}});
  }
  return rules;
}

std::set<const Statement*> Panel::constants_in_use(const Run& run) const {
  std::set<const repair::Function*> entered;
  for (int dial = 0; dial < size(); ++dial) {
    if (!is_constant(dial) && run.readings[dial].count > 0) entered.insert(dials_[dial]->statement->function);
  }
  std::set<Text> names;
  const auto take_names = [&](const Statement& statement) {
    for (const Expr* node : statement.nodes()) names.insert(node->word);
  };
  std::set<const Statement*> used;
  for (const Statement* statement : program_.statements()) {
    if (statement->function == nullptr || !entered.contains(statement->function)) continue;
    take_names(*statement);
    if (constants_.contains(statement)) used.insert(statement);
  }
  const auto is_reached = [&](const Statement* constant) {
    if (!names.contains(constant->defined()) || !used.insert(constant).second) return false;
    take_names(*constant);
    return true;
  };
  while (std::ranges::count_if(constants_, is_reached) > 0) continue;
  return used;
}

void Panel::read_constants(Run& run) const {
  std::vector<Reading>& readings = run.readings;
  if (std::ssize(readings) != size()) return;
  // A constant at the top of a file is the kernel's if the kernel uses it.
  std::set<const Statement*> of_kernel;
  const auto claim = [&](const Statement& user) {
    bool is_new = false;
    for (const Expr* node : user.nodes()) {
      if (const Statement* constant = constant_named(*node)) is_new |= of_kernel.insert(constant).second;
    }
    return is_new;
  };
  for (const Statement* statement : program_.statements()) {
    if (!program_.is_kernel(*statement)) continue;
    of_kernel.insert(statement);
    claim(*statement);
  }
  const auto claims = [&](const Statement* constant) { return of_kernel.contains(constant) && claim(*constant); };
  while (std::ranges::count_if(constants_, claims) > 0) continue;
  const std::set<const Statement*> used = constants_in_use(run);
  for (int dial = 0; dial < size(); ++dial) {
    const auto value = used.contains(dials_[dial]->statement) ? constant_value(*dials_[dial]) : std::nullopt;
    if (!value) continue;
    readings[dial] = {.count = 1, .least = *value, .most = *value, .samples = {*value}};
    readings[dial].in_kernel = of_kernel.contains(dials_[dial]->statement);
  }
}

}  // namespace tileprobe::tiling
