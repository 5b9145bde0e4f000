#include "onboard/dump_config.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/file.h"
#include "formats/text/encoding.h"
#include "formats/wording.h"

namespace tileprobe::onboard {
namespace {

using Json = nlohmann::json;
using formats::excerpt;

constexpr std::size_t kMostBytes = std::size_t{16} << 20;
constexpr int kDeepest = 32;

struct Key {
  std::string_view name;
  std::vector<std::string_view> values;  ///< The default first. Empty if any value will do.
  bool is_modelled = false;
};

const std::vector<Key>& keys() {
  static const std::vector<Key> all = {
      {"dump_path", {}, true},
      {"dump_mode", {"output", "input", "all"}, true},
      {"dump_op_switch", {"off", "on"}, true},
      {"dump_debug", {"off", "on"}, true},
      {"dump_data", {"tensor", "stats"}},
      {"dump_level", {"all", "op", "kernel"}},
      {"dump_scene",
       {"", "watcher", "aic_err_brief_dump", "lite_exception", "aic_err_norm_dump", "aic_err_detail_dump"}},
      {"dump_list"},
      {"dump_stats"},
      {"dump_step"},
      {"dump_kernel_data"},
  };
  return all;
}

template <typename Items, typename Name>
std::string listed(const Items& items, Name name) {
  std::string text;
  for (const auto& item : items) {
    if (const std::string_view word = std::invoke(name, item); !word.empty())
      text.append(text.empty() ? "" : ", ") += word;
  }
  return text;
}

Json parse(std::string_view content) {
  if (content.size() > kMostBytes) refuse("it is larger than {} MiB", kMostBytes >> 20);
  std::string storage;
  const bool is_wide = content.find('\0') != std::string_view::npos;
  try {
    return Json::parse(is_wide ? formats::plain_text(content, storage) : content,
                       [](int depth, Json::parse_event_t, Json&) {
                         if (depth > kDeepest) refuse("it nests deeper than {}", kDeepest);
                         return true;
                       });
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    refuse("it is not JSON ({})", formats::printable(message.substr(message.find(' ') + 1)));
  }
}

/// Whether it asks for more than its default.
bool check(const Key& key, const Json& value) {
  if (key.values.empty()) return !value.empty();
  if (!value.is_string() || std::ranges::count(key.values, value.get<std::string>()) == 0) {
    refuse("`{}` is {}, and must be one of: {}", key.name,
           excerpt(value.is_string() ? value.get<std::string>() : value.dump()), listed(key.values, std::identity{}));
  }
  return value != key.values.front();
}

DumpConfig config_of(const Json& file) {
  if (!file.is_object() || !file.contains("dump") || !file["dump"].is_object())
    refuse("it has no object under the key `dump`");
  const Json& dump = file["dump"];
  DumpConfig config;
  for (const auto& [name, value] : dump.items()) {
    const auto key = std::ranges::find(keys(), name, &Key::name);
    if (key == keys().end()) refuse("{} is no key of `dump`, which has: {}", excerpt(name), listed(keys(), &Key::name));
    if (check(*key, value) && !key->is_modelled) config.ignored.push_back(name);
  }
  if (const auto path = dump.find("dump_path"); path != dump.end() && path->is_string()) config.path = *path;
  if (config.path.empty() || config.path.find('\0') != std::string::npos) refuse("`dump_path` must name a folder");
  const std::string mode = dump.value("dump_mode", "output");
  config.every_launch = dump.value("dump_op_switch", "") == "on";
  config.only_overflows = dump.value("dump_debug", "") == "on";
  if (config.every_launch && config.only_overflows) refuse("`dump_debug` and `dump_op_switch` cannot both be on");
  config.inputs = mode != "output" || config.only_overflows;
  config.outputs = mode != "input" || config.only_overflows;
  return config;
}

}  // namespace

DumpConfig read_dump_config(const std::string& file) {
  const Bytes content = map_file(file);
  try {
    return config_of(parse(content.view));
  } catch (const InputError& cause) {
    refuse("cannot use {}: {}", formats::printable(file), cause.what());
  }
}

}  // namespace tileprobe::onboard
