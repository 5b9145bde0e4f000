#pragma once

#include "formats/read.h"
#include "formats/zip.h"

// The two containers that torch.save writes. Each holds one pickle, and the storages that it refers to.
namespace tileprobe::formats {

bool is_torch_zip(const std::vector<ZipEntry>& entries);
std::vector<NamedTensor> read_torch_zip(const std::vector<ZipEntry>& entries, Copies& copies);

/// The format of PyTorch before 1.6, and of _use_new_zipfile_serialization=False.
bool is_torch_legacy(std::string_view content);
std::vector<NamedTensor> read_torch_legacy(const Bytes& file, Copies& copies);

}  // namespace tileprobe::formats
