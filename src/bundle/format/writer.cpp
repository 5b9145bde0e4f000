#include <nlohmann/json.hpp>

#include "base/error.h"
#include "bundle/format/archive.h"
#include "bundle/format/format.h"
#include "ir/forms/text.h"
#include "ir/spelling.h"

namespace tileprobe::bundle {
namespace {
namespace writer {

using Json = nlohmann::ordered_json;

Json written(const std::optional<Location>& location) {
  return location ? Json{{"file", location->file}, {"line", location->line}} : Json();
}

Json written(const View& view) {
  return {{"memory", view.memory},
          {"offset", view.offset},
          {"dtype", view.dtype ? Json(name(*view.dtype)) : Json()},
          {"shape", view.shape}};
}

Json written(const Memory& memory) {
  Json unwritten = Json::array();
  for (const Range range : memory.unwritten) unwritten.push_back(Shape{range.begin, range.end});
  return {{"name", memory.name}, {"skew", memory.skew}, {"unwritten", unwritten}, {"hash", memory.hash}};
}

Json written(const Argument& argument) {
  if (const auto& tensor = argument.tensor) {
    Json view = written(static_cast<const View&>(*tensor));
    view.update({{"bytes", tensor->bytes},
                 {"pointer", tensor->pointer},
                 {"contiguous", tensor->contiguous},
                 {"writable", tensor->writable}});
    return {{"name", argument.name}, {"tensor", view}};
  }
  std::string digits;
  for (const unsigned char byte : argument.value) digits += fmt::format("{:02x}", byte);
  return {{"name", argument.name}, {"value", digits}};
}

Json written(const Golden& golden) {
  Json view = written(static_cast<const View&>(golden));
  view.update({{"strides", golden.strides},
               {"golden_dtype", name(golden.expected.dtype)},
               {"rtol", ir::spelling(golden.tolerance.rtol)},
               {"atol", ir::spelling(golden.tolerance.atol)},
               {"equal_nan", golden.tolerance.equal_nan},
               {"location", written(golden.location)}});
  return view;
}

Json written(double number) { return ir::spelling(number); }

template <typename Item>
Json list_of(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(written(item));
  return list;
}

Json written(const NativeProgram& program) {
  return {{"sources", program.sources},
          {"include_dirs", program.include_dirs},
          {"defines", program.defines},
          {"entry_symbol", program.entry_symbol},
          {"call_symbol", program.call_symbol},
          {"tiling_key", program.tiling_key},
          {"exact_floats", list_of(program.exact_floats)}};
}

std::string manifest_of(const Bundle& bundle) {
  Json files = Json::array();
  for (const auto& [file, text] : bundle.files) files.push_back(file);
  const Json manifest{{kSignature, kVersion},
                      {"kernel", bundle.kernel},
                      {"soc", bundle.soc},
                      {"seed", bundle.seed},
                      {"blocks", bundle.blocks},
                      {"auto_sync", bundle.auto_sync},
                      {"failed", bundle.failed},
                      {"finished", bundle.finished},
                      {"location", written(bundle.location)},
                      {"ascendc", bundle.graph ? Json() : written(bundle.native)},
                      {"files", files},
                      {"memories", list_of(bundle.memories)},
                      {"arguments", list_of(bundle.arguments)},
                      {"goldens", list_of(bundle.goldens)}};
  try {
    return manifest.dump(2) + '\n';
  } catch (const Json::type_error&) {
    refuse("a file's name or a define is not UTF-8");
  }
}

}  // namespace writer
}  // namespace

void write_bundle(const Bundle& bundle, const std::string& path) {
  Entries entries{{kManifestEntry, owning(writer::manifest_of(bundle))}};
  if (bundle.graph) entries[kGraphEntry] = owning(ir::to_text(*bundle.graph));
  for (const auto& [file, text] : bundle.files) entries[std::string(kSourcesFolder) + file] = {text};
  for (std::size_t i = 0; i < bundle.memories.size(); ++i) entries[memory_entry(i)] = bundle.memories[i].contents;
  for (std::size_t i = 0; i < bundle.goldens.size(); ++i) {
    const Tensor& expected = bundle.goldens[i].expected;
    const Tensor dense = expected.contiguous() ? expected : expected.clone();
    entries[golden_entry(i)] = {{reinterpret_cast<const char*>(dense.data), bytes_of(dense.dtype, dense.count())},
                                dense.owner};
  }
  write_file(path, zip_of(entries));
}

}  // namespace tileprobe::bundle
