#include "dumps/msprobe/msprobe.h"

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include <nlohmann/json.hpp>

#include "dumps/listing.h"
#include "dumps/msprobe/members.h"
#include "formats/limits.h"
#include "formats/read.h"
#include "formats/wording.h"

namespace tileprobe::dumps {
namespace msprobe {
namespace {

constexpr std::size_t kLongestArguments = 400;

std::string text_at(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

std::optional<double> statistic(const Json& tensor, const char* key) {
  const auto found = tensor.find(key);
  if (found == tensor.end()) return std::nullopt;
  if (found->is_boolean()) return found->get<bool>() ? 1 : 0;
  if (found->is_number()) return found->get<double>();
  if (!found->is_string()) return std::nullopt;
  const auto& text = found->get_ref<const std::string&>();
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  return !text.empty() && *end == '\0' ? std::optional(value) : std::nullopt;
}

Shape shape_of(const Json& extents) {
  if (!extents.is_array() || extents.size() > formats::kMaxRank)
    refuse("a shape is not a list of up to {} extents", formats::kMaxRank);
  Shape shape;
  double count = 1;
  for (const Json& extent : extents) {
    if (!extent.is_number_unsigned()) refuse("an extent is {}", formats::excerpt(extent.dump()));
    count *= std::max(extent.get<double>(), 1.0);
    shape.push_back(extent.get<std::int64_t>());
  }
  if (count > static_cast<double>(formats::kMaxElements)) refuse("a tensor has more than 2^40 elements");
  return shape;
}

Tensor load_saved(const std::string& path, std::optional<DType> dtype, const Shape& shape) {
  std::error_code error;
  if (std::filesystem::is_other(path, error))  // Opening a pipe could wait for ever.
    refuse("cannot read {}: it is not an ordinary file", formats::printable(path));
  const std::vector<NamedTensor> tensors = read_tensors(path, {.dtype = dtype, .shape = shape});
  if (tensors.size() != 1 || tensors[0].tensor.shape != shape)
    refuse("cannot read {}: it is not the one tensor of {} that dump.json lists", formats::printable(path),
           to_string(shape));
  return tensors[0].tensor;
}

/// KIND.api.CALL.PHASE, or Module.PATH.Class.PHASE.CALL.
class Key {
 public:
  explicit Key(const std::string& key) {
    call.forward = key;
    std::string_view stem = key;
    for (int part = 0; part < 2 && stem.find('.') != stem.npos; ++part) {
      const std::size_t at = stem.rfind('.') + 1;
      const std::string_view word = stem.substr(at);
      if (word == "backward" || word == "parameters_grad") {
        call.phase = word == "backward" ? Call::Phase::backward : Call::Phase::gradients;
        call.forward.replace(at, word.size(), "forward");
      } else if (word != "forward" && word.find_first_not_of("0123456789") != word.npos) {
        break;
      }
      stem = stem.substr(0, at - 1);
    }
    const std::size_t last = stem.rfind('.') + 1;
    const bool is_module = key.starts_with("Module.") || key.starts_with("Cell.");
    type = stem.substr(last);
    if (is_module) call.module = stem.substr(0, last);
  }

  Call call;
  std::string type;
};

/// Turns one member of `data` into entries.
class CallReader {
 public:
  CallReader(const std::string& folder, const std::string& key, const Json& members) : folder_(folder), key_(key) {
    if (!members.is_object()) refuse("it is not an object");
    Key parsed(key);
    type_ = std::move(parsed.type);
    call = std::make_shared<Call>(std::move(parsed.call));
    for (const auto& [name, value] : members.get_ref<const Json::object_t&>()) {
      if (call->phase == Call::Phase::gradients) {
        gather(value.is_array() && value.size() == 1 ? value[0] : value, Role::output, name);
      } else if (name == "input_args" || name == "input_kwargs" || name == "input") {
        gather(value, Role::input, "");
      } else if (name == "output" || name == "parameters") {
        gather(value, name == "output" ? Role::output : Role::parameter, "");
      }
    }
  }

  std::shared_ptr<Call> call;
  std::vector<Entry> entries;

 private:
  void gather(const Json& value, Role role, const std::string& name) {
    const auto within = [&](const std::string& part) { return name.empty() ? part : name + "." + part; };
    if (value.is_array()) {
      for (std::size_t i = 0; i < value.size(); ++i) gather(value[i], role, within(std::to_string(i)));
    } else if (!value.is_object()) {
      return;
    } else if (!text_at(value, "dtype").empty() && value.contains("shape")) {
      add_tensor(value, role, name.empty() ? "0" : name);
    } else if (const std::string type = text_at(value, "type"); type.empty()) {
      for (const auto& [key, member] : value.get_ref<const Json::object_t&>()) gather(member, role, within(key));
    } else if (role == Role::input && (type == "int" || type == "float" || type == "bool" || type == "str")) {
      add_argument(name, value.value("value", Json()));
    }
  }

  void add_argument(const std::string& name, const Json& value) {
    std::string& all = call->arguments;
    if (all.size() > kLongestArguments) return;
    const bool is_named = name.find_first_not_of("0123456789.") != std::string::npos;
    all += fmt::format("{}{}{}", all.empty() ? "" : ", ", is_named ? name + "=" : "", value.dump());
  }

  void add_tensor(const Json& tensor, Role role, const std::string& name) {
    const std::string dtype = text_at(tensor, "dtype");
    Entry entry{.run = key_, .op = key_, .op_type = type_, .role = role, .index = counts_[role]++, .name = name};
    entry.dtype = parse_dtype(dtype.substr(dtype.rfind('.') + 1));
    if (!entry.dtype) entry.type_name = dtype;
    entry.shape = shape_of(tensor["shape"]);
    entry.recorded = {statistic(tensor, "Max"), statistic(tensor, "Min"), statistic(tensor, "Mean"),
                      statistic(tensor, "Norm"), text_at(tensor, "md5")};
    entry.call = call;
    // "-1" stands for a tensor that was not saved.
    if (const std::string file = text_at(tensor, "data_name"); !file.empty() && file != "-1") {
      if (file.find('/') != std::string::npos) refuse("the data_name {} is not a file's name", formats::excerpt(file));
      entry.data_file = folder_ + "dump_tensor_data/" + file;
      if (entry.dtype) entry.load = std::bind_front(load_saved, entry.data_file, entry.dtype, entry.shape);
    }
    entries.push_back(std::move(entry));
  }

  const std::string& folder_;
  const std::string& key_;
  std::string type_;
  std::unordered_map<Role, std::int64_t> counts_;
};

/// Frames read "File PATH, line N, in FUNCTION, \n CODE", the innermost first.
std::string site_among(const Json& frames) {
  for (const Json& frame : frames) {
    if (!frame.is_string()) continue;
    const std::string_view text = frame.get_ref<const std::string&>();
    const std::size_t mark = text.find(", line ");
    if (!text.starts_with("File ") || mark == text.npos) continue;
    const std::string_view file = text.substr(5, mark - 5), rest = text.substr(mark + 7);
    const auto has = [&](const char* part) { return file.find(part) != file.npos; };
    if (!has("-packages/") && !has("/msprobe/")) return fmt::format("{}:{}", file, rest.substr(0, rest.find(',')));
  }
  return "";
}

class FolderReader {
 public:
  FolderReader(const std::string& path, const Bytes& content, Catalog& catalog)
      : folder_(folder_of(path)), catalog_(catalog) {
    attempt(path, [&] {
      for_each_member(content.view, "data", [&](const std::string& key, const Json& members) {
        attempt(path, [&] { formats::in_entry(key, [&] { add_call(key, members); }); });
      });
    });
    read_beside("construct.json", [&](const std::string& key, const Json& value) {
      const Json& parent = value.is_array() && !value.empty() ? value[0] : value;
      if (parent.is_string()) annotate(key, &Call::enclosing, parent.get<std::string>());
    });
    read_beside("stack.json", [&](const std::string& key, const Json& value) {
      const bool is_shared = value.is_array() && value.size() == 2 && value[0].is_array();
      const std::string site = site_among(is_shared ? value[1] : value);
      for (const Json& each : is_shared ? value[0] : Json::array({key})) {
        if (each.is_string()) annotate(each.get<std::string>(), &Call::site, site);
      }
    });
  }

 private:
  /// What was read before a refusal is kept.
  void attempt(const std::string& path, const std::function<void()>& read) {
    try {
      read();
    } catch (const InputError& cause) {
      catalog_.skipped.push_back(Skipped::from(path, cause.what()));
    }
  }

  void add_call(const std::string& key, const Json& members) {
    CallReader reader(folder_, key, members);
    if (!calls_.emplace(key, reader.call).second) refuse("an earlier one has the same key");
    std::ranges::move(reader.entries, std::back_inserter(catalog_.entries));
  }

  void read_beside(const char* name, const MemberVisitor& visit) {
    const std::string path = folder_ + name;
    std::error_code error;
    if (std::filesystem::is_regular_file(path, error))
      attempt(path, [&] { for_each_member(map_file(path).view, "", visit); });
  }

  void annotate(const std::string& key, std::string Call::* field, const std::string& text) {
    if (const auto found = calls_.find(key); found != calls_.end()) *found->second.*field = text;
  }

  std::string folder_;
  Catalog& catalog_;
  std::unordered_map<std::string, std::shared_ptr<Call>> calls_;
};

}  // namespace
}  // namespace msprobe

bool claims_msprobe(const std::string& path, std::string_view content) {
  const std::string_view head = content.substr(0, 4096);
  const std::size_t start = head.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  if (start == head.npos || head[start] != '{') return false;
  const auto has = [&](const char* key) { return head.find(key) != head.npos; };
  if (file_name(path) == "dump.json") return has("\"task\"") || has("\"data\"");
  return has("\"task\"") && has("\"level\"") && has("\"data\"");
}

void read_msprobe(const std::string& path, const Bytes& content, Catalog& catalog) {
  const msprobe::FolderReader reader(path, content, catalog);
}

}  // namespace tileprobe::dumps
