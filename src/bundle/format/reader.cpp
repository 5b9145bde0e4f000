#include <charconv>
#include <climits>
#include <filesystem>

#include "bundle/format/archive.h"
#include "bundle/format/field.h"
#include "bundle/format/format.h"
#include "device/launch.h"
#include "formats/json_limits.h"
#include "formats/limits.h"
#include "formats/zip.h"
#include "ir/forms/text.h"
#include "ir/spelling.h"
#include "machine/chip.h"
#include "machine/memory.h"

namespace tileprobe::bundle {
namespace {
namespace reader {

constexpr std::int64_t kFar = formats::kMaxElements;

std::string inside(const std::string& name) {
  const std::filesystem::path path(name);
  if (name.empty() || path.is_absolute() || name.find('\0') != name.npos ||
      std::count(path.begin(), path.end(), "..") > 0)
    refuse("the path {} leads outside the bundle", ir::start_in_quotes(name));
  return name;
}

Shape numbers(const Field& field, std::int64_t least) {
  return field.list([&](const Field& each) { return each.within(least, kFar); });
}

double real(const Field& field) {
  const std::optional<double> number = ir::parse_real(field.text());
  field.require(number.has_value(), "a number in a string");
  return number.value_or(0);
}

DType dtype(const Field& field) {
  const std::optional<DType> found = parse_dtype(field.text());
  field.require(found.has_value(), "an element type");
  return found.value_or(DType::u8);
}

std::optional<Location> location_in(const Field& owner) {
  if (!owner.has("location")) return std::nullopt;
  return Location{owner["location"]["file"].text(), static_cast<int>(owner["location"]["line"].within(0, INT_MAX))};
}

std::string bytes_spelt(const Field& field) {
  const std::string digits = field.text();
  std::string bytes(digits.size() / 2, '\0');
  bool is_hex = !digits.empty() && digits.size() % 2 == 0;
  for (std::size_t i = 0; is_hex && i < bytes.size(); ++i) {
    unsigned char byte = 0;
    const char* pair = digits.data() + 2 * i;
    is_hex = std::from_chars(pair, pair + 2, byte, 16).ptr == pair + 2;
    bytes[i] = static_cast<char>(byte);
  }
  field.require(is_hex, "bytes in hexadecimal");
  return bytes;
}

NativeProgram native(const Field& field) {
  return {.sources = field["sources"].list(&Field::text),
          .include_dirs = field["include_dirs"].list(&Field::text),
          .defines = field["defines"].list(&Field::text),
          .entry_symbol = field["entry_symbol"].text(),
          .call_symbol = field["call_symbol"].text(),
          .tiling_key = field["tiling_key"].natural(),
          .exact_floats = field["exact_floats"].list(real)};
}

class Reader {
 public:
  explicit Reader(const Bytes& file) : entries_(unzip(file)), copies_(file) {}

  Bundle read() {
    if (!entries_.contains(kManifestEntry))
      refuse("it is a zip archive without {}, so it is no bundle", kManifestEntry);
    const std::string_view text = entry(kManifestEntry).view;
    formats::require_parsable_json(text);
    const nlohmann::json json = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
    if (!json.is_object()) refuse("its manifest, {}, is not a JSON object", kManifestEntry);
    const Field manifest(json, "");
    if (const std::int64_t version = manifest[kSignature].within(1, INT64_MAX); version > kVersion)
      refuse("it has version {}, and this tileprobe reads up to version {}: upgrade tileprobe", version, kVersion);

    bundle_ = {.kernel = manifest["kernel"].text(),
               .soc = manifest["soc"].text(),
               .seed = manifest["seed"].natural(),
               .blocks = static_cast<std::uint32_t>(manifest["blocks"].within(1, kMaxBlocks)),
               .auto_sync = manifest["auto_sync"].flag(),
               .failed = manifest["failed"].flag(),
               .finished = manifest["finished"].flag(),
               .location = location_in(manifest)};
    find_chip(bundle_.soc);
    bundle_.memories = manifest["memories"].list([this](const Field& each) { return memory(each); });
    bundle_.arguments = manifest["arguments"].list([this](const Field& each) { return argument(each); });
    bundle_.goldens = manifest["goldens"].list([this](const Field& each) { return golden(each); });
    for (const auto& [name, content] : entries_) inside(name);
    for (const std::string& file : manifest["files"].list(&Field::text))
      bundle_.files[file] = entry(std::string(kSourcesFolder) + inside(file)).view;
    read_program(manifest);
    return with_files_renamed(std::move(bundle_), inside);
  }

 private:
  [[nodiscard]] const Bytes& entry(const std::string& name) const {
    const auto found = entries_.find(name);
    if (found == entries_.end()) refuse("it lacks {}", ir::start_in_quotes(name));
    return found->second;
  }

  [[nodiscard]] std::int64_t size_of(std::size_t memory) const {
    return std::ssize(bundle_.memories[memory].contents.view);
  }

  void read_program(const Field& manifest) {
    if (manifest.has("ascendc")) {
      bundle_.native = native(manifest["ascendc"]);
      const auto is_held = [&](const std::string& source) { return bundle_.files.contains(inside(source)); };
      manifest["ascendc"]["sources"].require(std::ranges::all_of(bundle_.native.sources, is_held), "among its files");
      return;
    }
    bundle_.graph = std::make_shared<const ir::Graph>(ir::from_text(entry(kGraphEntry).view));
    const auto is_dense = [](const Argument& each) {
      return each.tensor && each.tensor->dtype && each.tensor->contiguous && !each.tensor->shape.empty();
    };
    manifest["arguments"].require(bundle_.arguments.size() == bundle_.graph->parameters.size() &&
                                      std::ranges::all_of(bundle_.arguments, is_dense),
                                  "a dense tensor for each parameter of the graph");
  }

  Memory memory(const Field& field) {
    Memory memory{.name = field["name"].text(),
                  .contents = entry(memory_entry(memories_read_++)),
                  .skew = field["skew"].within(0, kWordBytes - 1),
                  .hash = field["hash"].text()};
    memory.unwritten = field["unwritten"].list([&](const Field& each) {
      const Shape ends = numbers(each, 0);
      each.require(ends.size() == 2 && ends[0] < ends[1] && ends[1] <= std::ssize(memory.contents.view),
                   "a range within its memory");
      return Range{ends[0], ends[1]};
    });
    return memory;
  }

  [[nodiscard]] View view(const Field& field) const {
    View view{.memory = static_cast<std::size_t>(field["memory"].within(0, std::ssize(bundle_.memories) - 1))};
    view.offset = field["offset"].within(0, size_of(view.memory));
    if (field.has("dtype")) view.dtype = dtype(field["dtype"]);
    view.shape = numbers(field["shape"], 0);
    formats::checked_count(view.shape);
    return view;
  }

  [[nodiscard]] Argument argument(const Field& field) const {
    if (!field.has("tensor")) return {.name = field["name"].text(), .value = bytes_spelt(field["value"])};
    const Field given = field["tensor"];
    TensorArgument tensor{view(given)};
    tensor.bytes = given["bytes"].within(0, size_of(tensor.memory) - tensor.offset);
    tensor.pointer = given["pointer"].within(-kFar, kFar);
    tensor.contiguous = given["contiguous"].flag();
    tensor.writable = given["writable"].flag();
    const bool is_dense = tensor.dtype && tensor.contiguous;
    given["shape"].require(
        !is_dense || std::cmp_equal(bytes_of(*tensor.dtype, formats::checked_count(tensor.shape)), tensor.bytes),
        "as large as the tensor's bytes");
    return {.name = field["name"].text(), .tensor = std::move(tensor)};
  }

  Golden golden(const Field& field) {
    Golden golden{view(field)};
    const DType type = dtype(field["golden_dtype"]);
    const Bytes& elements = entry(golden_entry(goldens_read_++));
    golden.expected = formats::dense_tensor(formats::native_elements(elements, type, std::endian::little, copies_),
                                            type, golden.shape);
    golden.strides = numbers(field["strides"], -kFar);
    field["strides"].require(golden.strides.size() == golden.shape.size() && lies_in_memory(golden),
                             "a view within its memory");
    golden.tolerance = {real(field["rtol"]), real(field["atol"]), field["equal_nan"].flag()};
    ToleranceRequest{golden.tolerance.rtol, golden.tolerance.atol}.check();
    golden.location = location_in(field);
    return golden;
  }

  [[nodiscard]] bool lies_in_memory(const Golden& golden) const {
    const std::int64_t width = bits(golden.actual_dtype());
    __int128_t first = 0;
    __int128_t last = 0;
    for (std::size_t axis = 0; axis < golden.shape.size(); ++axis)
      (golden.strides[axis] < 0 ? first : last) += __int128_t{golden.strides[axis]} * (golden.shape[axis] - 1);
    return golden.expected.count() > 0 && golden.offset * 8 + first * width >= 0 &&
           golden.offset * 8 + (last + 1) * width <= size_of(golden.memory) * 8;
  }

  const Entries entries_;
  formats::Copies copies_;
  Bundle bundle_;
  std::size_t memories_read_ = 0;
  std::size_t goldens_read_ = 0;
};

}  // namespace reader
}  // namespace

Bundle read_bundle(const std::string& path) {
  const Bytes file = map_file(path);
  try {
    if (!formats::is_zip(file.view)) refuse("it is not a file that `tileprobe debug --save` wrote");
    return reader::Reader(file).read();
  } catch (const InputError& error) {
    refuse("cannot read the bundle {}: {}", path, error.what());
  }
}

}  // namespace tileprobe::bundle
