#pragma once

#include "base/file.h"
#include "dumps/catalog.h"

namespace tileprobe::dumps {

inline constexpr std::string_view kTaskDumpKind = "tdump";
inline constexpr std::string_view kVerifyKind = "verify";
inline constexpr std::string_view kSavedKind = "pypto-data";

/// One operand of one task, in a .tdump file.
bool is_task_dump(const std::string& path, std::string_view content);
void read_task_dump(const std::string& path, const Bytes& content, Catalog& catalog);

/// The table of a verify folder, which stands for all the .data files beside it.
bool is_verify_table(const std::string& path, std::string_view content);
void read_verify_folder(const std::string& path, const Bytes& content, Catalog& catalog);

/// A .data file of `pass_verify_save`, which has a .csv of the same name.
bool is_saved_tensor(const std::string& path, std::string_view content);
void read_saved_tensor(const std::string& path, const Bytes& content, Catalog& catalog);

/// Files that PyPTO leaves in an output folder, and that `dump parse` adds.
inline constexpr std::string_view kPyptoCompanions =
    "*.data verify_*.csv verify_*.log verify_*.DETAIL/* interpreter.log program.json Pass_*/* Strategy_*/*/* "
    "TensorGraph/* tilefwk_L1_prof_data.json dyn_topo.txt topo.json merged_swimlane.json inputs/*.npy verify*/stages/*";

}  // namespace tileprobe::dumps
