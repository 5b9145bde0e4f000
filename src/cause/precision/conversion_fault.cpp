#include <fmt/core.h>

#include <cmath>
#include <set>

#include "cause/precision/loss.h"
#include "cause/precision/words.h"
#include "flow/meaning.h"

namespace tileprobe::cause::precision {
namespace {

// A conversion is still blamed if its remedy leaves this share of the wrong elements, to near ties or to other faults.
constexpr double kLargestRemainder = 0.1;

struct RoundWords {
  Round round;
  const char* name;
  const char* phrase;
};

// In the order of `Round`.
constexpr RoundWords kRoundWords[] = {
    {Round::nearest_even, "nearest_even", "to nearest, ties to even"},
    {Round::nearest_away, "nearest_away", "to nearest, ties away from zero"},
    {Round::down, "down", "down"},
    {Round::up, "up", "up"},
    {Round::toward_zero, "toward_zero", "toward zero"},
    {Round::odd, "odd", "to odd"},
};

const RoundWords& words_for(Round round) { return kRoundWords[static_cast<int>(round)]; }

bool has_round_mode(const Step& step, const flow::Recipe& recipe) {
  return rounds_to_whole(step, recipe) || (recipe.kind == flow::Kind::cast && rounds(step, recipe));
}

bool gives_integers(const flow::Recipe& recipe) { return !is_float(recipe.dtype) && recipe.dtype != DType::boolean; }

/// The lines at which a remedy mends the comparison. It may do harm at the others, so each is tried alone first.
std::optional<Cure> cure_by(const Inquest& inquest, const Search& search) {
  const auto if_enough = [&](Cure cure) {
    const auto wrong = static_cast<double>(total_size(inquest.failure.wrong));
    const bool is_enough = static_cast<double>(total_size(cure.remaining)) <= kLargestRemainder * wrong;
    return is_enough ? std::optional(std::move(cure)) : std::nullopt;
  };
  for (const Site line : search.lines()) {
    if (!inquest.failure.has_time()) return std::nullopt;
    if (!search.is_reached_with({line})) continue;
    if (auto cure = if_enough({{line}, search.remaining_with({line})})) return cure;
  }
  if (search.lines().size() < 2 || !search.is_reached_with(search.lines())) return std::nullopt;
  return if_enough(search.smallest());
}

struct Trial {
  Remedy remedy;
  Cause cause;
  std::string change;  ///< What the lines do in the experiment.
  std::function<Wording(const Example&, Evidence&)> describe;
};

std::optional<Blame> blame_for(const Inquest& inquest, const Trial& trial, const std::optional<Cure>& cure) {
  const auto example = cure ? example_at(inquest.gauge.sample, trial.remedy, cure->lines.front()) : std::nullopt;
  // Saturation turns a NaN into 0, which hides its cause.
  if (!example || std::isnan(example->operand)) return std::nullopt;
  Evidence evidence;
  Wording wording = trial.describe(*example, evidence);
  wording.message = call_of(inquest.whole.tape, *example->event) + " " + wording.message;
  if (wording.label.empty())
    wording.label = fmt::format("gives {:.8g} where {:.8g} is wanted", example->recorded, example->remedied);
  for (const Site line : cure->lines) wording.related.push_back({line, "needs the same change"});
  Finding finding = finding_at(inquest, trial.cause, *example->event, wording);
  finding.evidence.insert(finding.evidence.end(), evidence.begin(), evidence.end());
  add_experiment(finding, inquest, lines_text(inquest.whole.tape, cure->lines) + " " + trial.change, cure->remaining);
  return Blame{std::move(finding), cure->remaining};
}

const flow::Event* reference_rounding(const Stage& stage, Round round) {
  return stage.find(Part::reference, [&](const flow::Event& event) {
    return has_round_mode(stage.step(event), event.recipe) && event.recipe.round == round;
  });
}

Trial other_round_mode(const Stage& stage, const RoundWords& wanted) {
  const auto apply = [&wanted](const Step& step, flow::Recipe& recipe) {
    if (has_round_mode(step, recipe)) recipe.round = wanted.round;
  };
  const auto describe = [&stage, &wanted](const Example& example, Evidence& evidence) {
    const RoundWords& used = words_for(example.event->recipe.round);
    evidence = {{"edit", "round-mode"}, {"used", used.name}, {"wanted", wanted.name}};
    Wording wording{.message = fmt::format("rounds {}, where the reference rounds {}", used.phrase, wanted.phrase),
                    .label = fmt::format("turns {:.8g} into {:.8g}, not {:.8g}", example.operand, example.recorded,
                                         example.remedied),
                    .fix = fmt::format("give it the round mode that rounds {}", wanted.phrase)};
    if (const flow::Event* other = reference_rounding(stage, wanted.round))
      wording.related.push_back({other->place.site, fmt::format("rounds {}", wanted.phrase)});
    return wording;
  };
  return {{Part::kernel, apply}, Cause::round_mode, fmt::format("rounding {}", wanted.phrase), describe};
}

/// Adding a half and cutting off rounds to nearest, but sends every tie the same way.
Trial ties_to_even_after_adding_half() {
  const auto apply = [](const Step& step, flow::Recipe& recipe) {
    const bool cuts_down = recipe.round == Round::down;
    const bool cuts = cuts_down || recipe.round == Round::toward_zero;
    if (!rounds_to_whole(step, recipe) || !cuts || !step.follows_arithmetic) return;
    recipe.round = Round::nearest_even;
    recipe.then = std::make_shared<flow::Formula>([cuts_down](std::span<const double> result_and_operand) {
      const double shifted = result_and_operand[1];
      return std::nearbyint(shifted - (cuts_down ? 0.5 : std::copysign(0.5, shifted)));
    });
  };
  const auto describe = [](const Example& example, Evidence& /*evidence*/) {
    return Wording{.message =
                       "cuts off after a half was added, which sends every tie the same way, where the "
                       "reference rounds ties to even",
                   .label = fmt::format("turns {:.8g} into {:.8g}", example.operand, example.recorded),
                   .fix = "add nothing, and use the round mode that rounds to nearest, ties to even"};
  };
  return {{Part::kernel, apply}, Cause::round_mode, "rounding ties to even", describe};
}

/// Another rule for ties mends a near tie by chance, so the reference must show that rule if it can.
bool is_worth_trying(const Gauge& gauge, Round round) {
  const Stage& stage = gauge.sample.stage;
  if (reference_rounding(stage, round) != nullptr) return true;
  // Rounding to odd mends any double rounding, and is no sign that the reference does so.
  if (round != Round::nearest_even && round != Round::nearest_away) return round != Round::odd;
  const Round other = round == Round::nearest_even ? Round::nearest_away : Round::nearest_even;
  return stage.find(Part::reference, [&](const flow::Event& event) {
    return rounds_to_whole(stage.step(event), event.recipe) && event.recipe.round == other;
  }) == nullptr;
}

/// Narrowing casts whose results go to a coarser rounding with nothing computed in between.
struct TwoRoundings {
  std::set<Site> lines;  ///< Of the casts, and of the steps that only pass their results on.
  const flow::Event* second = nullptr;
};

/// A cast that is merely how an op rounds its own result is no step of the user's.
bool is_written_cast(const Stage& stage, const flow::Event& event) {
  if (event.recipe.kind != flow::Kind::cast || !rounds(stage.step(event), event.recipe)) return false;
  const flow::Id operand = stage.tape.unmoved(event.operands.front().at(0));
  return operand == flow::kUnknown || stage.tape.event_of(operand).place.site != event.place.site ||
         stage.tape.event_of(operand).recipe.kind == flow::Kind::cast;
}

TwoRoundings two_roundings_in(const Stage& stage) {
  struct Trail {
    DType dtype = DType::f64;  // Of the first rounding.
    std::set<Site> lines;
  };
  std::vector<Trail> trails;
  TwoRoundings found;
  for (const flow::Event& event : stage.tape.events()) {
    const Step& step = stage.step(event);
    const flow::Recipe& recipe = event.recipe;
    Trail trail;
    for (const std::size_t from : stage.tape.sources_of(event.index)) {
      if (trail.lines.empty()) trail = trails[from];
    }
    const bool is_cast = recipe.kind == flow::Kind::cast && is_float(recipe.dtype);
    const bool is_coarser = rounds_to_whole(step, recipe) || (is_cast && epsilon(recipe.dtype) > epsilon(trail.dtype));
    if (step.part == Part::kernel && is_coarser) {
      found.lines.insert(trail.lines.begin(), trail.lines.end());
      if (!trail.lines.empty()) found.second = &event;
      trail = is_written_cast(stage, event) ? Trail{recipe.dtype, {step.line}} : Trail{};
    } else if (step.part != Part::kernel || decides(step, recipe) || (!is_cast && rounds(step, recipe))) {
      trail = {};
    } else if (!trail.lines.empty()) {
      trail.lines.insert(step.line);
    }
    trails.push_back(std::move(trail));
  }
  return found;
}

Trial single_rounding(const Stage& stage) {
  const auto [lines, second] = two_roundings_in(stage);
  const auto apply = [lines = lines](const Step& step, flow::Recipe& recipe) {
    const bool is_arithmetic = recipe.kind != flow::Kind::cast && rounds(step, recipe);
    if (lines.contains(step.line) && computes(recipe) && is_float(recipe.dtype) && !is_arithmetic)
      recipe.dtype = DType::f64;
  };
  const auto describe = [second = second](const Example& example, Evidence& evidence) {
    const std::string_view between = name(example.event->recipe.dtype);
    evidence = {{"edit", "widen"}, {"used", std::string(between)}, {"wanted", "fp32"}};
    return Wording{.message = fmt::format(
                       "rounds to {} on the way to {}, so values are rounded twice", between,
                       second->recipe.kind == flow::Kind::whole ? "a whole number" : name(second->recipe.dtype)),
                   .label = fmt::format("turns {:.8g} into {:.8g}", example.operand, example.recorded),
                   .fix = fmt::format("round once, from the wide value; where the way must lead through {}, round to "
                                      "the final grid first, or make this cast round to odd",
                                      between),
                   .related = {{second->place.site, "rounds again"}}};
  };
  return {{Part::kernel, apply}, Cause::round_mode, "not rounding", describe};
}

Trial other_overflow(Overflow wanted) {
  const bool saturates = wanted == Overflow::saturate;
  const auto apply = [=](const Step& step, flow::Recipe& recipe) {
    const bool is_cast = recipe.kind == flow::Kind::cast;
    if (gives_integers(recipe) && (is_cast || (recipe.kind == flow::Kind::map && bits(recipe.dtype) < 32))) {
      const bool did_saturate = recipe.overflow == Overflow::saturate || (is_cast && recipe.overflow != Overflow::wrap);
      if (did_saturate != saturates) recipe.overflow = wanted;
    } else if (is_cast && saturates && rounds(step, recipe)) {
      recipe.overflow = wanted;
    }
  };
  const auto describe = [=](const Example& example, Evidence& evidence) {
    const DType dtype = example.event->recipe.dtype;
    if (saturates) evidence = {{"edit", "saturate"}, {"used", "wrap"}, {"wanted", "saturate"}};
    return Wording{.message = fmt::format("{} values that {} cannot hold, where the reference {}",
                                          !saturates        ? "saturates"
                                          : is_float(dtype) ? "overflows on"
                                                            : "wraps",
                                          name(dtype), saturates ? "clamps them" : "keeps their low bits"),
                   .fix = saturates ? "make it saturate, or clamp the values first"
                                    : "make it wrap, or clamp the values in the reference too"};
  };
  return {{Part::kernel, apply}, Cause::overflow, saturates ? "saturating" : "wrapping", describe};
}

void to_int64(const Step& /*step*/, flow::Recipe& recipe) {
  const bool is_bitwise = recipe.kind == flow::Kind::map && flow::acts_on_bits(recipe.op);
  if (computes(recipe) && gives_integers(recipe) && recipe.kind != flow::Kind::opaque && !is_bitwise)
    recipe.dtype = DType::i64;
}

}  // namespace

std::optional<Blame> conversion_fault(const Inquest& inquest) {
  const Stage& stage = inquest.gauge.sample.stage;
  std::vector<Trial> trials;
  for (const RoundWords& wanted : kRoundWords) {
    if (is_worth_trying(inquest.gauge, wanted.round)) trials.push_back(other_round_mode(stage, wanted));
  }
  trials.push_back(ties_to_even_after_adding_half());
  trials.push_back(single_rounding(stage));
  trials.push_back(other_overflow(Overflow::saturate));
  trials.push_back(other_overflow(Overflow::wrap));
  std::optional<Blame> best;
  for (const Trial& trial : trials) {
    std::optional<Blame> blame = blame_for(inquest, trial, cure_by(inquest, inquest.search(trial.remedy)));
    if (blame && (!best || total_size(blame->remaining) < total_size(best->remaining))) best = std::move(blame);
    if (best && best->remaining.empty()) break;
  }
  if (best) return best;
  const Search wider = inquest.search({Part::kernel, to_int64});
  auto finding = wider.is_reached_with(wider.lines()) ? blame_loss(inquest, wider, kInInt64) : std::nullopt;
  return finding && finding->confirmed ? std::optional(Blame{std::move(*finding)}) : std::nullopt;
}

std::optional<Finding> biased_rounding(const Inquest& inquest) {
  const Trial trial = other_round_mode(inquest.gauge.sample.stage, words_for(Round::nearest_even));
  const Search search = inquest.search(trial.remedy);
  for (const Site line : search.lines()) {
    if (!is_much_closer_with(inquest.gauge, trial.remedy.at({line}))) continue;
    if (auto blame = blame_for(inquest, trial, Cure{{line}, search.remaining_with({line})})) {
      blame->finding.experiment = fmt::format("with {} {}, the error falls by a third or more",
                                              lines_text(inquest.whole.tape, {line}), trial.change);
      return std::move(blame->finding);
    }
  }
  return std::nullopt;
}

}  // namespace tileprobe::cause::precision
