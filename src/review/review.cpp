#include "review/review.h"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "flow/cone.h"
#include "trace/fault.h"

namespace tileprobe {
namespace {

using flow::Event;
using flow::Id;
using flow::Kind;

constexpr std::int64_t kLongSum = 32;
constexpr std::int64_t kLongChain = 8;
constexpr std::int64_t kLongestChainFollowed = 4096;
constexpr double kNearLimit = 0.25;
constexpr int kDeepestLook = 8;

bool is_half(DType dtype) { return dtype == DType::f16 || dtype == DType::bf16; }
bool is_op(const Event& event, std::initializer_list<Op> ops) {
  return event.recipe.kind == Kind::map && std::ranges::count(ops, event.recipe.op) > 0;
}
bool is_sum(const Event& event) {
  return (event.recipe.kind == Kind::reduce || event.recipe.kind == Kind::scan) &&
         event.recipe.reduction == Reduction::sum;
}

bool may_grow(const Event& event) {
  const flow::Recipe& recipe = event.recipe;
  // Quantised types are meant to be filled.
  if (bits(recipe.dtype) < 16 || (recipe.kind == Kind::cast && !is_float(recipe.dtype))) return false;
  return recipe.kind != Kind::map || is_op(event, {Op::add, Op::sub, Op::mul, Op::mul_add, Op::exp, Op::pow});
}

/// Of finite values.
struct Extremes {
  double highest = -HUGE_VAL;
  double largest_size = 0;
  double least_size = HUGE_VAL;

  void add(const std::vector<double>& values) {
    for (const double value : values) {
      // Most change nothing, and a branch is quicker than three chains of maxima.
      if ((value <= highest && std::abs(value) <= largest_size && std::abs(value) >= least_size) ||
          !std::isfinite(value))
        continue;
      highest = std::max(highest, value);
      largest_size = std::max(largest_size, std::abs(value));
      least_size = std::min(least_size, std::abs(value));
    }
  }
};

/// All executions of one op at one site.
struct Usage {
  const Event* event = nullptr;
  Id last = flow::kUnknown;  ///< An element of the last execution.
  Extremes results;
  Extremes last_operand;
  bool is_summed = false;
};

class Review {
 public:
  Review(const flow::Tape& tape, std::size_t first_event) : tape_(tape) {
    Ranges results;
    for (std::size_t i = first_event; i < tape.events().size(); ++i) {
      if (tape.events()[i].role == flow::Role::result) results.push_back(tape.events()[i].ids());
    }
    const auto is_argument = [](const Event& event) { return event.role == flow::Role::argument; };
    for (const Range range : cone_of(tape, results, is_argument)) {
      tape.split({range.begin, 1, range.size()},
                 [&](std::size_t index, flow::Run part, std::int64_t) { see(tape.events()[index], part); });
    }
  }

  std::vector<Finding> notes() {
    for (const auto& [key, usage] : usages_) {
      if (usage.event == nullptr) continue;
      narrow_sum(usage);
      unshifted_exponential(usage);
      unguarded_divisor(usage);
      near_limit(usage);
    }
    return std::move(notes_);
  }

 private:
  Usage& usage_of(const Event& event) { return usages_[{event.place.site, event.recipe.kind, event.recipe.op}]; }

  void see(const Event& event, flow::Run part) {
    const Kind kind = event.recipe.kind;
    if (kind != Kind::map && kind != Kind::cast && kind != Kind::dot && !is_sum(event)) return;
    Usage& usage = usage_of(event);
    usage.event = &event;
    usage.last = part.first;
    if (may_grow(event)) usage.results.add(tape_.values(flow::Ids(part)));
    if (is_op(event, {Op::exp, Op::div, Op::reciprocal, Op::rsqrt})) {
      flow::Ids operand;
      operand.append(event.operands.back(), {part.first - event.first, part.first - event.first + part.count});
      usage.last_operand.add(tape_.values(operand));
    }
    if (const Event* term = is_sum(event) && event.length > 0 ? maker_of(operand_of(part.first, 0)) : nullptr)
      usage_of(*term).is_summed = true;
  }

  [[nodiscard]] Id operand_of(Id id, std::size_t operand) const {
    const Event& event = tape_.event_of(id);
    return event.operands[operand].at(event.line_of(operand, id - event.first).begin);
  }

  /// Looks through moves and casts, and tells of a 16-bit type on the way.
  [[nodiscard]] Id computed(Id id, std::optional<DType>* half = nullptr) const {
    for (; id != flow::kUnknown; id = operand_of(id, 0)) {
      const Event& event = tape_.event_of(id);
      if (event.role == flow::Role::argument) break;
      if (half != nullptr && is_half(event.recipe.dtype)) *half = event.recipe.dtype;
      if (event.recipe.kind != Kind::move && event.recipe.kind != Kind::cast) break;
    }
    return id;
  }

  [[nodiscard]] const Event* maker_of(Id id) const {
    const Id made = computed(id);
    return made == flow::kUnknown ? nullptr : &tape_.event_of(made);
  }

  void note(const Usage& usage, Cause cause, double risk, const Wording& wording) {
    Finding& added = notes_.emplace_back(to_finding(cause, usage.event->place.site, wording, tape_.sites));
    added.evidence.emplace_back("risk", std::clamp(risk, 0.0, 1.0));
  }

  [[nodiscard]] const std::string& call(const Usage& usage) const { return tape_.sites.call(usage.event->place.site); }

  /// How often an addition has been applied to its own result, with a rounding to 16 bits between.
  [[nodiscard]] std::int64_t chain_length(Id sum, std::optional<DType>& half) const {
    const Site site = tape_.event_of(sum).place.site;
    for (std::int64_t length = 1; length < kLongestChainFollowed; ++length) {
      const Id later = std::exchange(sum, flow::kUnknown);
      for (const std::size_t side : {0, 1}) {
        std::optional<DType> on_the_way;
        const Id term = computed(operand_of(later, side), &on_the_way);
        if (!on_the_way || term == flow::kUnknown || tape_.event_of(term).place.site != site ||
            !is_op(tape_.event_of(term), {Op::add}))
          continue;
        sum = term;
        half = on_the_way;
      }
      if (sum == flow::kUnknown) return length;
    }
    return kLongestChainFollowed;
  }

  void narrow_sum(const Usage& usage) {
    const Event& event = *usage.event;
    std::optional<DType> type = event.recipe.accumulator.value_or(event.recipe.dtype);
    const bool is_chain = is_op(event, {Op::add});
    const std::int64_t terms = is_chain ? chain_length(usage.last, type) : is_sum(event) ? event.length : 0;
    if (!type || !is_half(*type) || terms < (is_chain ? kLongChain : kLongSum)) return;
    const double roundings =
        is_chain || event.recipe.order == Order::left_to_right ? static_cast<double>(terms) : std::log2(terms);
    note(usage, Cause::low_precision, 0.4 + 10 * roundings * epsilon(*type),
         {.message = fmt::format("a sum of {} terms is held in {}", terms, name(*type)),
          .label = "rounds each partial sum",
          .fix = "sum in fp32, and round once at the end"});
  }

  void unshifted_exponential(const Usage& usage) {
    if (!is_op(*usage.event, {Op::exp}) || !usage.is_summed || usage.last_operand.highest <= 0) return;
    const double limit = std::log(largest(usage.event->recipe.dtype));
    note(usage, Cause::overflow, 0.3 + usage.last_operand.highest / limit,
         {.message = fmt::format("the results of {} are summed, and no maximum is subtracted first", call(usage)),
          .label = fmt::format("takes values up to {:.4g}, and overflows at {:.4g}", usage.last_operand.highest, limit),
          .fix = "subtract the row's maximum, which leaves a softmax unchanged"});
  }

  /// Whether other data could make this element zero. What cannot be told counts as safe.
  [[nodiscard]] bool may_be_zero(Id id, int depth = 0) const {
    id = computed(id);
    if (id == flow::kUnknown || depth > kDeepestLook) return false;
    const Event& event = tape_.event_of(id);
    const auto operand_may = [&](std::size_t operand) { return may_be_zero(operand_of(id, operand), depth + 1); };
    if (event.role == flow::Role::argument) return true;
    if (event.recipe.kind == Kind::reduce) return event.length == 0 || operand_may(0);
    if (is_op(event, {Op::sqrt, Op::abs, Op::relu, Op::neg, Op::div})) return operand_may(0);
    if (is_op(event, {Op::mul})) return operand_may(0) || operand_may(1);
    if (is_op(event, {Op::add, Op::max})) return operand_may(0) && operand_may(1);
    if (is_op(event, {Op::sub})) return true;
    return event.recipe.kind == Kind::constant && event.recipe.constant == 0;
  }

  void unguarded_divisor(const Usage& usage) {
    if (!is_op(*usage.event, {Op::div, Op::reciprocal, Op::rsqrt})) return;
    const Id divisor = operand_of(usage.last, usage.event->operands.size() - 1);
    // A divisor that the kernel is simply given is the caller's to guard.
    if (const Event* maker = maker_of(divisor);
        maker == nullptr || maker->role == flow::Role::argument || !may_be_zero(divisor))
      return;
    const Extremes& seen = usage.last_operand;
    note(usage, Cause::domain, seen.least_size <= 1e-3 * seen.largest_size ? 0.7 : 0.2,
         {.message = fmt::format("nothing keeps the divisor of {} from zero", call(usage)),
          .label = fmt::format("divides by as little as {:.4g} in this run", seen.least_size),
          .fix = "add an epsilon to it, or give it a floor, if the data can be all zeros"});
  }

  void near_limit(const Usage& usage) {
    const Event& event = *usage.event;
    const DType dtype = event.recipe.dtype;
    if (!may_grow(event)) return;
    const double share = usage.results.largest_size / largest(dtype);
    if (share < kNearLimit || usage.results.highest < usage.results.largest_size)
      return;  // A mask is a large negative number.
    note(usage, is_float(dtype) ? Cause::overflow : Cause::integer_overflow, share,
         {.message = fmt::format("the results of {} come near the limit of {}", call(usage), name(dtype)),
          .label = fmt::format("reaches {:.6g} of {:.6g}", usage.results.largest_size, largest(dtype)),
          .fix = "use a wider type for this step, if the inputs can be larger than here"});
  }

  const flow::Tape& tape_;
  std::map<std::tuple<Site, Kind, Op>, Usage> usages_;
  std::vector<Finding> notes_;
};

}  // namespace

std::vector<Finding> review(const flow::Tape& tape, std::size_t first_event) {
  return Review(tape, first_event).notes();
}

double risk_of(const Finding& note) {
  const auto risk = std::ranges::find(note.evidence, "risk", &Evidence::value_type::first);
  const double* number = risk == note.evidence.end() ? nullptr : std::get_if<double>(&risk->second);
  return number != nullptr ? *number : 1;
}

}  // namespace tileprobe
