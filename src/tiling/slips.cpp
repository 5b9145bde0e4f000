#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <ranges>

#include "repair/edits/writing.h"
#include "tiling/slip.h"

namespace tileprobe::tiling {
namespace {

using SlipKind = Slip::Kind;

// The host's integers that are evaluated more often than this for each launch are data, and no tiling.
constexpr std::int64_t kMostEvaluations = 256;
constexpr std::size_t kMostVariables = 24;
constexpr std::int64_t kMostBlocksTried = 64;
constexpr std::int64_t kMostAxes = 8;

/// A variable that a statement could have used.
struct Named {
  std::string text;
  Term term;
  bool is_unused = false;
};

class Slips {
 public:
  Slips(Side side, const Panel& panel, const Run& survey, const Symptoms& symptoms)
      : side_(side), panel_(panel), survey_(survey), symptoms_(symptoms) {}

  std::vector<Slip> all() && {
    for (dial_ = 0; dial_ < panel_.size(); ++dial_) {
      if (!is_ours(dial_)) continue;
      if (side_ == Side::host) vary_key();
      if (!symptoms_.is_of_place) continue;
      if (is_arithmetic(expr())) vary_arithmetic();
      if (expr().is(Form::binary, "< <= > >=")) {
        vary_comparison();
        continue;
      }
      if (expr().is(Form::call) && expr().arguments().size() == 2) vary_call();
      if (is_variable(expr())) vary_variable();
      if (expr().is(Form::number)) vary_number();
      if (is_root()) vary_result();
      if (side_ == Side::host && symptoms_.breaks_limit) make_smaller();
      vary_order();
    }
    std::ranges::stable_sort(slips_, {}, &Slip::cost);
    return std::move(slips_);
  }

 private:
  [[nodiscard]] const Expr& expr() const { return panel_[dial_]; }
  [[nodiscard]] const Statement& statement() const { return *expr().statement; }
  [[nodiscard]] const Reading& reading(int dial) const { return survey_.readings[dial]; }
  [[nodiscard]] std::int64_t value() const { return reading(dial_).samples.front(); }
  [[nodiscard]] bool is_python() const { return statement().source->is_python(); }
  [[nodiscard]] bool is_root() const { return panel_.root_of(dial_) == dial_; }
  [[nodiscard]] bool is_definition() const { return expr().parent == nullptr && !statement().assignment.empty(); }
  /// Of several results that would do, the last is the nearest to the kernel.
  [[nodiscard]] double lateness() const { return 1e-4 * reading(dial_).order; }
  [[nodiscard]] bool is_read(int dial) const { return dial >= 0 && reading(dial).count > 0; }
  [[nodiscard]] std::string join(Text left, Text sign, Text right) const {
    return repair::join(left, sign == "/" && is_python() ? "//" : sign, right, *statement().source);
  }
  [[nodiscard]] std::string rounded_up(Text total, Text size) const {
    return join(join(join(total, "+", size), "-", "1"), "/", size);
  }
  [[nodiscard]] std::string smaller(Text left, Text right) const {
    return repair::smaller(left, right, panel_.program(), statement());
  }

  [[nodiscard]] bool is_ours(int dial) const {
    const Reading& own = reading(dial);
    if (own.count == 0 || own.in_kernel != (side_ == Side::kernel)) return false;
    const std::int64_t launches = std::max<std::int64_t>(std::ssize(survey_.launches), 1);
    return own.in_kernel || (own.launches_before < launches && own.count <= kMostEvaluations * launches);
  }

  /// What a rule would have given at an evaluation of its dial, if the survey tells.
  [[nodiscard]] std::optional<std::int64_t> result_of(const Rule& rule, std::int64_t turn) const {
    std::array<std::int64_t, 2> values{rule.a.constant, rule.b.constant};
    for (const std::size_t i : {0U, 1U}) {
      const int dial = (i == 0 ? rule.a : rule.b).dial;
      if (dial < 0) continue;
      if (!reading(dial).is_steady() && reading(dial).count != reading(rule.dial).count) return std::nullopt;
      values[i] = reading(dial).samples[reading(dial).is_steady() ? 0 : turn];
    }
    return compute(rule.step, values[0], values[1]);
  }

  /// Whether the dial's values are what a rule gives, as far as they were kept.
  [[nodiscard]] bool follows(const Rule& rule) const {
    const Reading& own = reading(rule.dial);
    return std::ranges::all_of(std::views::iota(std::int64_t{0}, std::min(own.count, Reading::kSamples)),
                               [&](std::int64_t turn) { return result_of(rule, turn) == own.samples[turn]; });
  }

  void offer(SlipKind kind, double cost, Step step, Term a, Term b, Text text, std::string label) {
    const Rule rule{dial_, step, a, b};
    const auto is_steady = [&](const Term& term) { return term.dial < 0 || reading(term.dial).is_steady(); };
    const bool is_known = reading(dial_).is_steady() && is_steady(a) && is_steady(b);
    if ((is_known || reading(dial_).count <= Reading::kSamples) && follows(rule)) return;
    const std::int64_t result = result_of(rule, 0).value_or(0);
    if (is_known && result < 0 && value() >= 0) return;
    if (is_known && result == 0 && kind != SlipKind::key) cost += 1;
    Slip slip{.kind = kind,
              .cost = cost,
              .dial = dial_,
              .value = result,
              .location = panel_.location(dial_),
              .label = std::move(label)};
    // Of the slips that give the same number, the likeliest stands for all.
    const std::size_t place =
        is_known ? by_result_.try_emplace({dial_, result}, slips_.size()).first->second : slips_.size();
    if (place < slips_.size() && slips_[place].cost <= cost) return;
    slip.changes = {repair::replace(expr(), text)};
    slip.rules = panel_.is_constant(dial_) ? panel_.rules_for_constant(dial_, result) : Rules{rule};
    (place < slips_.size() ? slips_[place] : slips_.emplace_back()) = std::move(slip);
  }

  void offer_value(SlipKind kind, double cost, std::int64_t wanted, std::string label) {
    if (wanted >= 0) offer(kind, cost, Step::first, {.constant = wanted}, {}, std::to_string(wanted), std::move(label));
  }

  /// `expr() sign number`
  void offer_with(SlipKind kind, double cost, Text sign, std::int64_t number, std::string label) {
    offer(kind, cost, step_of(sign), {dial_}, {.constant = number}, join(expr().text, sign, std::to_string(number)),
          std::move(label));
  }

  /// The `total` of `total + size - 1`, or null.
  [[nodiscard]] const Expr* unraised(const Expr& sum, int size) const {
    const Expr* total = &sum.bare();
    while (total->is(Form::binary, "+ -")) {
      const int whole = panel_.dial_of(sum.bare()), part = panel_.dial_of(total->parts[0]);
      if (!is_read(whole) || !is_read(part)) return nullptr;
      total = &total->parts.front();
      const auto first = [&](int dial) { return reading(dial).samples.front(); };
      if (compute(Step::subtract, first(whole), first(part)) == compute(Step::subtract, first(size), 1)) return total;
    }
    return nullptr;
  }

  [[nodiscard]] bool is_part_of_rounding() const {
    const Expr* outer = &expr();
    while (outer->parent != nullptr && (outer->parent->is(Form::group) || outer->parent->is(Form::binary, "+ -")))
      outer = outer->parent;
    if (outer->parent == nullptr || !outer->parent->is(Form::binary, "/ //")) return false;
    const int size = panel_.dial_of(outer->parent->parts[1]);
    return is_read(size) && unraised(*outer, size) != nullptr;
  }

  void vary_arithmetic() {
    const Expr &left = expr().parts[0], &right = expr().parts[1];
    const Term a{panel_.dial_of(left)}, b{panel_.dial_of(right)};
    if (!is_read(a.dial) || !is_read(b.dial)) return;
    if (side_ == Side::host && expr().is(Form::binary, "+ *")) widen({dial_, step_of(expr().word), a, b});
    if (expr().is(Form::binary, "/ //")) {
      if (const Expr* total = unraised(left, b.dial)) {
        offer(SlipKind::rounding, 1, Step::divide, {panel_.dial_of(*total)}, b, join(total->text, "/", right.text),
              "rounds the quotient up");
      } else {
        offer(SlipKind::rounding, 0, Step::divide_up, a, b, rounded_up(left.text, right.text),
              "rounds the quotient down");
      }
    }
    const double doubt = is_part_of_rounding() ? 2 : 0;
    const auto is_literal = [](const Expr& each) { return each.bare().number() || each.bare().word == "sizeof"; };
    const auto without = [&](const Expr& kept, const Term& term, const Expr& stray, double cost) {
      offer(SlipKind::term, doubt + (is_literal(stray) ? 0.6 : cost), Step::first, term, {}, kept.text,
            fmt::format("has `{} {}` too many", expr().word, stray.text));
    };
    without(left, a, right, 1.6);
    if (expr().is(Form::binary, "+ *")) without(right, b, left, 1.9);
    struct Confusion {
      Text used;
      Text wanted;
      double cost;
    };
    constexpr Confusion kConfusions[] = {{"+", "-", 1.3},    {"-", "+", 1.3}, {"/ //", "%", 1.3}, {"%", "/", 1.3},
                                         {"/ //", "*", 2.4}, {"*", "/", 2.4}, {"+", "*", 2.4},    {"*", "+", 2.4}};
    for (const auto& [used, wanted, cost] : kConfusions) {
      if (!expr().is(Form::binary, used)) continue;
      offer(SlipKind::term, doubt + cost, step_of(wanted), a, b, join(left.text, wanted, right.text),
            fmt::format("has `{}` in place of `{}`", expr().word, wanted));
    }
    if (expr().is(Form::binary, "- / // %")) {
      offer(SlipKind::term, doubt + 2.2, step_of(expr().word), b, a, join(right.text, expr().word, left.text),
            "has its operands the wrong way round");
    }
    // `total % size` is no length for a last part that is full.
    if (expr().word == "%" && reading(dial_).most == 0) {
      offer(SlipKind::term, 1, Step::first, b, {}, join(join(join(left.text, "-", "1"), "%", right.text), "+", "1"),
            "gives 0 where the last part is full");
    }
  }

  void widen(const Rule& exact) {
    const auto whole = result_of(exact, 0);
    const int bits = reading(dial_).bits;
    if (!whole || *whole == value() || held_in(bits, *whole) != value() || is_python()) return;
    const Expr& left = expr().parts.front();
    Slip slip{.kind = SlipKind::overflow,
              .cost = -1,
              .dial = dial_,
              .location = panel_.location(dial_),
              .label = fmt::format("wraps at {} bits, and turns {} into {}", std::abs(bits), *whole, value()),
              .changes = {{left.text, fmt::format("static_cast<int64_t>({})", left.text)}}};
    slips_.push_back(slip);
    if (!repair::is_integer_type(statement().type)) return;
    slip.changes.push_back({statement().type.substr(statement().type.find_last_of(' ') + 1), "int64_t"});
    slips_.push_back(std::move(slip));
  }

  void vary_comparison() {
    const Expr &left = expr().parts[0], &right = expr().parts[1];
    const Term a{panel_.dial_of(left)}, b{panel_.dial_of(right)};
    if (!is_read(a.dial) || !is_read(b.dial)) return;
    for (const Text sign : {"<", "<=", ">", ">="}) {
      if (sign == expr().word) continue;
      const bool is_less = sign.starts_with('<');
      const double cost = expr().word == "<=" && sign == "<" ? 0.7 : 2.4;
      offer(SlipKind::term, cost, sign.size() == 1 ? Step::less : Step::less_or_equal, is_less ? a : b, is_less ? b : a,
            join(left.text, sign, right.text), fmt::format("has `{}` in place of `{}`", expr().word, sign));
    }
  }

  /// What a helper does is known from its results.
  void vary_call() {
    const Text left = expr().parts[1].text, right = expr().parts[2].text;
    const Term a{panel_.dial_of(expr().parts[1])}, b{panel_.dial_of(expr().parts[2])};
    if (!is_read(a.dial) || !is_read(b.dial)) return;
    const auto does = [&](Step step) { return follows({dial_, step, a, b}); };
    const auto round = [&](double cost, Step step, const std::string& text, Text way) {
      offer(SlipKind::rounding, cost, step, a, b, text, fmt::format("rounds {}", way));
    };
    if (does(Step::divide)) round(0.3, Step::divide_up, rounded_up(left, right), "down");
    if (does(Step::divide_up)) round(1, Step::divide, join(left, "/", right), "up");
    if (does(Step::align_down)) round(0.3, Step::align_up, join(rounded_up(left, right), "*", right), "down");
    if (does(Step::align_up)) round(1, Step::align_down, join(join(left, "/", right), "*", right), "up");
    if (does(Step::align_up) || does(Step::align_down))
      offer(SlipKind::term, 1.6, Step::first, a, {}, left, "rounds a number that must stay as it is");
    if (does(Step::max)) offer(SlipKind::term, 1.3, Step::min, a, b, smaller(left, right), "takes the larger number");
    if (does(Step::min)) {
      const std::string larger =
          fmt::format(fmt::runtime(is_python() ? "max({0}, {1})" : "{0} > {1} ? {0} : {1}"), left, right);
      offer(SlipKind::term, 1.6, Step::max, a, b, larger, "takes the smaller number");
    }
  }

  [[nodiscard]] std::optional<Named> as_variable(int dial) const {
    const Expr& other = panel_[dial];
    const Statement& there = *other.statement;
    const bool defines = other.parent == nullptr && there.assignment == "=" && is_variable(there.target);
    if (!is_read(dial) || (!defines && !is_variable(other)) || &there == &statement()) return std::nullopt;
    const Reading& own = reading(dial);
    const bool is_earlier = there.source == statement().source && repair::precedes(there.text, statement().text);
    const Text text = defines ? there.target.text : other.text;
    const Term term = own.is_steady() ? Term{.constant = own.least} : Term{dial};
    if (there.function == nullptr || there.function != statement().function) {
      // A kernel has its members, and all that the host stores for it.
      const bool is_stored =
          (defines && there.type.empty()) || (other.parent != nullptr && other.parent->object() != nullptr);
      const bool is_known =
          (defines && there.function == nullptr && there.source->language() == statement().source->language()) ||
          (side_ == Side::kernel && is_stored);
      return is_known && own.is_steady() ? std::optional(Named{std::string(text), term}) : std::nullopt;
    }
    const bool is_parameter = !defines && repair::parameter_of(there.function, other.word) != nullptr;
    const bool is_in_scope = is_python() || repair::encloses(there.scope, statement().text);
    if (!(is_earlier && is_in_scope) && !(is_parameter && own.is_steady())) return std::nullopt;
    if (panel_.is_constant(dial_) && !panel_.is_constant(dial)) return std::nullopt;
    return Named{std::string(text), term, defines && is_unused(text)};
  }

  /// Whether the function only declares it.
  [[nodiscard]] bool is_unused(Text name) const {
    const std::vector<Text>& words = statement().source->words().all();
    const Text function = statement().function->text;
    int uses = 0;
    for (auto word = std::ranges::lower_bound(words, function, repair::precedes);
         word != words.end() && repair::encloses(function, *word); ++word)
      uses += *word == name && word[-1] != "." && word[-1] != "->" ? 1 : 0;
    return uses == 1;
  }

  /// A parameter that nothing uses has no dial, but its argument has.
  void add_unused_parameters(std::vector<Named>& found) const {
    const repair::Function* function = statement().function;
    for (std::size_t i = 0; function != nullptr && i < function->parameters.size(); ++i) {
      if (!is_unused(function->parameters[i].name)) continue;
      for (const Expr* call : panel_.program().calls_of(function->name)) {
        const int dial = call->argument(i) != nullptr ? panel_.dial_of(*call->argument(i)) : -1;
        if (is_read(dial) && reading(dial).is_steady())
          found.push_back({std::string(function->parameters[i].name), {.constant = reading(dial).least}, true});
      }
    }
  }

  /// The nearest first.
  const std::vector<Named>& variables() {
    const auto [known, is_new] = variables_.try_emplace(&statement());
    std::vector<Named>& found = known->second;
    if (is_new) add_unused_parameters(found);
    for (int distance = 1; is_new && distance < panel_.size() && found.size() < kMostVariables; ++distance) {
      for (const int dial : {dial_ - distance, dial_ + distance}) {
        const auto named = dial >= 0 && dial < panel_.size() ? as_variable(dial) : std::nullopt;
        if (named && std::ranges::count(found, named->text, &Named::text) == 0) found.push_back(*named);
      }
    }
    return found;
  }

  /// The name of the variable or the setter that gets the dial's value as it is.
  [[nodiscard]] Text receiver() const {
    if (expr().parent == nullptr) return statement().defined();
    return expr().parent->is(Form::keyword) || expr().parent->arguments().size() == 1 ? expr().parent->word : Text();
  }

  void vary_variable() {
    double farther = 0;
    for (const Named& other : variables()) {
      double cost = receiver().ends_with(other.text) ? 0.8 : is_root() ? 1.7 : 1.9;
      // A constant's own number is the likelier slip.
      if (side_ == Side::host && panel_.constant_value(expr())) cost += 0.6;
      // Long host functions have leftovers, which say little about a line far away.
      if (other.is_unused) cost = std::min(cost, 0.3 + (side_ == Side::host ? 12 * farther : 0));
      offer(SlipKind::term, cost + (farther += 0.01), Step::first, other.term, {}, other.text,
            fmt::format("has `{}` in place of `{}`", expr().text, other.text));
    }
    const bool is_factor = expr().parent != nullptr && expr().parent->is(Form::binary, "* / //");
    if (is_factor)
      offer_with(SlipKind::number, 2.8, "-", 1, fmt::format("has `{}` where one less is wanted", expr().text));
  }

  /// The number in `x.size(1)`, `shape.GetDim(1)` or `x.shape[1]`.
  [[nodiscard]] bool is_axis() const {
    const Expr* asked = expr().parent;
    if (asked == nullptr || value() >= kMostAxes || !is_read(panel_.dial_of(*asked))) return false;
    return asked->arguments().size() == 1 && (asked->is(Form::index) || asked->object() != nullptr);
  }

  void vary_number() {
    if (!is_root() && is_part_of_rounding()) return;
    if (side_ == Side::host && is_axis()) {
      for (const std::int64_t axis : {value() + 1, value() - 1})
        offer_value(SlipKind::term, 1.3, axis, "asks for the size of another axis");
    }
    for (const std::int64_t other : {value() * 2, value() / 2, value() + 1, value() - 1, value() * 4, value() / 4})
      offer_value(SlipKind::number, 3, other, "has a wrong number");
    if (side_ == Side::kernel || !is_root()) return;
    for (const LaunchPrint& launch : survey_.launches) {
      if (launch.blocks != value()) continue;
      std::set<std::int64_t> counts{value() * 2, value() / 2, value() + 1, value() - 1};
      for (const TensorPrint& tensor : launch.tensors) {
        if (tensor.written > 0) counts.insert(compute(Step::divide_up, tensor.bytes * launch.blocks, tensor.written));
      }
      for (const Reading& each : survey_.readings) {
        if (each.in_kernel && each.is_steady() && each.least <= kMostBlocksTried) counts.insert(each.least);
      }
      for (const std::int64_t count : counts) {
        if (count > 1) offer_value(SlipKind::number, 2.2, count, "has a wrong number");
      }
    }
  }

  /// What a statement may have left out.
  void vary_result() {
    if (expr().is(Form::number) || expr().is(Form::cast)) return;
    const bool is_copy = is_variable(expr());
    const double doubt = is_copy && side_ == Side::host ? 0.15 : 0;
    offer_with(SlipKind::number, 3 + doubt, "+", 1, "gives one too few");
    offer_with(SlipKind::number, 3 + doubt, "-", 1, "gives one too many");
    for (const std::int64_t unit : {4, 2, 8, 16, 32}) {
      offer_with(SlipKind::number, 3.1 + doubt, "*", unit, fmt::format("counts in a unit {} times too large", unit));
      if (value() % unit == 0)
        offer_with(SlipKind::number, 3.1 + doubt, "/", unit, fmt::format("counts in a unit {} times too small", unit));
    }
    if (side_ == Side::kernel) return;
    for (const std::int64_t block : {8, 16, 32}) {
      if (value() < block || (is_copy && !symptoms_.is_misaligned)) continue;
      const std::string size = std::to_string(block);
      const double cost =
          (symptoms_.is_misaligned ? 1.8 : 2.7) + doubt + 0.001 * static_cast<double>(block) - lateness();
      const SlipKind kind = symptoms_.is_misaligned ? SlipKind::alignment : SlipKind::number;
      const std::string label = fmt::format("gives no multiple of {}", block);
      offer(kind, cost, Step::align_up, {dial_}, {.constant = block}, join(rounded_up(expr().text, size), "*", size),
            label);
      offer(kind, cost + 0.05, Step::align_down, {dial_}, {.constant = block},
            join(join(expr().text, "/", size), "*", size), label);
    }
    for (const Named& other : variables()) {
      if (other.term.dial >= 0 || other.term.constant <= 1) continue;
      if (other.term.constant > value() && value() > 1 && is_copy && !receiver().empty()) {
        offer(SlipKind::term, 2.3, Step::remainder, other.term, {dial_}, join(other.text, "%", expr().text),
              fmt::format("gives a full part, and not what is left of `{}`", other.text));
      }
      if (other.term.constant < value() && !is_copy) {
        offer(SlipKind::term, 2.3, Step::min, {dial_}, other.term, smaller(expr().text, other.text),
              fmt::format("may exceed `{}`", other.text));
      }
    }
  }

  /// The `size` of `total / size`, or a factor of it; not of `total / size * size`, which only rounds.
  [[nodiscard]] bool is_divisor() const {
    const Expr* divisor = &expr();
    while (divisor->parent != nullptr && (divisor->parent->is(Form::group) || divisor->parent->is(Form::binary, "*")))
      divisor = divisor->parent;
    const Expr* quotient = divisor->parent;
    if (quotient == nullptr || !quotient->is(Form::binary, "/ //") || divisor != &quotient->parts[1]) return false;
    const Expr* outer = quotient->parent;
    while (outer != nullptr && outer->is(Form::group)) outer = outer->parent;
    return outer == nullptr || !outer->is(Form::binary, "*") || outer->parts[1].text != divisor->text;
  }

  void make_smaller() {
    const bool is_number = expr().is(Form::number);
    constexpr Text kTooFew = "leaves room for fewer bytes than the kernel's buffers take";
    constexpr Text kTooMuch = "gives more than the kernel has room for";
    if (is_divisor() || (is_number && is_definition())) {
      double cost = (is_divisor() ? 1 : 1.2) + (is_number ? 0 : 0.1);
      if (is_number) offer_value(SlipKind::limit, cost, value() + 1, std::string(kTooFew));
      for (const std::int64_t factor : {2, 3, 4, 6, 8}) {
        cost += 0.01;
        is_number ? offer_value(SlipKind::limit, cost, value() * factor, std::string(kTooFew))
                  : offer_with(SlipKind::limit, cost, "*", factor, std::string(kTooFew));
      }
    }
    if (!is_root() || value() <= 1) return;
    double cost = (is_number ? 1.2 : is_variable(expr()) ? 2.1 : 1.9) - lateness();
    auto most = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(value() - 1)));
    for (int halvings = 0; halvings < 6 && most > 1; ++halvings, most /= 2, cost += 0.01) {
      const std::string number = std::to_string(most);
      offer(SlipKind::limit, cost, Step::min, {dial_}, {.constant = most},
            is_number ? number : smaller(expr().text, number), std::string(kTooMuch));
    }
  }

  void vary_key() {
    const auto is_key = [&](const LaunchPrint& launch) { return static_cast<std::int64_t>(launch.key) == value(); };
    if (!std::ranges::any_of(survey_.launches, is_key) || expr().is(Form::cast) || !reading(dial_).is_steady()) return;
    for (const Expr* test : key_tests(panel_.program())) {
      const auto key = panel_.constant_value(*test);
      if (key)
        offer_value(SlipKind::key, is_variable(expr()) ? 0.9 : 0.8, *key, "chooses another branch of the kernel");
    }
  }

  /// With a later argument of the same call, or with what the next statements store.
  void vary_order() {
    const auto may_move = [&](int dial) {
      return is_ours(dial) && reading(dial).is_steady() && panel_.root_of(dial) == dial && !panel_.is_constant(dial);
    };
    if (!may_move(dial_)) return;
    for (int other = dial_ + 1, tried = 0; other < panel_.size() && tried < 3; ++other) {
      const Expr& next = panel_[other];
      if (next.statement->function != statement().function) break;
      const bool are_arguments = expr().parent != nullptr && expr().parent == next.parent;
      const bool are_copies = side_ == Side::host && is_variable(expr()) && is_variable(next) &&
                              next.statement != &statement() && statement().type.empty() &&
                              next.statement->type.empty();
      if (!may_move(other) || (!are_arguments && !are_copies)) continue;
      ++tried;
      if (reading(other).least == value() || (side_ == Side::kernel && !are_crossed(next))) continue;
      Slip slip{.kind = SlipKind::order,
                .cost = are_arguments ? 1.5 : 2.2,
                .dial = dial_,
                .location = panel_.location(dial_),
                .label = fmt::format("has `{}` and `{}` the wrong way round", expr().text, next.text),
                .changes = repair::exchange(expr(), next),
                .rules = {{dial_, Step::first, {.constant = reading(other).least}},
                          {other, Step::first, {.constant = value()}}}};
      if (panel_.location(other) != slip.location) slip.related.push_back({panel_.location(other), "has the other"});
      slips_.push_back(std::move(slip));
    }
  }

  /// A kernel that hands two numbers on could undo any exchange of the host's. It is in doubt only if it passes each
  /// under the other's name.
  [[nodiscard]] bool are_crossed(const Expr& other) const {
    const Expr& call = *expr().parent;
    const repair::Function* called = call.is(Form::call) ? panel_.program().callee(call) : nullptr;
    if (called == nullptr) return true;
    const auto goes_to = [&](const Expr& argument, Text name) {
      const auto position = static_cast<std::size_t>(&argument - call.arguments().data());
      return position < called->parameters.size() && called->parameters[position].name == name;
    };
    return goes_to(expr(), other.word) || goes_to(other, expr().word);
  }

  Side side_;
  const Panel& panel_;
  const Run& survey_;
  const Symptoms& symptoms_;
  int dial_ = 0;
  std::vector<Slip> slips_;
  std::map<std::pair<int, std::int64_t>, std::size_t> by_result_;
  std::map<const Statement*, std::vector<Named>> variables_;
};

}  // namespace

std::vector<Slip> slips_of(Side side, const Panel& panel, const Run& survey, const Symptoms& symptoms) {
  return Slips(side, panel, survey, symptoms).all();
}

Slip with_value(const Panel& panel, int dial, std::int64_t value) {
  return {.dial = dial,
          .value = value,
          .changes = {repair::replace(panel[dial], std::to_string(value))},
          .rules = panel.is_constant(dial) ? panel.rules_for_constant(dial, value)
                                           : Rules{{dial, Step::first, {.constant = value}}}};
}

std::vector<const Expr*> key_tests(const Program& program) {
  std::vector<const Expr*> tests;
  for (const Expr* call : program.calls_of("TILING_KEY_IS")) {
    if (call->arguments().size() == 1) tests.push_back(&call->parts.back());
  }
  return tests;
}

}  // namespace tileprobe::tiling
