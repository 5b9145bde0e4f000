#pragma once

#include <fmt/core.h>

#include "cause/logic/study.h"

namespace tileprobe::cause::logic {

/// A finding at the line of an event.
Finding finding_at(const Program& program, const Event& event, Cause cause);

/// Adds the line of an event, unless it has none or the finding has it already.
void relate_to(Finding& finding, const Program& program, const Event& event, std::string role);

/// Moves a finding at a step of a helper function to the call, since the twin that another line calls does no harm.
void move_to_caller(Finding& finding, const Program& program, StepId twin);

/// What the user called, in backquotes.
std::string call_of(const Program& program, const Event& event);

/// "sub", "max", "lt": what a recipe does, as evidence spells it.
std::string operation_of(const flow::Recipe& recipe);

int line_of(const Program& program, const Event& event);

/// "x[3, 17]"
std::string element_of(const Event& tensor, Id id);
std::string element_of(const Failure& failure, std::int64_t position);

std::string tensor_name(const Event& tensor);

/// The shortest text that keeps 7 digits.
std::string number(double value);

/// Rounded to so many decimal digits.
double to_digits(double value, int digits);

}  // namespace tileprobe::cause::logic
