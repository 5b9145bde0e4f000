#include <algorithm>

#include "repair/edits/edits.h"
#include "repair/edits/writing.h"

namespace tileprobe::repair::edits {
namespace {

constexpr Text kConversions = "half bfloat16 float double astype to contiguous t transpose T mT";

/// The launches of the test, each with a lead at it.
std::vector<std::pair<Lead, const Expr*>> launches(const Lead& lead) {
  std::vector<std::pair<Lead, const Expr*>> found;
  for (const Statement* statement : lead.program.statements()) {
    const Function* kernel = statement->value.is(Form::call) ? lead.program.callee(statement->value) : nullptr;
    if (kernel != nullptr && kernel->is_entry)
      found.emplace_back(lead.moved(*statement, statement == &lead.at ? 0 : 0.3), &statement->value);
  }
  return found;
}

Text parameter_name(const Lead& lead, const Expr& launch, std::size_t position) {
  const auto& parameters = lead.program.callee(launch)->parameters;
  return position < parameters.size() ? parameters[position].name : "?";
}

void convert_argument(const Lead& lead, const Expr& argument, bool is_named) {
  for (const Expr* inner = &argument; is_among(inner->word, kConversions) && !inner->parts.empty();) {
    inner = inner->object() != nullptr ? inner->object() : inner->parts.data();
    lead.offer(0.2, {replace(argument, inner->text)});
  }
  constexpr std::pair<Text, Text> kForms[] = {
      {"contiguous()", "copy()"}, {"float()", "astype(np.float32)"}, {"half()", "astype(np.float16)"}};
  const bool is_torch = library(lead.program, lead.at) == "torch.";
  for (const auto& [torch, numpy] : kForms) {
    if (precedence(argument) == kTightest)
      lead.offer(is_named ? 0.7 : 3,
                 {replace(argument, fmt::format("{}.{}", argument.text, is_torch ? torch : numpy))});
  }
}

}  // namespace

void swapped_arguments(const Lead& lead) {
  const std::string told = lead.word("used") + " " + lead.word("wanted");
  for (const auto& [there, launch] : launches(lead)) {
    const auto arguments = launch->arguments();
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      for (std::size_t j = i + 1; j < arguments.size(); ++j) {
        const Text first = parameter_name(lead, *launch, i), second = parameter_name(lead, *launch, j);
        const bool is_likely = (is_among(first, told) && is_among(second, told)) ||
                               (arguments[i].mentions(second) && arguments[j].mentions(first));
        const bool are_alike =
            (lead.kind_of(arguments[i]) == Kind::tensor) == (lead.kind_of(arguments[j]) == Kind::tensor);
        if (is_likely || (are_alike && lead.finding.cause == Cause::argument_mismatch))
          there.offer(is_likely ? -2 : j == i + 1 ? 2 : 3.5, exchange(arguments[i], arguments[j]));
      }
    }
  }
}

void converted_argument(const Lead& lead) {
  for (const auto& [there, launch] : launches(lead)) {
    for (std::size_t i = 0; i < launch->arguments().size() && there.is_python(); ++i) {
      const Expr& argument = launch->arguments()[i];
      const bool is_named = contains(lead.finding.message, fmt::format("`{}`", parameter_name(lead, *launch, i)));
      if (lead.kind_of(argument) == Kind::tensor) convert_argument(there, argument, is_named);
    }
  }
}

void cleared_state(const Lead& lead) {
  for (const auto& [there, launch] : launches(lead)) {
    for (const Expr& argument : launch->arguments()) {
      const auto made = argument.is(Form::name) ? lead.program.origins(argument) : std::vector<const Expr*>();
      if (made.size() != 1 || !made[0]->is(Form::call, "zeros zeros_like")) continue;
      const Text clears = made[0]->text.starts_with("torch") ? "zero_()" : "fill(0)";
      there.offer(-0.3, {insert_before(there.at, {fmt::format("{}.{}", argument.text, clears)})});
    }
  }
}

void deserved_tolerance(const Lead& lead) {
  const auto rtol = lead.number("rtol"), atol = lead.number("atol");
  if (!rtol || !atol || !lead.is_python()) return;
  const std::string relative = spell_real(*rtol, 0, *lead.at.source), absolute = spell_real(*atol, 0, *lead.at.source);
  for (const Expr* call : lead.at.value.nodes()) {
    const bool is_exact = call->is(Form::call, "equal array_equal assert_array_equal");
    if (!is_exact && !call->is(Form::call, "assert_close assert_allclose allclose isclose compare")) continue;
    Changes changes;
    if (is_exact)
      changes.push_back(respell(call->word, call->word.starts_with("assert") ? "assert_allclose" : "allclose"));
    std::size_t position = 2;
    for (const auto& [keyword, value] : {std::pair{"rtol", relative}, std::pair{"atol", absolute}}) {
      const Expr* old = call->argument(position++, keyword);
      changes.push_back(old != nullptr ? replace(*old, value) : append(*call, fmt::format("{}={}", keyword, value)));
    }
    lead.offer(0, std::move(changes));
  }
}

}  // namespace tileprobe::repair::edits
