#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/ranges.h"
#include "trace/fault.h"
#include "trace/origin.h"

namespace tileprobe {

/// One write to GM; scalar writes that continue each other count as one. Offsets are bytes into the region.
struct Store {
  std::int64_t begin = 0;
  std::int64_t row_bytes = 0;
  std::int64_t row_stride = 0;
  std::int64_t rows = 1;
  std::int64_t dropped = 0;  ///< Bytes that the call asked for, and lost by rounding down.
  Range share;               ///< What SetGlobalBuffer declared; empty if it gave no size.
  Site share_site = kNoSite;
  Site site = kNoSite;
  std::uint32_t core = 0;
  bool source_had_more = false;
  bool is_scalar = false;

  [[nodiscard]] std::int64_t end() const { return begin + (rows - 1) * row_stride + row_bytes; }
  [[nodiscard]] bool covers(std::int64_t offset) const {
    return offset >= begin && offset < end() && (rows == 1 || (offset - begin) % row_stride < row_bytes);
  }
};

struct TaintedRange {
  Range range;
  Taint taint = kClean;
};

/// What a launch did to one tensor in GM.
struct RegionTrace {
  Ranges read;
  Ranges written;
  std::vector<TaintedRange> tainted;
  std::vector<Store> stores;  ///< In the order of execution, up to a limit.
  std::string viewed_as;      ///< The element type under which the kernel last copied it.

  void carry(Wire& wire) { wire(read, written, tainted, stores, viewed_as); }
};

/// A tainted value that scalar code read, and that we can follow no further.
struct Escape {
  Site site = kNoSite;
  Taint taint = kClean;

  bool operator==(const Escape&) const = default;
};

enum class LaunchEnd : std::uint8_t {
  completed,
  broken,       ///< Hardware would not finish either: a fault says why.
  out_of_time,  ///< It was still making progress.
  unsupported,
};

/// What one run of a launch leaves behind.
struct Trace {
  Sites sites;
  Faults faults;
  Origins origins;
  std::vector<RegionTrace> regions;
  std::vector<Escape> escapes;
  std::vector<Site> polls;    ///< Reads that were seen to spin until another core wrote.
  std::vector<Site> samples;  ///< Where a kernel that did not end was, at several moments.
  LaunchEnd ending = LaunchEnd::completed;
  RelatedSite obstacle;       ///< What was not supported.
  bool approximates = false;  ///< It ran an instruction whose error is only a model.

  void carry(Wire& wire) {
    wire(sites, faults, origins, regions, escapes, polls, samples, ending, obstacle, approximates);
  }
};

}  // namespace tileprobe
