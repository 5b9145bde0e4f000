#pragma once

#include "bisect/bisect.h"
#include "driver/pl_dumps/reader.h"
#include "trace/finding.h"

namespace tileprobe::driver {

/// The `compiler-pass` finding of a wrong dump, in terms of its statements.
Finding dump_finding(const DumpSignature& signature, std::span<const Dump> dumps,
                     std::span<const bisect::Outcome> outcomes, std::size_t stage);

}  // namespace tileprobe::driver
