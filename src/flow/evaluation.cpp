#include "flow/evaluation.h"

#include "flow/meaning.h"

namespace tileprobe::flow {
namespace {

constexpr std::int64_t kEvaluatedAtOnce = 1 << 14;

bool works_in_lines(const Recipe& recipe) {
  return recipe.kind != Kind::source && recipe.kind != Kind::opaque && recipe.kind != Kind::dot;
}

/// It never holds all of a large event's operands.
std::vector<double> results_in_parts(const Evaluation& evaluation, const Event& event, const Recipe& recipe) {
  std::vector<double> results;
  results.reserve(event.count);
  const std::int64_t lines = event.count / event.kept,
                     at_once = std::max<std::int64_t>(1, kEvaluatedAtOnce / event.length);
  for (std::int64_t first = 0; first < lines; first += at_once) {
    const std::int64_t last = std::min(first + at_once, lines);
    std::vector<std::vector<double>> operands;
    for (const Ids& operand : event.operands) {
      Ids ids;
      ids.append(operand, {first * event.length, last * event.length});
      operands.push_back(evaluation.values(ids));
    }
    const Event part{
        .role = event.role, .count = (last - first) * event.kept, .length = event.length, .kept = event.kept};
    const std::vector<double> some = results_of(part, recipe, std::move(operands));
    results.insert(results.end(), some.begin(), some.end());
  }
  return results;
}

}  // namespace

void widen(Recipe& recipe) {
  if (recipe.kind == Kind::source || recipe.kind == Kind::opaque || recipe.dtype == DType::boolean) return;
  const bool is_arithmetic = recipe.kind != Kind::cast && recipe.kind != Kind::move && recipe.kind != Kind::constant &&
                             (recipe.kind != Kind::map || !acts_on_bits(recipe.op));
  if (is_float(recipe.dtype)) {
    recipe.dtype = DType::f64;
  } else if (is_arithmetic) {
    recipe.dtype = DType::i64;
  }
  recipe.accumulator.reset();
  recipe.is_approximate = false;
}

Evaluation::Evaluation(const Tape& tape, const Edit& edit) : tape_(tape), results_(tape.events().size()) {
  for (std::size_t index = 0; index < results_.size(); ++index) compute(index, edit);
}

Evaluation::Evaluation(const Tape& tape, const Edit& edit, const Ids& wanted, const Rewrite& rewrite)
    : tape_(tape), results_(tape.events().size()) {
  constexpr std::size_t kUnneeded = 0;
  std::vector<std::size_t> last_user(results_.size(), kUnneeded);
  tape.for_each_event_in(wanted, [&](std::size_t index) { last_user[index] = results_.size(); });
  for (std::size_t user = results_.size(); user-- > 0;) {
    if (last_user[user] == kUnneeded) continue;
    for (const std::size_t from : tape.sources_of(user)) last_user[from] = std::max(last_user[from], user);
  }
  for (std::size_t index = 0; index < results_.size(); ++index) {
    if (last_user[index] == kUnneeded) continue;
    if (rewrite) results_[index] = rewrite(tape.events()[index], *this);
    if (results_[index].empty()) compute(index, edit);
    for (const std::size_t from : tape.sources_of(index)) {
      if (last_user[from] == index) results_[from] = std::vector<double>();
    }
  }
}

void Evaluation::compute(std::size_t index, const Edit& edit) {
  const Event& event = tape_.events()[index];
  Recipe recipe = event.recipe;
  edit(event, recipe);
  if (recipe.is_frozen) return;
  const bool only_moves = recipe.kind == Kind::move && !recipe.then;
  const auto is_changed = [&](std::size_t from) { return !results_[from].empty(); };
  if ((only_moves || recipe == event.recipe) && std::ranges::none_of(tape_.sources_of(index), is_changed)) return;
  if (event.count * event.length > kEvaluatedAtOnce && works_in_lines(recipe)) {
    results_[index] = results_in_parts(*this, event, recipe);
    return;
  }
  std::vector<std::vector<double>> operands;
  if (recipe.kind == Kind::source || recipe.kind == Kind::opaque) {
    if (recipe == event.recipe) return;
    operands.push_back(tape_.values(Ids({event.first, 1, event.count})));
  } else {
    for (const Ids& operand : event.operands) operands.push_back(values(operand));
  }
  results_[index] = results_of(event, recipe, std::move(operands));
}

std::vector<double> Evaluation::values(const Ids& ids) const {
  std::vector<double> all(ids.size());
  ids.visit({0, ids.size()}, [&](Run run, std::int64_t position) {
    if (run.first == kUnknown) tape_.read(run, all.data() + position);
    tape_.split(run, [&](std::size_t index, Run part, std::int64_t done) {
      double* const out = all.data() + position + done;
      if (results_[index].empty()) return tape_.read(part, out);
      const double* const first = results_[index].data() + (part.first - tape_.events()[index].first);
      for (std::int64_t i = 0; i < part.count; ++i) out[i] = first[i * part.step];
    });
  });
  return all;
}

double Evaluation::value(Id id) const {
  if (id == kUnknown) return tape_.value(id);
  const std::size_t index = tape_.index_of(id);
  return results_[index].empty() ? tape_.value(id) : results_[index][id - tape_.events()[index].first];
}

}  // namespace tileprobe::flow
