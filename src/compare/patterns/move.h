#pragma once

#include "compare/patterns/survey.h"

// A move is the hypothesis that the wrong elements are golden ones from somewhere else.
namespace tileprobe {

/// From 0, if the first `count` probes are just as predicted, to 1. Ranks the candidates.
double cost_of(const Survey& survey, const Prediction& move, std::size_t count);

/// Whether a move explains `least_share` of the wrong elements, and far more than luck would for the best of
/// `candidates`. Values that are alike, as in a constant tensor, make luck likely.
bool is_convincing(const Survey& survey, const Prediction& move, double least_share, std::int64_t candidates);

/// The wrong elements are the golden's, a fixed distance away.
std::optional<Explanation> find_shift(const Survey& survey);

/// The wrong elements are the golden's, with two axes swapped.
std::optional<Explanation> find_transpose(const Survey& survey);

}  // namespace tileprobe
