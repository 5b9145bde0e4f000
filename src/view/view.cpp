#include "view/view.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "formats/characters.h"
#include "formats/json_limits.h"
#include "report/json.h"
#include "view/gallery.h"
#include "view/graph_shelf.h"
#include "view/traces.h"

namespace tileprobe::view {

/// room.cmake makes it of page/.
const char* empty_page();

namespace {

namespace fs = std::filesystem;

/// output/output_*/merged_swimlane.json
constexpr int kDeepestFile = 2;

bool has_member(const ir::JsonValue& json, std::string_view key) {
  return json.kind == ir::JsonValue::Kind::object && json.find(key) != nullptr;
}

bool lists_things_with(const ir::JsonValue& json, std::string_view key) {
  return json.kind == ir::JsonValue::Kind::array && !json.children.empty() && has_member(json.children.front(), key);
}

bool is_ordinary_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

Topology topology_beside(const fs::path& timings) {
  const bool is_dynamic = is_ordinary_file(timings.parent_path() / "dyn_topo.txt");
  const fs::path path = timings.parent_path() / (is_dynamic ? "dyn_topo.txt" : "topo.json");
  if (!is_ordinary_file(path)) return {};
  try {
    const Bytes bytes = map_file(path);
    if (is_dynamic) return dynamic_topology(bytes.view);
    formats::require_parsable_json(bytes.view);
    return static_topology(ir::parse_json(bytes.view, formats::kMaxJsonLevels));
  } catch (const InputError& error) {
    refuse("{}: {}", readable(path.native()), error.what());
  }
}

/// All that one page shows.
class Contents {
 public:
  explicit Contents(const std::string& folder) : folder_(folder) { sources_.folders = {folder}; }

  void add_report(const Report& report) {
    if (!report_.is_null()) refuse("a page holds one report, and this is the second");
    report_ = Json::parse(to_json(report, folder_));
    sources_.want_all_in(report_);
    for (const ComparisonResult& result : report.comparisons) add_picture(kept_picture(result.comparison));
  }

  void add_path(const fs::path& path) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    const std::string shown = readable(path.native());
    if (error) refuse("cannot read {}: {}", shown, error.message());
    if (fs::is_directory(status)) return add_folder(path);
    if (!fs::is_regular_file(status) || !add_file(path)) refuse("{} is no graph, report or trace", shown);
  }

  std::string page(const std::string& title) {
    const Json wrong = first_wrong_nodes();
    std::string blocks;
    const auto add_block = [&](const std::string& id, const std::string& json) {
      blocks += fmt::format("<script type=\"application/json\" id=\"data-{}\">{}</script>\n", id, json);
    };
    Json problems = Json::array();
    for (const std::string& problem : problems_) problems.push_back(readable(problem));
    add_block("page", inert({{"title", readable(title)},
                             {"report", report_},
                             {"sources", sources_.quote()},
                             {"graphs", shelf_.steps() == 0 ? Json() : shelf_.index()},
                             {"wrong", wrong},
                             {"traces", trace_names_},
                             {"problems", problems}}));
    for (std::size_t i = 0; i < pictures_.size(); ++i) add_block(fmt::format("picture-{}", i), pictures_[i]);
    for (std::size_t i = 0; i < traces_.size(); ++i) add_block(fmt::format("trace-{}", i), traces_[i]);
    for (std::size_t i = 1; i < shelf_.functions().size(); ++i)
      add_block(fmt::format("function-{}", i), shelf_.functions()[i]);
    constexpr std::string_view kSlot = "<!--data-->";
    std::string text = empty_page();
    return text.replace(text.find(kSlot), kSlot.size(), blocks);
  }

 private:
  void add_picture(Json picture) {
    if (!picture.is_null() && !picture["writers"].is_null()) {
      Json& texts = picture["writers"]["texts"];
      for (const Json& tile : picture["writers"]["tiles"]) {
        Json& file = texts[tile[2].get<std::size_t>()];
        file = shorten_path(file.get<std::string>(), folder_);
        sources_.want(file.get<std::string>(), tile[3].get<int>(), 0);
      }
    }
    pictures_.push_back(inert(picture));
  }

  void add_trace(const fs::path& path, const Json& lanes) {
    trace_names_.push_back(readable((path.parent_path().filename() / path.filename()).native()));
    traces_.push_back(inert(lanes));
  }

  /// False if it is of no kind that we show.
  bool add_file(const fs::path& path) {
    const Bytes bytes = map_file(path);
    const std::size_t start = bytes.view.find_first_not_of(" \t\r\n\xEF\xBB\xBF\xFF\xFE");
    if (start == std::string_view::npos || (bytes.view[start] != '{' && bytes.view[start] != '[')) return false;
    formats::require_json_size(path);
    if (bytes.view[start] == '{' && bytes.view.find("\"func_magicname\"") != std::string_view::npos) {
      shelf_.add_file(path);
      return true;
    }
    try {
      formats::require_parsable_json(bytes.view);
      const ir::JsonValue json = ir::parse_json(bytes.view, formats::kMaxJsonLevels);
      if (has_member(json, "verdict")) {
        add_report(report_from_json(bytes.view, folder_));
        sources_.folders.push_back(path.parent_path());
      } else if (has_member(json, "traceEvents") || lists_things_with(json, "ph")) {
        add_trace(path, lanes_of_trace(json));
      } else if (lists_things_with(json, "tasks")) {
        add_trace(path, lanes_of_cores(json, topology_beside(path)));
      } else if (lists_things_with(json, "successors")) {
        shelf_.add_tasks(path, graph_of_topology(json));
      } else {
        return false;
      }
    } catch (const InputError& error) {
      refuse("{}: {}", readable(path.native()), error.what());
    }
    return true;
  }

  /// The JSON files that belong to no pass. Gives how many it took.
  int add_loose_files(const fs::path& folder, int depth) {
    std::set<fs::path> entries;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error))
      entries.insert(entry->path());
    // The trace says all that the raw timings say.
    if (entries.contains(folder / "merged_swimlane.json")) entries.erase(folder / "tilefwk_L1_prof_data.json");
    int taken = 0;
    for (const fs::path& path : entries) {
      const std::string name = path.filename();
      if (name.starts_with("output") && depth < kDeepestFile) taken += add_loose_files(path, depth + 1);
      const bool is_of_pass = folder.filename().native().starts_with("Pass_");
      if (!formats::has_extension(name, ".json") || name.starts_with('.') || is_of_pass || !is_ordinary_file(path))
        continue;
      try {
        taken += add_file(path) ? 1 : 0;
      } catch (const InputError& refusal) {
        problems_.emplace_back(refusal.what());
      }
    }
    return taken;
  }

  void add_folder(const fs::path& folder) {
    const std::size_t steps = shelf_.steps(), problems = problems_.size();
    for (const auto& kernel : graphs::model::find_kernel_folders(folder)) shelf_.add_passes(kernel, problems_);
    if (add_loose_files(folder.has_filename() ? folder : folder.parent_path(), 0) > 0 || shelf_.steps() > steps) return;
    if (problems_.size() > problems) refuse("{}", problems_[problems]);
    refuse("{} holds no graph, report or trace", readable(folder.native()));
  }

  [[nodiscard]] Json in_own_passes(const Json& evidence) const {
    const Json pass = evidence.value("pass", Json()), node = evidence.value("node", Json());
    if (!pass.is_string() || !node.is_number_integer()) return {};
    return shelf_.place_in_pass(pass.get<std::string>(), evidence.contains("missing") ? "before" : "after",
                                node.get<std::int64_t>());
  }

  /// Where no graphs were asked for, the passes that the findings blame are brought in.
  Json first_wrong_nodes() {
    Json nodes = Json::array();
    if (report_.is_null()) return nodes;
    const bool brings_passes = shelf_.steps() == 0;
    for (const Json& finding : report_["findings"]) {
      const Json file = finding["evidence"].value("graph_file", Json());
      const Json magic = finding["evidence"].value("opmagic", Json());
      Json& node = nodes.emplace_back();
      if (file.is_null()) node = in_own_passes(finding["evidence"]);
      if (!file.is_string() || !magic.is_number_integer()) continue;
      for (const std::string& folder : sources_.folders) {
        const fs::path path = fs::path(folder) / file.get<std::string>();
        if (!node.is_null() || !is_ordinary_file(path)) continue;
        if (brings_passes && shelf_.place_of(path, 0).is_null()) {
          for (const auto& kernel : graphs::model::find_kernel_folders(path.parent_path()))
            shelf_.add_passes(kernel, problems_);
        }
        node = shelf_.place_of(path, magic.get<std::int64_t>());
      }
    }
    return nodes;
  }

  std::string folder_;
  Sources sources_;
  GraphShelf shelf_{sources_};
  Json report_;
  std::vector<std::string> pictures_;  ///< One for each comparison.
  std::vector<std::string> traces_;
  std::vector<std::string> trace_names_;
  std::vector<std::string> problems_;  ///< Files of a folder that could not be read.
};

}  // namespace

std::string page_of(const Report& report, const std::string& folder) {
  Contents contents(folder);
  contents.add_report(report);
  return contents.page("");
}

std::string page_of(const std::vector<std::string>& paths) {
  Contents contents(working_folder());
  std::string title;
  for (const std::string& path : paths) {
    contents.add_path(path);
    title += (title.empty() ? "" : ", ") + path;
  }
  return contents.page(title);
}

}  // namespace tileprobe::view
