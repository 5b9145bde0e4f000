#include "graphs/model/expression.h"

#include <string_view>

namespace tileprobe::graphs::model {
namespace {

constexpr std::string_view kOperatorTexts[] = {"+",  "-", "!",  "+",   "-",   "*", "/",   "%",   "==", "!=", "<",
                                               "<=", ">", ">=", "min", "max", "",  "min", "max", "&&", "||"};

std::string joined(const Expressions& expressions, std::string_view between, bool encloses) {
  std::string text;
  for (const Expression& each : expressions) {
    using enum Expression::Kind;
    const bool is_infix = (each.kind >= add && each.kind <= ge) || each.kind == all || each.kind == any;
    if (&each != expressions.data()) text += between;
    text += encloses && is_infix ? '(' + each.text() + ')' : each.text();
  }
  return text;
}

}  // namespace

std::string Expression::text() const {
  if (kind == Kind::constant) return std::to_string(number);
  if (kind == Kind::symbol) return name;
  constexpr std::string_view kPrefix = "RUNTIME_";
  const std::string sign = kind == Kind::call ? name.substr(name.starts_with(kPrefix) ? kPrefix.size() : 0)
                                              : std::string(kOperatorTexts[static_cast<int>(kind)]);
  if (kind < Kind::add) return sign + joined(operands, "", true);
  if (kind >= Kind::min && kind <= Kind::greatest) return sign + '(' + joined(operands, ", ", false) + ')';
  return joined(operands, ' ' + sign + ' ', true);
}

void Expression::walk(const std::function<void(const Expression&)>& visit) const {
  visit(*this);
  for (const Expression& operand : operands) operand.walk(visit);
}

std::string text_of(const Expressions& expressions) { return '[' + joined(expressions, ", ", false) + ']'; }

}  // namespace tileprobe::graphs::model
