#include "repair/edits/integers.h"

#include <algorithm>
#include <cmath>

#include "repair/edits/tensors.h"

namespace tileprobe::repair {
namespace {

constexpr std::pair<Text, Text> kIntegerSlips[] = {
    {"-", "+"}, {"+", "-"},  {"/", "%"},  {"//", "%"}, {"%", "/"},  {"+", "*"}, {"*", "+"},
    {"*", "/"}, {"<=", "<"}, {"<", "<="}, {">", ">="}, {">=", ">"}, {">", "<"}, {"<", ">"},
};

Text division(const Lead& lead) { return lead.is_python() ? "//" : "/"; }

/// Whether it differs between cores or between the turns of a loop.
bool varies(const Program& program, const Expr& expr) {
  return std::ranges::any_of(ingredients(program, {&expr}, Kind::integer), [](const Ingredient& each) {
    return each.expr->statement->is_loop() || each.expr->mentions("GetBlockIdx");
  });
}

bool varies(const Lead& lead, const Variable& variable) {
  if (variable.definition != nullptr && !variable.definition->value.text.empty())
    return varies(lead.program, variable.definition->value);
  for (const Statement* statement :
       lead.program.statements_in(lead.at.function != nullptr ? lead.at.function->text : lead.at.scope)) {
    for (const Expr* node : statement->nodes()) {
      if (node->is(Form::name, variable.name)) return varies(lead.program, *node);
    }
  }
  return variable.definition == nullptr;
}

/// `(total + tile - 1) / tile`, or `ceildiv(total, tile)`: gives `total`.
const Expr* dividend_of(const Expr& count, Text tile) {
  if (count.is(Form::call, "ceildiv CeilDiv") && count.arguments().size() == 2)
    return count.parts[2].text == tile ? &count.parts[1] : nullptr;
  if (!count.is(Form::binary, "/ //") || count.parts[1].text != tile) return nullptr;
  const Expr& sum = count.parts[0].bare();
  return sum.is(Form::binary, "-") && sum.parts[0].is(Form::binary, "+") ? &sum.parts[0].parts.front()
                                                                         : &count.parts.front();
}

/// The integers of the same use in statements like the lead's.
std::vector<const Expr*> counterparts(const Lead& lead, const Expr& root) {
  std::vector<const Expr*> found;
  const Expr* holder = root.parent;
  if (holder == nullptr) return found;
  for (const Statement* statement : lead.program.statements()) {
    if (statement->source != lead.at.source || !lead.program.is_kernel(*statement)) continue;
    for (const Expr* other : largest(lead.program, *statement, Kind::integer)) {
      const Expr* own = other->parent;
      const bool is_alike =
          own != nullptr && own->form == holder->form &&
          own->parts.data() + own->parts.size() - other == holder->parts.data() + holder->parts.size() - &root;
      if (is_alike && !other->number() && lead.can_use(*other)) found.push_back(other);
    }
  }
  return found;
}

class IntegerVariations {
 public:
  IntegerVariations(const Lead& lead, const Expr& root, Use use)
      : lead_(lead), root_(root), use_(use), source_(*lead.at.source), others_(lead.visible(Kind::integer)) {}

  void offer_all() const {
    for (const Expr* node : root_.nodes()) {
      if (lead_.kind_of(*node) != Kind::integer || (node->parent != nullptr && node->parent->word == "sizeof"))
        continue;
      if (node->is(Form::binary)) vary_operation(*node);
      if (node->is(Form::name) || node->is(Form::call, "GetBlockIdx GetBlockNum")) vary_name(*node);
      if (node->is(Form::number)) vary_number(*node);
      if (node->is(Form::call, "min max")) lead_.offer(2, {respell(node->word, node->word == "min" ? "max" : "min")});
      if (node->is(Form::call, "loop range") && !node->arguments().empty() && node == &root_) {
        for (const Expr& bound : node->arguments()) {
          if (!bound.is(Form::keyword)) IntegerVariations(lead_, bound, use_).vary_whole();
        }
      }
      if (node->is(Form::call, "sizeof") && node->argument(0) != nullptr) {
        for (const Text type : {"float", "half"}) offer(use_ == Use::bytes ? 0.5 : 2, *node->argument(0), type);
      }
    }
    if (root_.is(Form::binary, "< <=")) {
      IntegerVariations(lead_, root_.parts[1], use_).vary_whole();
    } else if (!root_.is(Form::call, "loop range") && !root_.is(Form::unary, "++ --")) {
      vary_whole();
    }
  }

 private:
  void offer(double cost, const Expr& old, Text text) const { lead_.offer(cost, {replace(old, text)}); }
  void offer(double cost, const Expr& old, Text sign, Text right) const {
    offer(cost, old, join(old.text, sign, right, source_));
  }

  void vary_operation(const Expr& node) const {
    const Expr &left = node.parts[0], &right = node.parts[1];
    if (node.is(Form::binary, "+ - * / // %")) {
      // A stray unit or correction is likelier than a stray variable, and the 1 of rounding up is none.
      const bool rounds_up = node.parent != nullptr && node.parent->is(Form::group) && left.is(Form::binary, "+");
      const bool is_unit = right.bare().word == "sizeof";
      const bool wants_bytes = use_ == Use::bytes || lead_.at.mentions("InitBuffer") ||
                               (use_ == Use::length && contains(lead_.at.text, "Params"));
      const bool is_stray = (is_unit && !wants_bytes) || (right.number() && !rounds_up);
      offer(is_stray ? 0 : 3.5, node, left.text);
      if (node.is(Form::binary, "+ *")) offer(4, node, right.text);
    }
    for (const auto& [used, wanted] : kIntegerSlips) {
      const bool is_likely = used == "<=" || (used == "-" && use_ == Use::offset && !right.number());
      const double cost = is_likely ? 0.7 : wanted == "%" || used == "%" ? 2 : 3.5;
      if (node.word == used) lead_.offer(cost, {respell(node.word, wanted == "/" ? division(lead_) : wanted)});
    }
    if (node.is(Form::binary, "/ //")) {
      const Expr* total = dividend_of(node, right.text);
      const std::string raised = join(join(left.text, "+", right.text, source_), "-", "1", source_);
      const auto dividend = lead_.program.value_of(left), divisor = lead_.program.value_of(right);
      const bool is_exact = dividend && divisor && std::fmod(*dividend, *divisor) == 0;
      if (total == &left && !is_exact) offer(use_ == Use::offset ? 2 : 0.3, left, raised);
      if (total != &left) offer(lead_.finding.cause == Cause::core_overlap ? 0.5 : 2.5, left, total->text);
    }
    for (const Variable& size : others_) {
      if (use_ == Use::offset && node.word == "*" && !varies(lead_, size))
        offer(size.is_unused ? 1 : 3, node, "*", size.name);
    }
    if (use_ == Use::offset && node.word == "*") offer(3, left, "*", "2");
    if (node.is(Form::binary, "- / // %")) lead_.offer(4, exchange(left, right));
  }

  void vary_name(const Expr& node) const {
    const bool does_vary = varies(lead_.program, node);
    const bool is_factor = node.parent != nullptr && node.parent->is(Form::binary, "* / // %");

    double farther = 0;
    for (const Variable& other : others_) {
      const bool is_alike = varies(lead_, other) == does_vary;
      const bool is_derived = other.definition != nullptr && other.definition->value.mentions(node.word);
      const bool is_tail = use_ == Use::length && is_derived && !is_alike && !is_factor;
      farther += 0.05;
      offer((other.is_unused ? 0.3 : is_tail ? 1.5 : is_alike ? 2.5 : 4) + farther, node, other.name);
      if (use_ != Use::offset || !does_vary || varies(lead_, other)) continue;
      const double cost = (other.is_unused ? 0.5 : 2) + farther;
      offer(cost + (is_factor ? 2.5 : 0), node, "*", other.name);
      offer(cost + (node.parent != nullptr && node.parent->word == "%" ? 0 : 1.5), node, division(lead_), other.name);
      offer(cost + 2, node, "%", other.name);
    }
    if (node.is(Form::call))
      lead_.offer(3, {respell(node.word, node.word == "GetBlockIdx" ? "GetBlockNum" : "GetBlockIdx")});
  }

  void vary_number(const Expr& node) const {
    const double value = node.number().value_or(0);
    const bool is_definition = node.parent == nullptr && !lead_.at.is_loop();
    if (value == 1) offer(&node == &root_ && (use_ == Use::offset || lead_.at.is_loop()) ? 0.5 : 4, node, "0");
    for (const double other : {value + 1, value - 1, value * 2, std::floor(value / 2)}) {
      if (other > 0) offer(is_definition ? 5 : 4.5, node, fmt::format("{:.0f}", other));
    }
    for (const Variable& other : others_) {
      if (!is_definition) offer(other.is_unused ? 1 : 4.5, node, other.name);
    }
  }

  void vary_whole() const {
    if (root_.number() && root_.parent == nullptr && !lead_.at.is_loop()) return;
    vary_by_evidence();
    for (const Expr* other : counterparts(lead_, root_))
      offer(other->statement->function == lead_.at.function ? 1.5 : 2, root_, other->text);
    for (const Text sign : {"+", "-"}) offer(3.5, root_, sign, "1");
    if (use_ == Use::offset) {
      for (const auto& [cost, term] : offset_terms(lead_)) {
        if (root_.text == "0") offer(cost, root_, term);
        if (root_.text != "0" && !contains(root_.text, term)) offer(cost + 0.5, root_, "+", term);
      }
      return;
    }
    vary_unit();
    for (const auto& [cost, tail] : tail_lengths(lead_, root_.text))
      offer(cost + (root_.parent == nullptr ? 0 : 1), root_, tail);
    for (const Variable& limit : others_) {
      if (root_.is(Form::binary, "+ -") && root_.parent == nullptr && !varies(lead_, limit))
        offer(root_.mentions(limit.name) ? 4 : 2, root_, smaller(root_.text, limit.name, lead_.program, lead_.at));
    }
  }

  void vary_by_evidence() const {
    if (const auto shift = lead_.number("shift"); shift && use_ == Use::offset)
      offer(3, root_, *shift > 0 ? "-" : "+", fmt::format("{:.0f}", std::abs(*shift)));
    const auto ratio = lead_.number("ratio");
    if (!ratio || *ratio <= 0 || use_ != Use::offset || root_.number()) return;
    const double factor = std::max(*ratio, 1 / *ratio);
    const Text sign = *ratio > 1 ? division(lead_) : "*";
    for (const Variable& other : others_) {
      if (other.value == factor) offer(0.5, root_, sign, other.name);
    }
    offer(3, root_, sign, fmt::format("{:.0f}", factor));
  }

  void vary_unit() const {
    if (lead_.is_python() || contains(root_.text, "sizeof") || root_.number()) return;
    const bool is_field = root_.parent != nullptr && contains(root_.parent->word, "Params");
    const bool is_list = root_.parent != nullptr && root_.parent->is(Form::list);
    const bool wants_bytes = use_ == Use::bytes || is_field || is_list || contains(lead_.at.target.text, "blockLen");
    Text type = "float";
    for (const Statement* near : lead_.program.statements_in(lead_.at.scope)) {
      if (!near->value.types.empty() && near->value.is(Form::call, "AllocTensor DeQue Get")) type = near->value.types;
      if (precedes(lead_.at.text, near->text) && near->value.word.starts_with("DataCopy")) break;
    }
    for (const Text each : {type, Text("float"), Text("half")}) {
      const std::string bytes = join(root_.bare().text, "*", fmt::format("sizeof({})", each), source_);
      const double cost = (wants_bytes ? 0 : 4.5) + (each == type ? 0 : 1);
      offer(cost, root_, is_field || is_list ? fmt::format("static_cast<uint32_t>({})", bytes) : bytes);
    }
    if (wants_bytes) offer(2, root_, "/", "32");
    if (wants_bytes) offer(2.5, root_, "*", "32");
    for (const int block : {8, 16, 32}) {
      const double cost = lead_.finding.cause == Cause::misaligned ? 2.5 : 5;
      offer(cost, root_, fmt::format("({} + {}) / {} * {}", root_.text, block - 1, block, block));
    }
  }

  const Lead& lead_;
  const Expr& root_;
  Use use_;
  const Source& source_;
  std::vector<Variable> others_;
};

}  // namespace

void vary_integer(const Lead& lead, const Expr& root, Use use) { IntegerVariations(lead, root, use).offer_all(); }

Terms offset_terms(const Lead& lead) {
  Terms terms, counters;
  std::vector<Variable> sizes;
  for (const Variable& each : lead.visible(Kind::integer)) {
    if (!varies(lead, each)) {
      sizes.push_back(each);
    } else {
      counters.emplace_back(each.is_unused ? 0 : 2, each.name);
    }
    if (each.is_unused || varies(lead, each)) terms.emplace_back(each.is_unused ? 0 : 2, each.name);
  }
  if (!lead.is_python()) counters.emplace_back(2.5, library(lead.program, lead.at) + "GetBlockIdx()");
  for (const auto& [cost, counter] : counters) {
    for (const Variable& size : sizes) {
      const std::string term = fmt::format("{} * {}", counter, size.name);
      const bool is_known = contains(lead.at.source->text(), term);
      terms.emplace_back(is_known ? cost / 2 + 0.3 : cost + (size.is_unused ? 0.3 : 1.5), term);
    }
  }
  return terms;
}

Terms tail_lengths(const Lead& lead, Text tile) {
  Terms terms;
  const Source& source = *lead.at.source;
  for (const Statement* head : lead.program.heads_around(lead.at)) {
    const Text counter = head->role == Role::condition && !head->value.parts.empty() ? head->value.parts[0].text
                         : source.is_python()                                        ? head->defined()
                                                                                     : Text();
    if (counter.empty()) continue;
    for (const auto& [bound, distance] : ingredients(lead.program, {&head->value}, Kind::integer)) {
      for (const Expr* node : bound->nodes()) {
        const Expr* total = dividend_of(*node, tile);
        if (total == nullptr || !lead.can_use(*total)) continue;
        const std::string rest = join(total->text, "-", join(counter, "*", tile, source), source);
        terms.emplace_back(0.5, smaller(rest, tile, lead.program, lead.at));
      }
    }
  }
  for (const Variable& start : lead.visible(Kind::integer)) {
    if (start.definition == nullptr || !start.definition->value.mentions(tile) || !varies(lead, start)) continue;
    for (const Variable& total : lead.visible(Kind::integer)) {
      if (total.name != tile && total.name != start.name)
        terms.emplace_back(total.is_unused       ? 1
                           : varies(lead, total) ? 3.5
                                                 : 2.5,
                           smaller(join(total.name, "-", start.name, source), tile, lead.program, lead.at));
    }
  }
  return terms;
}

}  // namespace tileprobe::repair
