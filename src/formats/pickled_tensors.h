#pragma once

#include <map>

#include "formats/elements.h"
#include "formats/pickle.h"
#include "formats/read.h"

// What the objects in a pickle of torch.save mean.
namespace tileprobe::formats {

struct Storages {
  std::map<std::string_view, Bytes> by_key;
  std::endian order = std::endian::little;
};

bool is_storage(const Pickled& object);
std::string_view storage_key(const Pickled& storage);
DType storage_dtype(const Pickled& storage);

/// Every tensor and NumPy array under `root`, named by the keys, positions and attributes that lead to it.
/// `source` holds the pickle's own bytes.
std::vector<NamedTensor> find_tensors(const Pickled& root, const Bytes& source, const Storages& storages,
                                      Copies& copies);

}  // namespace tileprobe::formats
