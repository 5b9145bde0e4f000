#pragma once

#include "diagnose/evidence.h"

namespace tileprobe {

/// How some garbage left the kernel.
struct Exit {
  Site store = kNoSite;
  /// Whether the golden wants what GM held before: then nothing should have been stored there at all.
  bool should_not_be_stored = false;
  /// Whether the golden wants a computed value there, and no other store offers one: then the store is right.
  bool is_wanted = false;
  /// Whether the test passes once the reductions leave the garbage out.
  bool mixing_is_proven = false;
};

/// The line that let this garbage into a result. A write, a read and a store disagree about how much data there is,
/// and the one that the rest of the run contradicts is at fault.
Finding blame_garbage(const Root& root, const Exit& exit);

/// Whether the garbage cannot be spare room that the test cuts off: it is mixed into data, or stands where data was
/// there to be had.
bool displaces_data(const Root& root);

}  // namespace tileprobe
