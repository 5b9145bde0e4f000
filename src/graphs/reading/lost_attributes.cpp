#include "graphs/reading/lost_attributes.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "formats/wording.h"

namespace tileprobe::graphs::reading {
namespace {

/// The text form puts every operation in brackets: "((i*16)+RUNTIME_Min(n, 4))".
class InfixReader {
 public:
  explicit InfixReader(std::string_view text) : whole_(text), rest_(text) {}

  model::Expression all() {
    model::Expression expression = term(0);
    if (!rest_.empty()) fail();
    return expression;
  }

 private:
  using Kind = model::Expression::Kind;

  [[noreturn]] void fail() const { refuse("tileprobe cannot read {}", formats::excerpt(whole_)); }

  bool take(std::string_view sign) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }

  model::Expression bracketed(int depth) {
    constexpr std::pair<std::string_view, Kind> kSigns[] = {
        {"+", Kind::add}, {"-", Kind::sub}, {"*", Kind::mul}, {"/", Kind::div}, {"%", Kind::rem}, {"==", Kind::eq},
        {"!=", Kind::ne}, {"<=", Kind::le}, {">=", Kind::ge}, {"<", Kind::lt},  {">", Kind::gt}};
    model::Expression left = term(depth);
    if (const auto* sign = std::ranges::find_if(kSigns, [&](const auto& each) { return take(each.first); });
        sign != std::end(kSigns))
      left = {.kind = sign->second, .operands = {std::move(left), term(depth)}};
    if (!take(")")) fail();
    return left;
  }

  model::Expression term(int depth) {
    if (++depth > ir::Expr::kMaxDepth) fail();
    if (take("(")) return bracketed(depth);
    model::Expression made;
    if (const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), made.number); error == std::errc()) {
      rest_ = {end, rest_.end()};
      return made;
    }
    const auto* end =
        std::ranges::find_if(rest_, [](unsigned char each) { return each != '_' && !std::isalnum(each); });
    made = {.kind = Kind::symbol, .name = {rest_.begin(), end}};
    rest_ = {end, rest_.end()};
    if (made.name.empty()) fail();
    if (!take("(")) return made;
    made.kind = Kind::call;
    for (bool has_more = true; has_more; has_more = take(",")) made.operands.push_back(term(depth));
    if (!take(")")) fail();
    return made;
  }

  std::string_view whole_;
  std::string_view rest_;
};

/// An operation takes a line: "... = !10030 TILE_WHERE_TS(g:-1, s:-1) ... #SCALAR{-inf} ...".
std::optional<std::string_view> text_of_attribute(std::string_view text, model::Magic operation, std::string_view key) {
  const std::size_t start = text.find(fmt::format(" !{} ", operation));
  if (start == text.npos) return std::nullopt;
  const std::string_view line = text.substr(start, text.find('\n', start) - start);
  const std::string opening = fmt::format("#{}{{", key);
  if (line.find(opening) == line.npos) return std::nullopt;
  const std::string_view rest = line.substr(line.find(opening) + opening.size());
  return rest.substr(0, rest.find('}'));
}

}  // namespace

model::Attribute LostAttributes::get(const Source& source, std::string_view key) {
  using enum model::Attribute::Kind;
  const model::Attribute* stated = source.operation->find(key);
  if (stated == nullptr) refuse("it lacks the attribute {}", key);
  if (stated->kind != null && stated->kind != lost) return *stated;

  const auto [entry, is_new] = texts_.try_emplace(source.sheet);
  if (is_new) entry->second = source.sheet->text_form();
  const auto spelt = text_of_attribute(entry->second, source.operation->magic, key);
  if (!spelt || spelt->empty() || spelt->starts_with('[') || spelt->starts_with("Unsupported"))
    refuse("the value of {} is neither in the JSON nor in the .tifwkgr file beside it", key);
  if (stated->kind == lost) return {expression, InfixReader(*spelt).all()};
  model::Attribute number{real};
  if (std::from_chars(spelt->begin(), spelt->end(), number.real).ec != std::errc() || std::isfinite(number.real))
    refuse("{} is null in the JSON, and {} in the .tifwkgr file", key, formats::excerpt(*spelt));
  return number;
}

}  // namespace tileprobe::graphs::reading
