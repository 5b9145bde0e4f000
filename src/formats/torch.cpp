#include "formats/torch.h"

#include "formats/characters.h"
#include "formats/limits.h"
#include "formats/pickled_tensors.h"
#include "formats/wording.h"

namespace tileprobe::formats {
namespace {

constexpr std::string_view kPickleName = "data.pkl";

/// All records lie in one folder, which is named after the file as it was first saved.
const ZipEntry* find_pickle(const std::vector<ZipEntry>& entries) {
  for (const ZipEntry& entry : entries) {
    if (entry.name.substr(entry.name.find('/') + 1) == kPickleName) return &entry;
  }
  return nullptr;
}

/// The legacy format counts a storage in elements, whose type only the references to it tell.
std::map<std::string_view, DType> storage_types(const Pickle& pickle) {
  std::map<std::string_view, DType> types;
  for (const Pickled& object : pickle.objects) {
    if (is_storage(object)) types.emplace(storage_key(object), storage_dtype(object));
  }
  return types;
}

}  // namespace

bool is_torch_zip(const std::vector<ZipEntry>& entries) { return find_pickle(entries) != nullptr; }

std::vector<NamedTensor> read_torch_zip(const std::vector<ZipEntry>& entries, Copies& copies) {
  const ZipEntry& main = *find_pickle(entries);
  const std::string folder(main.name.substr(0, main.name.size() - kPickleName.size()));
  const std::string data_folder = folder + "data/";
  const Bytes program = main.extract(copies);
  Cursor cursor(program.view, "the pickle");
  const Pickle pickle(cursor);

  Storages storages;
  for (const ZipEntry& entry : entries) {
    if (entry.name.starts_with(data_folder)) {
      storages.by_key[entry.name.substr(data_folder.size())] = entry.extract(copies);
    } else if (entry.name == folder + "byteorder" && entry.extract(copies).view == "big") {
      storages.order = std::endian::big;
    }
  }
  return find_tensors(*pickle.root, program, storages, copies);
}

bool is_torch_legacy(std::string_view content) {
  constexpr std::string_view kMagicNumber = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
  return content.starts_with('\x80') && contains(content.substr(0, 24), kMagicNumber);
}

std::vector<NamedTensor> read_torch_legacy(const Bytes& file, Copies& copies) {
  constexpr std::int64_t kVersion = 1001;
  Cursor cursor(file.view, "the PyTorch data");
  const Pickle magic_number(cursor);
  if (const std::int64_t version = Pickle(cursor).root->as_integer(); version != kVersion) {
    refuse("PyTorch's legacy format has version {} here, and only {} is known", version, kVersion);
  }
  const Pickle system_info(cursor);
  const Pickle pickle(cursor);
  const Pickle keys(cursor);

  const std::map<std::string_view, DType> types = storage_types(pickle);
  Storages storages;
  for (const Pickled* key : keys.root->items) {
    const auto type = types.find(key->text);
    const std::uint64_t count = cursor.number(8);
    if (type == types.end() || count > kMaxElements) refuse_damaged_pickle();
    storages.by_key[key->text] = {cursor.take(bytes_of(type->second, count)), file.owner};
  }
  return find_tensors(*pickle.root, file, storages, copies);
}

}  // namespace tileprobe::formats
