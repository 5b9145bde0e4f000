#include "graphs/model/attributes.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "graphs/vocabulary.h"

namespace tileprobe::graphs::model {
namespace {

using ir::JsonValue;

/// Takes the items of an array one by one.
class Items {
 public:
  explicit Items(const JsonValue& array) : array_(array), rest_(array.items()) {}

  [[nodiscard]] bool is_done() const { return rest_.empty(); }
  const JsonValue& next() {
    if (is_done()) array_.fail("a list ends too soon");
    const JsonValue& item = rest_.front();
    rest_ = rest_.subspan(1);
    return item;
  }
  std::int64_t integer() { return integer_of(next()); }
  std::size_t count() {
    const std::int64_t number = integer();
    if (number < 0 || number > std::ssize(rest_)) array_.fail("a list ends too soon");
    return number;
  }

  Expression prefix(int depth) {
    using enum Expression::Kind;
    if (depth > ir::Expr::kMaxDepth)
      array_.fail(fmt::format("an expression is deeper than the limit of {}", ir::Expr::kMaxDepth));
    const std::int64_t tag = integer();
    if (tag == static_cast<int>(ExprTag::constant)) return {.number = integer()};
    if (tag == static_cast<int>(ExprTag::symbol)) return {.kind = symbol, .name = next().string()};
    const std::int64_t code = tag == static_cast<int>(ExprTag::operation) ? integer() : -1;
    if (code < 0 || code >= static_cast<int>(constant)) array_.fail("an expression has an unknown operator");
    Expression made{static_cast<Expression::Kind>(code)};
    std::size_t operands = made.kind < add ? 1 : made.kind >= call && made.kind <= greatest ? count() : 2;
    if (operands == 0) array_.fail("an operator has no operand");
    if (made.kind == call) {
      made.name = prefix(depth + 1).name;
      --operands;
    }
    // "and" and "or" have no count, so only the outermost can be seen to have more than two operands.
    while (made.operands.size() < operands || (made.kind >= all && depth == 0 && !is_done()))
      made.operands.push_back(prefix(depth + 1));
    return made;
  }

  /// Old files have a bare number where later ones have an expression.
  Expression value() {
    const JsonValue& item = next();
    return item.kind == JsonValue::Kind::array ? read_expression(item) : Expression{.number = integer_of(item)};
  }
  /// A value, or an entry of the call's arguments.
  Expression immediate() {
    const bool is_value = integer() == 1;
    Expression given = value();
    if (is_value) return given;
    return {.kind = Expression::Kind::call, .name = std::string(kGetScalarArgument), .operands = {std::move(given)}};
  }
  Expressions several(std::size_t number, Expression (Items::*take)()) {
    Expressions taken;
    while (taken.size() < number) taken.push_back((this->*take)());
    return taken;
  }
  Expressions counted(Expression (Items::*take)()) { return is_done() ? Expressions() : several(count(), take); }

 private:
  const JsonValue& array_;
  std::span<const JsonValue> rest_;
};

Transfer read_view(const JsonValue& attr, std::size_t rank) {
  Items items(attr);
  items.next();  // The memory, which the tensors give too.
  if (attr.items().size() == rank + 1) return {.offset = items.several(rank, &Items::value)};
  Transfer view{.offset = items.counted(&Items::value)};
  if (Expressions dynamic = items.counted(&Items::value); !dynamic.empty()) view.offset = std::move(dynamic);
  view.valid = items.counted(&Items::value);
  return view;
}

Transfer read_copy(const JsonValue& attr) {
  Items items(attr);
  items.several(2, &Items::value);  // The direction and the memory.
  Transfer copy{.offset = items.counted(&Items::immediate)};
  copy.shape = items.several(copy.offset.size(), &Items::immediate);
  copy.raw_shape = items.several(copy.offset.size(), &Items::immediate);
  copy.valid = items.counted(&Items::immediate);
  return copy;
}

void read_call(const JsonValue& attr, Call& call) {
  Items items(attr);
  items.next();  // The callee's hash before it was lowered.
  for (std::size_t lists = items.count(); lists > 0; --lists) call.lists.push_back(items.counted(&Items::value));
  call.arguments = items.counted(&Items::value);
  if (!call.arguments.empty() || call.lists.empty()) return;
  call.arguments.emplace_back();
  for (const Expressions& list : call.lists) call.arguments.insert(call.arguments.end(), list.begin(), list.end());
}

}  // namespace

std::int64_t integer_of(const JsonValue& value) {
  const bool is_unsigned = value.kind == JsonValue::Kind::real && value.whole < 0;
  return is_unsigned || value.kind == JsonValue::Kind::boolean ? value.whole : value.integer();
}

std::string hash_of(const JsonValue& value) {
  return value.kind == JsonValue::Kind::string ? value.string()
                                               : std::to_string(static_cast<std::uint64_t>(integer_of(value)));
}

Expression read_expression(const JsonValue& value) {
  Items items(value);
  Expression expression = items.prefix(0);
  if (!items.is_done()) value.fail("an expression goes on after its end");
  return expression;
}

Attribute read_attribute(const JsonValue& value) {
  using enum Attribute::Kind;
  switch (value.kind) {
    case JsonValue::Kind::null:
      return {};
    case JsonValue::Kind::string:
      return {.kind = value.string() == "Unsupported type" ? lost : text, .characters = value.string()};
    case JsonValue::Kind::array: {
      Attribute made{list};
      for (const JsonValue& item : value.items()) made.items.push_back(read_attribute(item));
      return made;
    }
    case JsonValue::Kind::object:
      if (const JsonValue* inner = value.find("value")) return read_attribute(*inner);
      if (const JsonValue* inner = value.find("expression")) return {expression, read_expression(*inner)};
      if (const JsonValue* inner = value.find("real"))
        return {.kind = real, .real = std::strtod(inner->string().c_str(), nullptr)};
      return {lost};
    default:
      if (value.kind == JsonValue::Kind::real && value.whole == 0) return {.kind = real, .real = value.real};
      return {integer, {.number = integer_of(value)}};
  }
}

void read_positional(const JsonValue& attr, std::size_t rank, Operation& operation) {
  constexpr std::string_view kViews[] = {"VIEW", "SLICE", "ASSEMBLE", "ASSEMBLE_SSA", "CONTRACT", "VIEW_TYPE"};
  try {
    if (operation.call) {
      read_call(attr, *operation.call);
    } else {
      operation.transfer = std::ranges::count(kViews, operation.opcode) > 0 ? read_view(attr, rank) : read_copy(attr);
    }
  } catch (const InputError&) {
    // The layouts differ between releases and opcodes. Whoever needs this one says that it is missing.
    if (operation.call) operation.call = Call{operation.call->callee};
  }
}

std::string Attribute::text() const {
  if (kind == Kind::null) return "null";
  if (kind == Kind::real) return fmt::format("{}", real);
  if (kind == Kind::text || kind == Kind::lost) return characters;
  if (kind != Kind::list) return expression.text();
  std::string all;
  for (const Attribute& item : items) all.append(all.empty() ? "" : ", ") += item.text();
  return '[' + all + ']';
}

}  // namespace tileprobe::graphs::model
