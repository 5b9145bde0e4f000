#pragma once

#include "cause/precision/inquest.h"
#include "trace/fault.h"

// What the findings of this folder have in common.
namespace tileprobe::cause::precision {

/// One result of one event, as it was and as a remedy would make it from the same operands.
struct Example {
  const flow::Event* event = nullptr;
  double operand = 0;  ///< The first.
  double recorded = 0;
  double remedied = 0;
};

/// The result behind the wrong elements that the remedy changes most at a line. If it changes none, any result there.
std::optional<Example> example_at(const Sample& sample, const Remedy& remedy, Site line);

/// What the user called: "Adds", or else what the event does.
std::string call_of(const flow::Tape& tape, const flow::Event& event);

/// "line 14", "lines 14, 15 and 18"
std::string lines_text(const flow::Tape& tape, const Lines& lines);

/// "64 of 128 elements of `y` differ; y[0, 3] is 0.5, expected 0.25"
std::string symptom(const Inquest& inquest);

/// What to do about a step that leaves the range of its type.
std::string overflow_advice(const flow::Recipe& recipe);

/// A finding at an event. What was seen starts with the symptom.
Finding finding_at(const Inquest& inquest, Cause cause, const flow::Event& event, Wording wording);

/// Says what came of an experiment, such as "line 14 in fp32", and confirms the finding if no wrong element remains.
void add_experiment(Finding& finding, const Inquest& inquest, const std::string& change, const Ranges& remaining);

}  // namespace tileprobe::cause::precision
