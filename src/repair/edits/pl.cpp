#include <algorithm>

#include "numeric/dtype.h"
#include "repair/edits/edits.h"
#include "repair/edits/operations.h"
#include "repair/edits/writing.h"

namespace tileprobe::repair::edits::pl {
namespace {

constexpr std::pair<Text, Text> kModes[] = {
    {"nearest_even", "rint"}, {"toward_zero", "trunc"},  {"down", "floor"},
    {"up", "ceil"},           {"nearest_away", "round"}, {"odd", "odd"},
};
/// The padding that leaves each reduction as it is.
constexpr std::pair<Text, Text> kIdentities[] = {
    {"row_max col_max row_argmax col_argmax", "min"},
    {"row_min col_min row_argmin col_argmin", "max"},
    {"row_sum col_sum", "zero"},
};
/// Calls that differ only in the name of an operation: what stands before and after that.
constexpr std::tuple<Text, Text, Text> kSeries[] = {
    {"row_expand_", "", "add sub mul div max min"},
    {"col_expand_", "", "add sub mul div max min"},
    {"row_", "", "sum max min"},
    {"col_", "", "sum max min"},
    {"row_arg", "", "max min"},
    {"col_arg", "", "max min"},
    {"", "s", "add sub mul div"},
};
constexpr Text kNarrowFloats = "FP16 BF16";

const Expr* type_of_cast(const Expr& call) {
  return call.is(Form::call, "cast") ? call.argument(1, "target_type") : nullptr;
}

/// The calls behind a statement's value, with the cost of going that far.
std::vector<std::pair<const Expr*, double>> calls_behind(const Lead& lead, Text names) {
  std::vector<std::pair<const Expr*, double>> calls;
  for (const auto& [root, distance] : ingredients(lead.program, {&lead.at.value}, Kind::tensor)) {
    for (const Expr* node : root->nodes()) {
      if (node->is(Form::call, names) && !node->arguments().empty()) calls.emplace_back(node, 0.3 * distance);
    }
  }
  return calls;
}

Changes around(const Expr& expr, std::string before, std::string after) {
  return {{expr.text.substr(0, 0), std::move(before)}, {expr.text.substr(expr.text.size()), std::move(after)}};
}

/// `fillpad` makes the other axis valid too, so a tail there must be stated again.
void fill_before(const Lead& lead, const Expr& reduction, Text padding, double cost) {
  const Expr* operand = reduction.argument(0, "input tile");
  if (operand == nullptr) return;
  const std::string filled = fmt::format("pl.fillpad({}, pad_value=pl.PadValue.{})", operand->text, padding);
  lead.offer(cost, {replace(*operand, filled)});
  for (const auto& [read, distance] : calls_behind(lead, "load slice")) {
    const Expr *valid = read->argument(3, "valid_shape"),
               *shape = read->argument(read->word == "load" ? 2 : 1, "shapes shape");
    if (valid == nullptr || shape == nullptr || valid->parts.size() != 2 || shape->parts.size() != 2) continue;
    const bool is_of_rows = reduction.word.starts_with("row");
    const Expr &rows = (is_of_rows ? valid : shape)->parts[0], &columns = (is_of_rows ? shape : valid)->parts[1];
    const bool has_tail = rows.text != shape->parts[0].text || columns.text != shape->parts[1].text;
    if (has_tail)
      lead.offer(cost - 0.1 + distance / 10,
                 {replace(*operand, fmt::format("pl.set_validshape({}, {}, {})", filled, rows.text, columns.text))});
  }
}

/// Gives a read that has no valid shape the length of the tail, on each axis in turn.
void cut_read(const Lead& lead, const Expr& read, double cost) {
  const Expr* shape = read.argument(read.word == "load" ? 2 : 1, "shapes shape");
  if (shape == nullptr || read.argument(3, "valid_shape") != nullptr || contains(read.text, "clamp")) return;
  lead.offer(cost + 1, {append(read, "clamp=True")});
  for (const Expr& size : shape->parts) {
    for (const Variable& length : lead.moved(*read.statement, 0).visible(Kind::integer)) {
      const bool is_cut = length.definition != nullptr && length.definition->value.is(Form::call, "min");
      if (!length.is_unused && !is_cut) continue;
      lead.offer(cost + (length.is_unused ? 0.2 : 0.5),
                 {append(read, fmt::format("valid_shape={}{}{}", Text(shape->text.begin(), size.text.begin()),
                                           length.name, Text(size.text.end(), shape->text.end())))});
    }
  }
}

/// Computes in FP32 from the reads behind a statement on, up to the casts that widen its result anyway.
void widen_from_reads(const Lead& lead) {
  Changes changes;
  for (const auto& [read, distance] : calls_behind(lead, "load slice"))
    changes.push_back(replace(*read, fmt::format("pl.cast({}, pl.FP32)", read->text)));
  if (changes.empty()) return;
  std::vector<Text> widened{lead.at.defined()};
  Changes narrowings;
  for (const Statement* statement : lead.program.statements_in(lead.at.function->text)) {
    const auto takes_wide = [&](const Expr& expr) {
      return std::ranges::any_of(widened, [&](Text name) { return !name.empty() && expr.mentions(name); });
    };
    if (!precedes(lead.at.text, statement->text) || !takes_wide(statement->value)) continue;
    bool stays_wide = true;
    for (const Expr* node : statement->value.nodes()) {
      const Expr *type = type_of_cast(*node), *operand = node->argument(0);
      if (operand == nullptr || !takes_wide(*operand)) continue;
      if (type != nullptr && type->word == "FP32") changes.push_back(replace(*node, operand->text));
      if (node->is(Form::call, "store") && stays_wide) narrowings.push_back(replace(*operand, operand->text));
      stays_wide &= type == nullptr && !node->is(Form::call, "store");
    }
    if (stays_wide) widened.push_back(statement->defined());
  }
  lead.offer(0.3, changes);
  for (const Text type : {"FP16", "BF16"}) {
    Changes narrowed = changes;
    for (const Change& stored : narrowings)
      narrowed.push_back({stored.where, fmt::format(R"(pl.cast({}, pl.{}, mode="rint"))", stored.text, type)});
    lead.offer(0.6, std::move(narrowed));
  }
}

}  // namespace

void other_operator(const Lead& lead) {
  const std::string used = lead.word("used"), wanted = lead.word("wanted");
  for (const Expr* call : lead.at.value.nodes()) {
    if (!call->is(Form::call)) continue;
    const Text word = call->word;
    if (is_among(word, "rsqrt sqrt")) lead.offer(wanted == "reciprocal" ? 0 : 3, {respell(word, "recip")});
    if (word == "recip") lead.offer(wanted == "rsqrt" ? 0 : 3, {respell(word, "rsqrt")});
    for (const auto& [before, after, names] : kSeries) {
      if (!word.starts_with(before) || !word.ends_with(after)) continue;
      const Text old = word.substr(before.size(), word.size() - before.size() - after.size());
      for (const Operation& other : operations()) {
        if (!is_among(old, names) || !is_among(other.name, names) || other.name == old) continue;
        const double cost = old == used && other.name == wanted ? 0 : is_among(old, other.mistaken_for) ? 2 : 4.5;
        lead.offer(cost, {respell(word, fmt::format("{}{}{}", before, other.name, after))});
      }
    }
  }
}

void other_round_mode(const Lead& lead) {
  const std::string wanted = lead.word("wanted");
  for (const auto& [name, mode] : kModes) {
    if (name != wanted && is_among(mode, "round odd")) continue;
    const double cost = name == wanted ? 0 : mode == "rint" ? 1 : 2.5;
    for (const Expr* call : lead.at.value.nodes()) {
      if (type_of_cast(*call) == nullptr) continue;
      const Expr* old = call->argument(2, "mode");
      lead.offer(cost, {old != nullptr ? replace(*old, fmt::format(R"("{}")", mode))
                                       : append(*call, fmt::format(R"(mode="{}")", mode))});
    }
  }
}

void clamped_cast(const Lead& lead) {
  for (const Expr* call : lead.at.value.nodes()) {
    const Expr* type = type_of_cast(*call);
    const auto dtype = type != nullptr ? parse_dtype(type->word) : std::nullopt;
    if (!dtype || is_float(*dtype) || call->argument(0) == nullptr) continue;
    const double highest = tileprobe::largest(*dtype), lowest = is_signed(*dtype) ? -highest - 1 : 0;
    lead.offer(
        0, around(*call->argument(0), "pl.minimum(pl.maximum(", fmt::format(", {:.0f}), {:.0f})", lowest, highest)));
  }
}

void wider_values(const Lead& lead) {
  Changes retyped, uncast;
  for (const Statement* statement : lead.program.statements_in(lead.at.function->text)) {
    for (const Expr* node : statement->nodes()) {
      if (node->is(Form::member, kNarrowFloats)) retyped.push_back(respell(node->word, "FP32"));
    }
  }
  // A cast to the type that its operand has is refused, so a narrowing goes together with its way back.
  for (const Expr* down : lead.at.value.nodes()) {
    const Expr *type = type_of_cast(*down), *operand = down->argument(0);
    if (type == nullptr || operand == nullptr || !is_among(type->word, kNarrowFloats)) continue;
    uncast = {replace(*down, operand->text)};
    lead.offer(0.5, uncast);
    lead.offer(1, {respell(type->word, "FP32")});
    for (const Expr* up : lead.program.calls_of("cast")) {
      const Expr* wide = type_of_cast(*up);
      if (wide == nullptr || wide->word != "FP32" || up->argument(0) == nullptr) continue;
      if (up->argument(0) == down) lead.offer(0, {replace(*up, operand->text)});
      if (precedes(down->text, up->text)) lead.offer(0.2, {uncast.front(), replace(*up, up->argument(0)->text)});
    }
  }
  widen_from_reads(lead);
  if (!retyped.empty()) lead.offer(1.5, retyped);
}

void initialised(const Lead& lead) {
  for (const auto& [made, distance] : calls_behind(lead, "create create_tile create_tensor")) {
    const Expr *shape = made->argument(0, "shape"), *dtype = made->argument(1, "dtype");
    if (shape == nullptr || dtype == nullptr) continue;
    const Text level = contains(made->text, "tensor") ? "" : "tile.";
    lead.offer(distance,
               {replace(*made, fmt::format("pl.{}full({}, dtype={}, value=0)", level, shape->text, dtype->text))});
    if (level.empty()) lead.offer(distance + 0.1, {append(*made, "init_value=0")});
  }
}

void filled_padding(const Lead& lead) {
  for (const auto& [names, padding] : kIdentities) {
    for (const auto& [reduction, distance] : calls_behind(lead, names))
      fill_before(lead, *reduction, padding, distance * 4);
    for (const auto& [fill, distance] : calls_behind(lead, "fillpad fillpad_inplace")) {
      const Expr* old = fill->argument(1, "pad_value");
      const std::string value = fmt::format("pl.PadValue.{}", padding);
      lead.offer(distance + 0.1, {old != nullptr ? replace(*old, value) : append(*fill, "pad_value=" + value)});
    }
  }
  for (const auto& [read, distance] : calls_behind(lead, "load slice")) cut_read(lead, *read, distance);
}

}  // namespace tileprobe::repair::edits::pl
