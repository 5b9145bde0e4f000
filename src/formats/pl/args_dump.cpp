#include "formats/pl/args_dump.h"

#include <charconv>
#include <cmath>
#include <cstring>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "formats/elements.h"
#include "formats/raw.h"
#include "formats/text/encoding.h"
#include "formats/wording.h"
#include "tensor/layout.h"

namespace tileprobe::formats {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using tileprobe::name;

constexpr std::string_view kPayloadFile = "args.bin";
constexpr std::size_t kMaxManifestGiB = 1;
constexpr int kDeepestManifest = 8;
constexpr std::size_t kMaxValuesAtOnce = 10'000;

// In the order of their enumerations.
constexpr std::string_view kRoleNames[] = {"input", "output", "inout"};
constexpr std::string_view kStageNames[] = {"before_dispatch", "after_completion"};
constexpr std::string_view kKindNames[] = {"tensor", "scalar"};

constexpr std::string_view kUnknownType = "UNKNOWN";
constexpr std::string_view kPairedType = "FP4E2M1";
constexpr std::pair<std::string_view, DType> kArgTypes[] = {
    {"FLOAT32", DType::f32},      {"FLOAT16", DType::f16},    {"BFLOAT16", DType::bf16}, {"INT8", DType::i8},
    {"INT16", DType::i16},        {"INT32", DType::i32},      {"INT64", DType::i64},     {"UINT8", DType::u8},
    {"UINT16", DType::u16},       {"UINT32", DType::u32},     {"UINT64", DType::u64},    {"BOOL", DType::boolean},
    {"FP8E4M3FN", DType::f8e4m3}, {"FP8E8M0", DType::f8e8m0},
};

const Json& member(const Json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end()) refuse("`{}` is missing", key);
  return *found;
}

std::int64_t whole(const Json& value, const char* key, std::int64_t least = 0) {
  const bool fits = value.is_number_unsigned() ? value.get<std::uint64_t>() <= INT64_MAX : value.is_number_integer();
  if (!fits || value.get<std::int64_t>() < least) refuse("`{}` must hold whole numbers from {} up", key, least);
  return value.get<std::int64_t>();
}

std::int64_t whole_or_zero(const Json& object, const char* key) {
  return object.contains(key) ? whole(object[key], key) : 0;
}

/// One number stands for a list of it.
Shape wholes(const Json& object, const char* key, std::int64_t least) {
  Shape numbers;
  if (!object.contains(key)) return numbers;
  for (const Json& item : object[key]) numbers.push_back(whole(item, key, least));
  return numbers;
}

const std::string& text_of(const Json& object, const char* key) {
  const Json& value = member(object, key);
  if (!value.is_string()) refuse("`{}` is not a string", key);
  return value.get_ref<const std::string&>();
}

bool flag_of(const Json& object, const char* key, bool otherwise = false) {
  if (!object.contains(key)) return otherwise;
  if (!object[key].is_boolean()) refuse("`{}` is not true or false", key);
  return object[key].get<bool>();
}

template <typename Choice>
Choice choice_of(const Json& object, const char* key, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, text_of(object, key));
  if (found == names.end())
    refuse("`{}` is {}, and must be one of {}", key, excerpt(text_of(object, key)), fmt::join(names, ", "));
  return static_cast<Choice>(found - names.begin());
}

std::uint64_t task_id_of(const Json& entry) {
  const std::string& text = text_of(entry, "task_id");
  std::uint64_t id = 0;
  const char* end = text.data() + text.size();
  if (text.starts_with("0x")) {
    if (const auto read = std::from_chars(text.data() + 2, end, id, 16); read.ec == std::errc() && read.ptr == end)
      return id;
  }
  refuse("`task_id` is {}, and not 0x with up to 16 hex digits", excerpt(text));
}

/// The runtime's own documentation spells them in lower case.
void read_type(const Json& entry, DumpedArg& arg) {
  std::string spelling = text_of(entry, "dtype");
  for (char& c : spelling) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  const auto* known = std::ranges::find(kArgTypes, spelling, &std::pair<std::string_view, DType>::first);
  if (known != std::end(kArgTypes)) {
    arg.dtype = known->second;
  } else {
    arg.foreign_type = spelling == kPairedType ? kPairedType : kUnknownType;
    arg.dtype = arg.is_scalar ? DType::u64 : DType::u8;
  }
}

/// The 64 bits that held it, of which a narrower type has the lowest.
std::uint64_t slot_of(const Json& value, DType dtype) {
  if (dtype == DType::f32) {
    if (value.is_null()) return std::bit_cast<std::uint32_t>(NAN);
    if (value == "$Inf" || value == "-$Inf")
      return std::bit_cast<std::uint32_t>(value == "$Inf" ? INFINITY : -INFINITY);
    if (value.is_number()) return std::bit_cast<std::uint32_t>(value.get<float>());
  }
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  if (!value.is_number_integer()) refuse("`value` is no number of the type {}", name(dtype));
  return value.get<std::uint64_t>();
}

struct ListedArg {
  DumpedArg arg;
  std::int64_t offset = 0;
  std::int64_t size = 0;
};

ListedArg read_entry(const Json& entry) {
  DumpedArg arg{.task_id = task_id_of(entry),
                .func_ids = wholes(entry, "func_id", -1),
                .index = whole(member(entry, "arg_index"), "arg_index"),
                .role = choice_of<DumpedArg::Role>(entry, "role", kRoleNames),
                .stage = choice_of<DumpedArg::Stage>(entry, "stage", kStageNames),
                .is_scalar = entry.contains("kind") && choice_of<bool>(entry, "kind", kKindNames),
                .shape = wholes(entry, "shape", 0),
                .strides = wholes(entry, "strides", 0),
                .start_offset = whole_or_zero(entry, "start_offset"),
                .is_contiguous = flag_of(entry, "is_contiguous", true),
                .is_truncated = flag_of(entry, "truncated"),
                .is_overwritten = flag_of(entry, "overwritten")};
  read_type(entry, arg);
  if (arg.is_scalar) {
    const auto slot = std::make_shared<const std::uint64_t>(slot_of(member(entry, "value"), arg.dtype));
    arg.payload = {{reinterpret_cast<const char*>(slot.get()), bytes_of(arg.dtype, 1)}, slot};
    arg.shape.clear();
    return {std::move(arg)};
  }
  member(entry, "shape");
  checked_count(arg.shape);
  return {std::move(arg), whole(member(entry, "bin_offset"), "bin_offset"),
          whole(member(entry, "bin_size"), "bin_size")};
}

/// Entries are taken out as they end, so that a long list never stands in memory as JSON.
Json parse_manifest(std::string_view text, std::vector<ListedArg>& listed) {
  bool in_list = false;
  std::size_t values = 0;
  const auto visit = [&](int depth, Json::parse_event_t event, Json& value) {
    if (depth > kDeepestManifest || ++values > kMaxValuesAtOnce) refuse("it is not the manifest of an args dump");
    if (depth == 1 && event == Json::parse_event_t::key) in_list = value == "args" || value == "tensors";
    if (!in_list || depth != 2 || event != Json::parse_event_t::object_end) return true;
    values = 0;
    try {
      listed.push_back(read_entry(value));
    } catch (const InputError& cause) {
      refuse("in entry {} of `args`, {}", listed.size(), cause.what());
    }
    return false;
  };
  try {
    return Json::parse(text, visit);
  } catch (const Json::parse_error& error) {
    if (error.byte > text.size()) refuse("it ends early, so it is truncated");
    refuse("line {} is not valid JSON", std::ranges::count(text.substr(0, error.byte), '\n') + 1);
  } catch (const Json::out_of_range&) {
    refuse("it holds a number that is too large");
  }
}

/// `problem` says why there is no file of payloads, if there is none.
void attach_payload(ListedArg& listed, const Bytes& payloads, const std::string& problem) {
  DumpedArg& arg = listed.arg;
  const auto needed = static_cast<std::int64_t>(bytes_of(arg.dtype, checked_count(arg.shape)));
  const bool has_right_size =
      arg.foreign_type == kUnknownType || listed.size == needed || (arg.is_truncated && listed.size < needed);
  const auto damaged = [&](std::string cause) {
    arg.absent = std::move(cause);
    arg.is_damaged = true;
  };
  if (arg.is_overwritten) {
    arg.absent = "its payload was overwritten before the host could save it";
  } else if (listed.size == 0) {
    if (needed > 0) arg.absent = "it was recorded without a payload";
  } else if (!has_right_size) {
    damaged(fmt::format("{} {} needs {} bytes, and `bin_size` is {}", name(arg.dtype), to_string(arg.shape), needed,
                        listed.size));
  } else if (!problem.empty()) {
    damaged(problem);
  } else if (listed.size > std::ssize(payloads.view) - listed.offset) {
    damaged(fmt::format("its {} bytes start at {}, and the file of payloads has only {}, so that is truncated",
                        listed.size, listed.offset, payloads.view.size()));
  } else {
    arg.payload = {payloads.view.substr(listed.offset, listed.size), payloads.owner};
  }
}

Bytes map_payloads(const Json& manifest, const fs::path& folder) {
  if (manifest.contains("bin_file") && manifest["bin_file"].is_null()) refuse("the manifest names no file of payloads");
  const std::string file = manifest.contains("bin_file") ? text_of(manifest, "bin_file") : std::string(kPayloadFile);
  if (file.find_first_of(std::string_view("/\0", 2)) != file.npos)
    refuse("`bin_file` is {}, which is not a file beside the manifest", excerpt(file));
  if (std::error_code error; !fs::is_regular_file(folder / file, error)) refuse("there is no file {}", excerpt(file));
  return map_file(folder / file);
}

ArgsDump read_manifest(const Bytes& file, const fs::path& folder) {
  if (file.view.empty()) refuse("it is empty");
  if (file.view.size() > kMaxManifestGiB << 30) refuse("it is over the limit of {} GiB", kMaxManifestGiB);
  std::string storage;
  std::vector<ListedArg> listed;
  const Json manifest = parse_manifest(plain_text(file.view, storage), listed);
  const Json& rest = member(manifest, manifest.contains("tensors") ? "tensors" : "args");
  if (!rest.is_array() || !rest.empty()) refuse("`args` is not a list of objects");
  if (manifest.contains("bin_format")) {
    constexpr std::string_view kTypes[] = {"logical_contiguous"}, kOrders[] = {"little_endian"};
    choice_of<int>(manifest["bin_format"], "type", kTypes);
    choice_of<int>(manifest["bin_format"], "byte_order", kOrders);
  }
  Bytes payloads;
  std::string problem;
  try {
    payloads = map_payloads(manifest, folder);
  } catch (const InputError& cause) {
    problem = cause.what();
  }
  ArgsDump dump{whole_or_zero(manifest, "dump_args_level"), whole_or_zero(manifest, "dropped_records")};
  for (ListedArg& each : listed) {
    if (!each.arg.is_scalar) attach_payload(each, payloads, problem);
    dump.args.push_back(std::move(each.arg));
  }
  return dump;
}

std::string_view type_name(DType dtype) {
  const auto* known = std::ranges::find(kArgTypes, dtype, &std::pair<std::string_view, DType>::second);
  return known == std::end(kArgTypes) ? kUnknownType : known->first;
}

std::string scalar_text(const Tensor& scalar) {
  const double value = scalar.at(0);
  if (scalar.dtype == DType::boolean) return value != 0 ? "true" : "false";
  if (scalar.dtype == DType::f32) {
    if (!std::isfinite(value)) return std::isnan(value) ? "null" : value > 0 ? R"("$Inf")" : R"("-$Inf")";
    const std::string text = fmt::format("{:g}", value);
    return text.find_first_of(".e") == text.npos ? text + ".0" : text;
  }
  std::uint64_t slot = 0;
  const bool is_plain = scalar.dtype == DType::i32 || scalar.dtype == DType::i64;
  scalar.read(0, 1, is_plain ? DType::i64 : scalar.dtype, &slot);
  return is_plain ? std::to_string(static_cast<std::int64_t>(slot)) : std::to_string(slot);
}

}  // namespace

std::string_view name(DumpedArg::Role role) { return kRoleNames[static_cast<int>(role)]; }
std::string_view name(DumpedArg::Stage stage) { return kStageNames[static_cast<int>(stage)]; }
std::string task_name(std::uint64_t task_id) { return fmt::format("0x{:016x}", task_id); }

Tensor DumpedArg::values() const {
  if (!absent.empty()) throw InputError(absent);
  const std::size_t count = payload.view.size() / bytes_of(dtype, 1);
  const Bytes elements{payload.view.substr(0, bytes_of(dtype, count)), payload.owner};
  Copies copies(elements);
  const bool is_whole = std::cmp_equal(count, checked_count(shape));
  return dense_tensor(native_elements(elements, dtype, std::endian::little, copies), dtype,
                      is_whole ? shape : Shape{static_cast<std::int64_t>(count)});
}

ArgsDump read_args_dump(const fs::path& manifest) {
  const Bytes file = map_file(manifest);
  try {
    return read_manifest(file, manifest.parent_path());
  } catch (const InputError& cause) {
    refuse("cannot read {}: {}", printable(manifest.native()), cause.what());
  }
}

struct ArgsDumpWriter::Pending {
  struct WrittenArg {
    std::tuple<std::uint64_t, DumpedArg::Stage, std::int64_t, DumpedArg::Role> order;
    std::string line;
  };

  fs::path folder;
  int level = 0;
  std::optional<NewFile> payloads;
  std::size_t size = 0;
  std::vector<WrittenArg> args;

  NewFile& open() {
    if (payloads) return *payloads;
    std::error_code error;  // Opening the file says what is wrong.
    fs::create_directories(folder, error);
    return payloads.emplace(folder / kPayloadFile);
  }

  void append(const Tensor& values) {
    write_raw(open(), values, values.dtype);
    size += bytes_of(values.dtype, values.count());
  }

  [[nodiscard]] std::string manifest(bool has_payloads) const {
    const auto count = [&]<typename Choice>(Choice choice) {
      return std::ranges::count(args, choice, [](const WrittenArg& each) { return std::get<Choice>(each.order); });
    };
    std::string text = fmt::format(
        R"({{
  "run_dir": "args_dump",
  "bin_format": {{
    "type": "logical_contiguous",
    "byte_order": "little_endian"
  }},
  "dump_args_level": {},
  "total_args": {},
  "before_dispatch": {},
  "after_completion": {},
  "input_args": {},
  "output_args": {},
  "inout_args": {},
  "truncated_args": 0,
  "dropped_records": 0,
  "dropped_overwrite": 0,
  "bin_file": {},
  "args": [)",
        level, args.size(), count(DumpedArg::Stage::before_dispatch), count(DumpedArg::Stage::after_completion),
        count(DumpedArg::Role::input), count(DumpedArg::Role::output), count(DumpedArg::Role::inout),
        has_payloads ? fmt::format(R"("{}")", kPayloadFile) : "null");
    for (const WrittenArg& arg : args) text.append(&arg == args.data() ? "\n    " : ",\n    ") += arg.line;
    return text + "\n  ]\n}\n";
  }
};

ArgsDumpWriter::ArgsDumpWriter(fs::path folder, int level) : pending_(std::make_unique<Pending>()) {
  pending_->folder = std::move(folder);
  pending_->level = level;
}

ArgsDumpWriter::~ArgsDumpWriter() = default;

void ArgsDumpWriter::add(const DumpedArg& arg, const Tensor& values, bool has_payload) {
  const std::size_t start = pending_->size;
  if (has_payload && !arg.is_scalar) pending_->append(values);
  const std::size_t size = pending_->size - start;
  pending_->args.push_back(
      {{arg.task_id, arg.stage, arg.index, arg.role},
       fmt::format(R"({{"task_id": "{}", "func_id": {}, "arg_index": {}, "role": "{}", "stage": "{}", "kind": "{}", )"
                   R"("dtype": "{}", {}"is_contiguous": {}, "shape": {}, "strides": {}, "start_offset": {}, )"
                   R"("numel": {}, "bin_offset": {}, "bin_size": {}, "truncated": false, "overwritten": false}})",
                   task_name(arg.task_id), to_string(arg.func_ids), arg.index, name(arg.role), name(arg.stage),
                   kKindNames[arg.is_scalar ? 1 : 0], type_name(values.dtype),
                   arg.is_scalar ? fmt::format(R"("value": {}, )", scalar_text(values)) : "", arg.is_contiguous,
                   to_string(values.shape), to_string(arg.strides), arg.start_offset, values.count(),
                   size > 0 ? start : 0, size)});
}

void ArgsDumpWriter::finish() {
  Pending& pending = *pending_;
  const bool has_payloads = !pending.args.empty() && (pending.level < 3 || pending.size > 0);
  if (!pending.args.empty()) pending.open().flush();
  // The old manifest goes first, so that it never describes the new payloads.
  std::error_code error;
  fs::remove(pending.folder / kArgsManifest, error);
  fs::remove(pending.folder / kPayloadFile, error);
  if (pending.args.empty()) return;
  if (has_payloads) pending.open().commit();
  std::ranges::stable_sort(pending.args, {}, &Pending::WrittenArg::order);
  write_file(pending.folder / kArgsManifest, pending.manifest(has_payloads));
}

}  // namespace tileprobe::formats
