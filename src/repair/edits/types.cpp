#include <algorithm>

#include "repair/edits/edits.h"
#include "repair/edits/tensors.h"

namespace tileprobe::repair::edits {
namespace {

constexpr std::pair<Text, Text> kRoundModes[] = {
    {"nearest_even", "CAST_RINT"}, {"toward_zero", "CAST_TRUNC"},  {"down", "CAST_FLOOR"},
    {"up", "CAST_CEIL"},           {"nearest_away", "CAST_ROUND"}, {"odd", "CAST_ODD"},
};

constexpr Text kElementwise =
    "Add Sub Mul Div Max Min Adds Muls Maxs Mins Exp Ln Sqrt Abs Relu Reciprocal Rsqrt Duplicate";

bool is_narrow(Text type) { return is_among(type, "half bfloat16_t DT_FP16 DT_BF16 DT_INT16 DT_INT8"); }

Text wide_for(Text type) { return type.starts_with("DT_INT") ? "DT_INT32" : "DT_FP32"; }

/// The narrow types that a PyPTO kernel names in its body.
std::vector<const Expr*> narrow_types(const Lead& lead) {
  std::vector<const Expr*> found;
  for (const Statement* statement : lead.program.statements()) {
    for (const Expr* node : statement->nodes()) {
      if (node->is(Form::member) && is_narrow(node->word) && lead.program.is_kernel(*statement)) found.push_back(node);
    }
  }
  return found;
}

void widen_graph(const Lead& lead) {
  for (const Expr* node : lead.at.value.nodes()) {
    const Expr* inner = node->argument(0);
    if (!node->is(Form::call, "cast") || inner == nullptr) continue;
    if (inner->is(Form::call, "cast") && inner->argument(0) != nullptr) {
      lead.offer(0, {replace(*node, inner->argument(0)->text)});
      lead.offer(0.2, {replace(*inner, inner->argument(0)->text)});
    }
    lead.offer(1, {replace(*node, inner->text)});
    // A chain of casts may pass through a narrow type and back.
    for (const Expr* deeper = inner; deeper->is(Form::call, "cast") && deeper->argument(0) != nullptr;) {
      deeper = deeper->argument(0);
      lead.offer(0.5, {replace(*node, deeper->text)});
    }
  }
  const std::vector<const Expr*> all = narrow_types(lead);
  const auto widened = [](const Expr* type) { return respell(type->word, wide_for(type->word)); };
  const auto is_here = [&](const Expr* type) { return type->statement == &lead.at; };
  for (std::size_t first = 0; first < all.size(); ++first) {
    Changes run;
    for (std::size_t last = first; last < all.size() && run.size() < 6; ++last) {
      run.push_back(widened(all[last]));
      const bool reaches = std::ranges::any_of(std::span(all).subspan(first, run.size()), is_here);
      lead.offer((reaches ? 0.1 : 1) + 0.3 * static_cast<double>(run.size()), run);
    }
  }
  // What is computed in its operands' type needs casts around it.
  for (const Text type : {"pypto.DT_FP16", "pypto.DT_BF16"}) {
    Changes casts;
    for (const Expr* node : lead.at.value.nodes()) {
      if (node->is(Form::name) && lead.kind_of(*node) == Kind::tensor)
        casts.push_back(replace(*node, fmt::format("pypto.cast({}, pypto.DT_FP32)", node->text)));
    }
    if (casts.empty() || !contains(lead.at.source->text(), type)) continue;
    lead.offer(2, casts);
    const Text value = lead.at.value.text;
    casts.insert(casts.end(),
                 {{value.substr(0, 0), "pypto.cast("}, {value.substr(value.size()), fmt::format(", {})", type)}});
    lead.offer(2.2, casts);
  }
}

/// `Cast(narrow, x); Cast(x, narrow);`
void drop_round_trip(const Lead& lead) {
  const Expr& down = lead.at.value;
  for (const Expr* up : lead.program.calls_of("Cast")) {
    if (!down.is(Form::call, "Cast") || down.arguments().size() < 2 || up->arguments().size() < 2) continue;
    if (!precedes(down.text, up->text) || up->parts[2].text != down.parts[1].text) continue;
    if (up->parts[1].text == down.parts[2].text) return lead.offer(0, {erase(lead.at), erase(*up->statement)});
    lead.offer(1, {replace(up->parts[2], down.parts[2].text), erase(lead.at)});
  }
}

/// The elementwise calls on narrow tensors that stand together with the lead's.
std::vector<const Statement*> narrow_run(const Lead& lead) {
  std::vector<const Statement*> run;
  for (const Statement* each : lead.program.statements_in(lead.at.scope)) {
    const Expr& call = each->value;
    if (call.word == "PipeBarrier") continue;
    if (call.is(Form::call, kElementwise) && is_vector_call(lead.program, *each) &&
        is_narrow(element_type(lead.program, call.parts[1]))) {
      run.push_back(each);
    } else if (precedes(lead.at.text, each->text)) {
      break;
    } else {
      run.clear();
    }
  }
  return std::ranges::count(run, &lead.at) > 0 ? run : std::vector<const Statement*>();
}

/// Does such a run on float twins of its tensors.
void widen_run(const Lead& lead) {
  const std::vector<const Statement*> run = narrow_run(lead);
  if (run.empty()) return;
  const std::string space = library(lead.program, lead.at);
  std::map<Text, std::string> twins;
  std::map<Text, std::string> narrowings;
  Lines declarations, widenings, endings;
  Changes changes, buffers;
  for (const Statement* statement : run) {
    const auto arguments = statement->value.arguments();
    const Text count = arguments.back().text;
    for (std::size_t i = arguments.size() - 1; i-- > 0;) {
      const Expr& argument = arguments[i];
      if (lead.kind_of(argument) != Kind::tensor) {
        const bool is_float = argument.bare().text.ends_with('f') && argument.bare().number();
        changes.push_back(replace(argument, is_float ? std::string(argument.bare().text)
                                                     : fmt::format("static_cast<float>({})", argument.bare().text)));
        continue;
      }
      if (!twins.contains(argument.text)) {
        const auto twin = scratch_like(lead, argument, fmt::format("{}Wide", argument.base().word), "float");
        if (!twin || !argument.is(Form::name)) return;
        twins[argument.text] = twin->name;
        declarations.push_back(twin->declaration);
        std::ranges::copy(twin->changes, std::back_inserter(buffers));
        if (i > 0)
          widenings.push_back(
              fmt::format("Cast({}, {}, {}RoundMode::CAST_NONE, {});", twin->name, argument.text, space, count));
      }
      changes.push_back(replace(argument, twins[argument.text]));
      if (i == 0)
        narrowings[argument.text] =
            fmt::format("Cast({}, {}, {}RoundMode::CAST_RINT, {});", argument.text, twins[argument.text], space, count);
    }
  }
  std::ranges::copy(vector_steps(lead, widenings), std::back_inserter(declarations));
  for (const auto& [name, cast] : narrowings) endings.push_back(cast);
  endings = vector_steps(lead, endings);
  std::ranges::reverse(endings);
  changes.insert(changes.end(), {insert_before(*run.front(), declarations), insert_after(*run.back(), endings)});
  std::ranges::copy(buffers, std::back_inserter(changes));
  lead.offer(0.5, std::move(changes));
}

/// Gives the scalars that a statement is made of another type, one by one and all at once.
void retype_scalars(const Lead& lead, Kind kind, bool (*is_too_narrow)(Text), Text wide) {
  Changes all;
  std::vector<const Expr*> roots = largest(lead.program, lead.at, kind);
  for (const auto& [expr, distance] : ingredients(lead.program, roots, kind)) {
    const Statement& statement = *expr->statement;
    if (statement.source->is_python()) continue;
    Changes own;
    const Text declared = expr == &statement.value ? lead.program.type_of(statement.defined(), statement) : Text();
    const Text type = declared.substr(declared.find_last_of(' ') + 1);
    if (is_too_narrow(type)) own.push_back(respell(type, wide));
    for (const Expr* node : expr->nodes()) {
      if (node->is(Form::cast) && is_too_narrow(node->types)) own.push_back(respell(node->types, wide));
    }
    if (!own.empty()) lead.offer(0.2 * distance, own);
    for (const Change& change : own) {
      if (std::ranges::none_of(all, [&](const Change& old) { return old.where.data() == change.where.data(); }))
        all.push_back(change);
    }
    for (const Expr* node : expr->nodes()) {
      if (kind != Kind::integer || !node->is(Form::binary, "*") || !node->parts[0].is(Form::name)) continue;
      own.push_back(replace(node->parts[0], fmt::format("static_cast<{}>({})", wide, node->parts[0].text)));
      lead.offer(0.5 + 0.2 * distance, own);
    }
  }
  if (!all.empty()) lead.offer(1, all);
}

}  // namespace

void other_round_mode(const Lead& lead) {
  if (is_pl(lead.program, lead.at)) return pl::other_round_mode(lead);
  const std::string wanted = lead.word("wanted");
  for (const auto& [name, mode] : kRoundModes) {
    // PyTorch and NumPy round ties to even, so CAST_ROUND could match them only by luck.
    if (name != wanted && is_among(mode, "CAST_ROUND CAST_ODD")) continue;
    const double cost = name == wanted ? 0 : mode == "CAST_RINT" ? 1 : 2.5;
    for (const Expr* node : lead.at.value.nodes()) {
      if (node->word.starts_with("CAST_")) lead.offer(cost, {respell(node->word, mode)});
      if (!node->is(Form::call, "cast") || contains(node->text, "CAST_")) continue;
      const Text keyword = node->parts.back().is(Form::keyword) ? "mode=" : "";
      lead.offer(cost, {append(*node, fmt::format("{}pypto.CastMode.{}", keyword, mode))});
    }
  }
}

void saturation(const Lead& lead) {
  if (is_pl(lead.program, lead.at)) return pl::clamped_cast(lead);
  const Text mode = lead.word("wanted") == "wrap" ? "OFF" : "ON";
  for (const Expr* node : lead.at.value.nodes()) {
    if (node->is(Form::member, "ON OFF")) lead.offer(0, {respell(node->word, mode)});
    if (node->is(Form::call, "cast") && !contains(node->text, "SaturationMode"))
      lead.offer(0, {append(*node, fmt::format("satmode=pypto.SaturationMode.{}", mode))});
  }
}

void wider_values(const Lead& lead) {
  if (is_pl(lead.program, lead.at)) return pl::wider_values(lead);
  if (lead.is_python() && lead.program.is_kernel(lead.at)) return widen_graph(lead);
  if (lead.is_python()) {
    for (const Expr* node : lead.at.value.nodes()) {
      if (node->is(Form::call, "half bfloat16") && node->object() != nullptr)
        lead.offer(-0.1, {replace(*node, node->object()->text)});
      if (node->is(Form::call, "half bfloat16")) lead.offer(0, {respell(node->word, "float")});
      if (node->is(Form::member, "float16 bfloat16")) lead.offer(0, {respell(node->word, "float32")});
      if (node->is(Form::name) && lead.kind_of(*node) == Kind::tensor) {
        const bool is_torch = library(lead.program, lead.at) == "torch.";
        lead.offer(1, {replace(*node, fmt::format("{}.{}", node->text, is_torch ? "float()" : "astype(np.float32)"))});
      }
    }
    return;
  }
  drop_round_trip(lead);
  widen_run(lead);
  retype_scalars(lead.moved(lead.at, 0.5), Kind::real, is_narrow, "float");
}

void wider_index(const Lead& lead) {
  const auto is_short = [](Text type) { return is_among(type, "int8_t uint8_t int16_t uint16_t short"); };
  retype_scalars(lead, Kind::integer, is_short, "int32_t");
  retype_scalars(
      lead.moved(lead.at, 0.3), Kind::integer, [](Text type) { return is_integer_type(type) && !contains(type, "64"); },
      "int64_t");
}

}  // namespace tileprobe::repair::edits
