#pragma once

// The words for what a walk has found.

#include "network/walk.h"

namespace tileprobe::network {

/// "`Module.fc.Linear.forward.0`", with its part if `is_one_of_many`.
std::string title_of(const Course& course, const Step& step, bool is_one_of_many);

/// For a step that is wrong or suspect, or has such an input.
Finding accusation(const Course& course, const Step& step, const Ruling& ruling, const std::string& title);

}  // namespace tileprobe::network
