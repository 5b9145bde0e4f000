#include "diagnose/guide/isolation.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "diagnose/guide/likeness.h"

namespace tileprobe::guide {
namespace {

using enum Cause;

Reading tells_nothing(Step step, const Report& again) {
  return {step, Result::not_applicable, fmt::format("The test then fails in another way: {}.", how_it_failed(again))};
}

Reading has_no_random_inputs() {
  return {Step::inputs, Result::not_applicable,
          "The test draws no random numbers from PyTorch or NumPy, which is where inputs are replaced."};
}

std::string lines_in_words(const std::vector<Location>& lines) {
  std::string words;
  for (const Location& line : lines) {
    words += fmt::format("{}{}:{}", words.empty() ? "" : " and ", std::filesystem::path(line.file).filename().string(),
                         line.line);
  }
  return words;
}

std::string_view verb_of(Likeness likeness) {
  return likeness == Likeness::passes ? "passes" : likeness == Likeness::same ? "fails" : "fails in another way";
}

}  // namespace

Reading read_one_block(const Report& first, const Report& again, bool covers_all) {
  const Likeness outcome = likeness(first, again);
  if (outcome == Likeness::passes) {
    return {Step::one_block,
            Result::passes,
            "The fault lies between the cores: in their offsets, their shares, or the order among them.",
            {wrong_offset, core_overlap, wrong_length}};
  }
  if (!covers_all) return {Step::one_block, Result::not_applicable, "One block does only its own share of the work."};
  if (outcome == Likeness::different) return tells_nothing(Step::one_block, again);
  return {Step::one_block, Result::fails, "The fault does not need a second core.", {}, {core_overlap}};
}

Reading read_series(const Report& first, const Report& again) {
  const Likeness outcome = likeness(first, again);
  if (outcome == Likeness::passes) {
    return {Step::series,
            Result::passes,
            "The result is right only while the cores keep one order, which nothing in the kernel enforces.",
            {core_overlap}};
  }
  if (has_finding(first, core_overlap) && !has_finding(again, core_overlap)) {
    return {Step::series, Result::fails,
            "The race goes and the test still fails, so a sync between the cores would not be enough."};
  }
  if (outcome == Likeness::different) return tells_nothing(Step::series, again);
  return {Step::series, Result::fails, "The failure is not a race between cores.", {}, {core_overlap}};
}

std::vector<Location> barrier_candidates(const Report& first) {
  std::vector<Location> lines;
  const auto add = [&](const Location& line) {
    if (std::ranges::count(lines, line) == 0) lines.push_back(line);
  };
  for (const Finding& finding : first.findings) {
    if (finding.cause != missing_sync) continue;
    for (const Related& related : finding.related) add(related.location);
    if (finding.location) add(*finding.location);
  }
  return lines;
}

bool is_in_order(const Report& again) {
  return again.launches > 0 && again.obstacles.empty() && !has_finding(again, missing_sync);
}

Reading read_barriers(const Report& first, const Report& again, const std::vector<Location>& needed) {
  const Likeness outcome = likeness(first, again);
  if (outcome == Likeness::passes || (has_finding(first, missing_sync) && is_in_order(again))) {
    std::string conclusion = "A sync between two pipes of one core is missing.";
    if (!needed.empty())
      conclusion += fmt::format(" Removing barriers leaves only the need for one before {}.", lines_in_words(needed));
    conclusion += " A full barrier is not the fix: order just those two pipes.";
    if (outcome != Likeness::passes) conclusion += fmt::format(" It still fails, since {}.", how_it_failed(again));
    return {Step::barriers, outcome == Likeness::passes ? Result::passes : Result::mixed, conclusion, {missing_sync}};
  }
  if (outcome == Likeness::different) return tells_nothing(Step::barriers, again);
  return {Step::barriers, Result::fails, "More syncs within a core would not cure it.", {}, {missing_sync}};
}

Reading read_inputs(const Report& first, std::int64_t draws, const Report& ones, const Report& ramp,
                    const Report& random) {
  if (draws == 0) return has_no_random_inputs();
  const std::array outcomes{likeness(first, ones), likeness(first, ramp), likeness(first, random)};
  const auto [on_ones, on_ramp, on_random] = outcomes;
  const std::string seen = fmt::format("With ones it {}, with a ramp it {}, and with other random inputs it {}.",
                                       verb_of(on_ones), verb_of(on_ramp), verb_of(on_random));
  if (std::ranges::count(outcomes, Likeness::same) == std::ssize(outcomes)) {
    return {Step::inputs,
            Result::fails,
            "It fails on all three: look at the arithmetic, the tiling, and how any input that is not random is read.",
            {formula, wrong_length},
            {tie_break, cancellation, domain, overflow}};
  }
  if (on_random == Likeness::passes) {
    const bool all_pass = std::ranges::count(outcomes, Likeness::passes) == std::ssize(outcomes);
    return {Step::inputs,
            all_pass ? Result::passes : Result::mixed,
            seen + " The failure needs particular values: look at extremes, ties and the edge of the tolerance.",
            {low_precision, overflow, domain, cancellation, tie_break, round_mode, tolerance},
            {wrong_offset, wrong_length}};
  }
  if (on_ones == Likeness::passes && on_ramp == Likeness::same) {
    return {Step::inputs,
            Result::mixed,
            seen + " Equal values hide a wrong offset or stride, and also a wrong operand or a rounding.",
            {wrong_offset, argument_mismatch}};
  }
  if (on_ones == Likeness::passes && on_ramp == Likeness::passes) {
    return {Step::inputs,
            Result::mixed,
            seen + " Smooth inputs hide roundings, and reads of a near neighbour.",
            {low_precision, round_mode, wrong_offset}};
  }
  return {Step::inputs, Result::mixed, seen};
}

Reading read_random_inputs(const Report& first, std::int64_t draws, const Report& random) {
  if (draws == 0) return has_no_random_inputs();
  Reading reading{Step::inputs, Result::fails, "The failure does not depend on the inputs that the test drew."};
  if (const Likeness outcome = likeness(first, random); outcome == Likeness::passes) {
    reading.result = Result::passes;
    reading.conclusion = "The failure depends on the inputs that the test drew.";
    reading.warning = "The failure is unstable: with other random inputs the test passes.";
  } else if (outcome == Likeness::different) {
    reading.conclusion = tells_nothing(Step::inputs, random).conclusion;
    reading.warning = "With other random inputs the test fails in another way.";
  }
  reading.change = "other random inputs";
  return reading;
}

Reading read_stability(Step step, const Report& first, const std::vector<Report>& others) {
  const auto passes = std::ranges::count(others, Verdict::pass, &Report::verdict);
  const auto repeats = std::ranges::count_if(others, [&](const Report& other) {
    return likeness(first, other) == Likeness::same && has_same_numbers(first, other);
  });
  if (repeats == std::ssize(others)) {
    Reading stable{step, Result::fails, "The failure is stable: the errors are the same."};
    stable.disfavours = step == Step::seeds ? std::vector{uninitialized, padding} : std::vector{core_overlap};
    return stable;
  }
  const std::string seen = passes > 0 ? "the test can pass" : "the errors change";
  const std::string warning = fmt::format("The failure is unstable: {} {}.", seen,
                                          step == Step::seeds ? "under another --seed" : "with the cores in reverse");
  return {step,
          passes == std::ssize(others) ? Result::passes : Result::mixed,
          warning + (step == Step::seeds ? " The result depends on unwritten memory or on the order of the cores."
                                         : " The result depends on the order of the cores, as with atomic adds."),
          step == Step::seeds ? std::vector{uninitialized, padding, core_overlap}
                              : std::vector{accumulation_order, core_overlap},
          {},
          warning};
}

}  // namespace tileprobe::guide
