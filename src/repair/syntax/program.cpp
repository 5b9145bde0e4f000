#include "repair/syntax/program.h"

#include <algorithm>
#include <stdexcept>

namespace tileprobe::repair {
namespace {

constexpr int kLongestChainOfUses = 6;

template <typename T>
std::vector<T> under(const std::multimap<Text, T>& map, Text key) {
  std::vector<T> found;
  for (auto [at, end] = map.equal_range(key); at != end; ++at) found.push_back(at->second);
  return found;
}

/// Whether it brings a name into being that ends with its function.
bool makes_local(const Statement& statement) {
  return statement.function != nullptr && statement.target.is(Form::name) &&
         (statement.source->is_python() || !statement.type.empty());
}

bool reaches(const Statement& local, const Statement& where) {
  return encloses(local.source->is_python() ? local.function->text : local.scope, where.text);
}

}  // namespace

const Parameter* parameter_of(const Function* function, Text name) {
  if (function == nullptr) return nullptr;
  const auto found = std::ranges::find(function->parameters, name, &Parameter::name);
  return found == function->parameters.end() ? nullptr : &*found;
}

Program::Program(const Texts& texts) {
  for (const auto& [path, text] : texts) {
    for (const Statement& statement : sources_.emplace_back(path, text).statements()) {
      statements_.push_back(&statement);
      if (!statement.defined().empty()) definitions_.emplace(statement.defined(), &statement);
      if (!statement.type.empty() && statement.value.is(Form::list))
        calls_.emplace(statement.value.word, &statement.value);
      for (const Expr* node : statement.nodes()) {
        if (node->is(Form::call)) calls_.emplace(node->word, node);
      }
    }
  }
  for (const Source& source : sources_) {
    for (const Function& function : source.functions()) {
      if (function.is_kernel) mark_kernel(function);
    }
  }
}

void Program::mark_kernel(const Function& function) {
  if (std::ranges::count(kernel_, &function) > 0) return;
  kernel_.push_back(&function);
  for (const Statement* statement : statements_in(function.text)) {
    for (const Expr* node : statement->nodes()) {
      const Function* called = node->is(Form::call) ? callee(*node) : nullptr;
      // Not `pypto.softmax` for the test's own `softmax`.
      if (called != nullptr && (node->object() == nullptr || !is_among(node->object()->text, "pypto pl")))
        mark_kernel(*called);
    }
  }
}

std::vector<const Statement*> Program::statements_at(const Location& line) const {
  std::vector<const Statement*> found;
  for (const Statement* each : statements_) {
    const Source& source = *each->source;
    if (source.path() == line.file && source.line_of(each->text) <= line.line &&
        line.line <= source.line_of(each->text.substr(each->text.size())))
      found.push_back(each);
  }
  return found;
}

std::vector<const Statement*> Program::statements_in(Text part) const {
  std::vector<const Statement*> found;
  std::ranges::copy_if(statements_, std::back_inserter(found),
                       [&](const Statement* each) { return encloses(part, each->text); });
  return found;
}

std::vector<const Statement*> Program::heads_around(const Statement& statement) const {
  std::vector<const Statement*> found;
  for (const Statement& head : statement.source->statements()) {
    if ((head.is_loop() || head.role == Role::branch) && encloses(head.scope, statement.text)) found.push_back(&head);
  }
  std::ranges::reverse(found);
  return found;
}

const Source& Program::source_of(Text part) const {
  const auto found = std::ranges::find_if(sources_, [&](const Source& each) { return encloses(each.text(), part); });
  if (found == sources_.end()) throw std::logic_error("a text that belongs to no source");
  return *found;
}

std::vector<const Expr*> Program::calls_of(Text name) const { return under(calls_, name); }

const Function* Program::callee(const Expr& call) const {
  const Function* found = nullptr;
  for (const Source& source : sources_) {
    for (const Function& function : source.functions()) {
      if (function.name != call.word) continue;
      // `module.add[8](x, y)` is a launch, even in a test that has an `add` of its own.
      const bool is_indexed = call.is(Form::call) && call.parts[0].is(Form::index);
      if (is_indexed && function.is_entry) return &function;
      if (found == nullptr && source.language() == call.statement->source->language()) found = &function;
    }
  }
  return found;
}

std::vector<const Statement*> Program::definitions(Text name, const Statement& where) const {
  std::vector<const Statement*> all = under(definitions_, name);
  std::erase_if(all, [&](const Statement* each) { return each->source->language() != where.source->language(); });
  const auto is_local_to = [&](const Statement& user) {
    return parameter_of(user.function, name) != nullptr ||
           std::ranges::any_of(all, [&](const Statement* each) { return makes_local(*each) && reaches(*each, user); });
  };
  const bool is_local = is_local_to(where);
  std::vector<const Statement*> found;
  for (const Statement* each : all) {
    const bool is_same = makes_local(*each) ? reaches(*each, where) : each->function == where.function;
    const bool is_hidden = parameter_of(where.function, name) != nullptr && each->function != where.function;
    if (is_local ? is_same && !is_hidden : each->target.is(Form::member) || !is_local_to(*each)) found.push_back(each);
  }
  const auto later = std::ranges::stable_partition(
      found, [&](const Statement* each) { return each->source == where.source && precedes(each->text, where.text); });
  std::reverse(found.begin(), later.begin());
  return found;
}

std::vector<const Expr*> Program::origins(const Expr& name) const {
  if (!name.is(Form::member)) return origins(name.word, *name.statement);
  std::vector<const Expr*> found;
  for (const Statement* each : under(definitions_, name.word)) {
    if (!makes_local(*each) && !each->assignment.empty()) found.push_back(&each->value);
  }
  return found;
}

std::vector<const Expr*> Program::origins(Text name, const Statement& where) const {
  std::vector<const Expr*> found;
  for (const Statement* each : definitions(name, where)) {
    if (!each->value.text.empty()) found.push_back(&each->value);
  }
  const Parameter* parameter = parameter_of(where.function, name);
  if (parameter == nullptr) return found;
  const auto position = static_cast<std::size_t>(parameter - where.function->parameters.data());
  for (const Expr* call : calls_of(where.function->name)) {
    if (callee(*call) != where.function) continue;
    if (call->is(Form::list) && position < call->parts.size()) found.push_back(&call->parts[position]);
    if (const Expr* passed = call->argument(position, name)) found.push_back(passed);
  }
  return found;
}

Text Program::type_of(Text name, const Statement& where) const {
  for (const Statement* each : definitions(name, where)) {
    if (!each->type.empty()) return each->type;
  }
  const Parameter* parameter = parameter_of(where.function, name);
  return parameter != nullptr ? parameter->type : Text();
}

const std::vector<Variable>& Program::visible(const Statement& where) const {
  const auto known = visible_.find(&where);
  return known != visible_.end() ? known->second : visible_[&where] = list_visible(where);
}

std::vector<Variable> Program::list_visible(const Statement& where) const {
  std::vector<Variable> found;
  const auto add = [&](Text name, Text extent, const Statement* definition) {
    if (name.empty() || std::ranges::count(found, name, &Variable::name) > 0) return;
    const auto is_read = [&](const Statement* each) {
      const auto arguments = each->value.arguments();
      const bool is_destination = !each->source->is_python() && arguments.size() >= 3 && arguments[0].word == name &&
                                  each->assignment.empty() && !each->value.word.starts_with("DataCopy") &&
                                  callee(each->value) == nullptr;
      return (!is_destination && each->value.mentions(name)) ||
             (each->defined() != name && each->target.mentions(name));
    };
    found.push_back({name, kind_of_name(name, where, 0), std::ranges::none_of(statements_in(extent), is_read),
                     definition, value_of_name(name, where, 0)});
  };
  const auto& all = where.source->statements();
  for (auto each = all.rbegin(); each != all.rend(); ++each) {
    const bool is_earlier = precedes(each->text, where.text) || (each->role == Role::start && &*each != &where);
    if (makes_local(*each) && is_earlier && reaches(*each, where) && !precedes(where.text, each->text))
      add(each->defined(), where.source->is_python() ? each->function->text : each->scope, &*each);
  }
  if (where.function != nullptr) {
    for (const Parameter& parameter : where.function->parameters) add(parameter.name, where.function->text, nullptr);
  }
  for (auto each = all.rbegin(); each != all.rend(); ++each) {
    const bool declares = where.source->is_python() || !each->type.empty() || each->text.starts_with('#');
    // A tensor at the top of a Python file is an annotation or the test's data.
    const bool is_foreign = where.source->is_python() && is_kernel(where) && kind_of(each->value) == Kind::tensor;
    if (each->function == nullptr && declares && !is_foreign && encloses(each->scope, where.text) && &*each != &where &&
        (where.function != nullptr || precedes(each->text, where.text)))
      add(each->defined(), each->scope, &*each);
  }
  return found;
}

bool Program::is_kernel(const Statement& statement) const {
  return std::ranges::any_of(kernel_, [&](const Function* each) { return encloses(each->text, statement.text); });
}

bool Program::serves_only_kernel(Text part, int depth) const {
  if (std::ranges::any_of(kernel_, [&](const Function* each) { return encloses(each->text, part); })) return true;
  const Source& source = source_of(part);
  const auto holder = std::ranges::find_if(source.statements(), [&](const Statement& each) {
    return encloses(each.value.text, part) || (!source.is_python() && encloses(each.text, part));
  });
  if (holder == source.statements().end() || depth > kLongestChainOfUses) return false;
  for (const Expr* node : holder->nodes()) {
    const Function* called = node->is(Form::call) && encloses(node->text, part) ? callee(*node) : nullptr;
    if (called != nullptr && called->is_entry) return true;
  }
  const Text name = holder->defined();
  const bool is_data = kind_of(holder->value) == Kind::tensor || holder->is_loop();
  if (name.empty() || is_data) return false;
  const Text extent = makes_local(*holder) ? holder->function->text : Text();
  for (const Source& other : sources_) {
    const Words& words = other.words();
    for (std::size_t at = 0; at < words.size() && other.language() == source.language(); ++at) {
      const Text word = words[at];
      if (word != name || words[at + 1] == "=" || encloses(holder->text, word)) continue;
      if ((extent.empty() || encloses(extent, word)) && !serves_only_kernel(word, depth + 1)) return false;
    }
  }
  return true;
}

}  // namespace tileprobe::repair
