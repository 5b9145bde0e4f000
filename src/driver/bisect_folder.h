#pragma once

#include <string>
#include <vector>

#include "diagnose/result.h"
#include "driver/pl_dumps/reader.h"

namespace tileprobe::driver {

/// `tileprobe bisect`. Each of `inputs` is a folder of PARAMETER.npy files, or PARAMETER=FILE; they take the place of
/// those in FOLDER/inputs, and these of the stored ones. Nothing in the folder is executed as code.
Report bisect_folder(const std::string& folder, const std::vector<std::string>& inputs, const DumpReader& reader);

}  // namespace tileprobe::driver
