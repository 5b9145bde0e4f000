#pragma once

#include "flow/tape.h"

namespace tileprobe::flow::host {

/// One line for each event, for those who work on a recorder: "#7 map add fp32 x64 (#3, #5) test.py:12 add".
std::string text_of(const Tape& tape);

}  // namespace tileprobe::flow::host
