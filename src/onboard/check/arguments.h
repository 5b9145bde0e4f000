#pragma once

// Which of the device's tensors are the kernel's arguments. Dumps carry no names, so types, sizes and content decide.

#include "onboard/check/dumped.h"
#include "onboard/check/rerun.h"

namespace tileprobe::onboard {

/// One of the device's tensors that has the type and size of an argument. It lists readings by their index.
struct Source {
  DType dtype = DType::f32;
  std::int64_t count = 0;
  std::vector<std::size_t> given;    ///< Inputs that no task had written.
  std::vector<std::size_t> results;  ///< Outputs that no task wrote again.
  bool is_read_again = false;
};

std::vector<Source> sources_of(const Readings& readings, Scope scope, const Rerun& rerun);

/// For each source, the region that the kernel reads it as, if any.
using Assignment = std::vector<std::optional<std::size_t>>;

/// The likeliest first. There are several where the device had other inputs than the test, and two are of one size.
std::vector<Assignment> assignments_of(const std::vector<Source>& sources, const Readings& readings,
                                       const Rerun& rerun);

Feed inputs_under(const Assignment& assignment, const std::vector<Source>& sources, const Readings& readings);

/// How the device's inputs differ from those of a run.
struct Change {
  std::int64_t elements = 0;
  bool is_wholesale = false;  ///< Most of some tensor differs.
  std::string names;          ///< "`x`, `w`"
};

Change change_in(const Feed& inputs, const Rerun& rerun);

void place_arguments(const Assignment& assignment, const std::vector<Source>& sources, Scope scope, const Rerun& rerun,
                     Readings& readings);

}  // namespace tileprobe::onboard
