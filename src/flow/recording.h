#pragma once

#include "flow/host/content.h"
#include "flow/id_map.h"
#include "flow/tape.h"

namespace tileprobe::flow {

/// The tape of the test that this process runs.
struct Recording {
  Tape tape;
  IdMap host;  ///< By address in this process.
  flow::host::Lookalikes lookalikes;

  /// The ids of an array of the test. What is known neither by address nor by content becomes a source at that site.
  Ids ids_of(const Tensor& array, Site site = kNoSite, Role role = Role::none);
};

/// Null unless the test is being recorded, which only a second run of one that failed is.
Recording* recording();
/// Drops any earlier one.
Recording& start_recording();
void stop_recording();

}  // namespace tileprobe::flow
