#pragma once

// `tileprobe dump convert`: dumps as .npy files, by the names that msaccucmp gives them. A conversion is a plan of
// jobs, one for each file, which may run in any batches on any machines that share the file system.

#include <span>
#include <string>
#include <vector>

#include "dumps/layouts.h"

namespace tileprobe::dumps {

struct ConvertJob {
  std::string source;
  std::string folder;  ///< For what it writes.
};

struct ConvertOptions {
  LayoutRequest layout;
  std::optional<std::string> slot;  ///< Only this one: "output.0".
};

/// What became of a job. It holds nothing of the process that ran it.
struct ConvertOutcome {
  ConvertJob job;
  std::string kind;  ///< Empty if the source is no dump.
  std::int64_t written = 0;
  std::vector<std::string> reasons;     ///< Sentences about what was not converted, or not as was asked.
  std::vector<std::string> data_files;  ///< That the source speaks for.
  std::vector<std::string> long_names;  ///< Of files that were written under a hash.

  void carry(auto& wire) { wire(job.source, job.folder, kind, written, reasons, data_files, long_names); }
};

struct ConvertPlan {
  std::vector<ConvertJob> jobs;
  std::vector<ConvertOutcome> unlisted;  ///< What could not be listed. These join the jobs' outcomes.
};

/// The files of these paths, whose subfolders are mirrored under `out`. It reads no file, and writes nothing.
ConvertPlan plan_conversion(std::span<const std::string> paths, const std::string& out);

/// Runs a batch on this machine's threads. Running a job again does no harm. Only a failure to write is refused.
std::vector<ConvertOutcome> convert(std::span<const ConvertJob> jobs, const ConvertOptions& options);

struct Converted {
  std::int64_t dumps = 0;
  std::int64_t written = 0;
  std::vector<std::string> reasons;
};

/// Takes the outcomes of all the jobs, in the plan's order, and writes the tables of long names.
Converted finish_conversion(std::span<const ConvertOutcome> outcomes);

}  // namespace tileprobe::dumps
