#include "dumps/parse/task_times.h"

#include <filesystem>
#include <map>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "formats/json_limits.h"

namespace tileprobe::dumps {
namespace {

/// By core, task and sequence number.
using TaskTimes = std::map<std::array<std::int64_t, 3>, Range>;

TaskTimes times_above(const std::string& dump, std::vector<Skipped>& skipped) {
  constexpr int kLevels = 3;  // device_0, dump_tensor_*, output_*
  std::error_code error;
  std::filesystem::path file = std::filesystem::absolute(dump, error).lexically_normal();
  for (int level = 0; level < kLevels; ++level, file = file.parent_path()) {
    if (!is_regular_file(file.replace_filename("tilefwk_L1_prof_data.json"), error)) continue;
    try {
      const Bytes content = map_file(file);
      formats::require_parsable_json(content.view);
      TaskTimes times;
      for (const nlohmann::json& core : nlohmann::json::parse(content.view)) {
        for (const nlohmann::json& task : core.at("tasks"))
          times[{core.at("blockIdx"), task.at("taskId"), task.at("seqNo")}] = {task.at("execStart"),
                                                                               task.at("execEnd")};
      }
      return times;
    } catch (const nlohmann::json::exception&) {
      skipped.push_back({file, "it is not a list of cores with their tasks' times"});
    } catch (const InputError& cause) {
      skipped.push_back(Skipped::from(file, cause.what()));
    }
  }
  return {};
}

}  // namespace

void fill_task_times(Parsed& parsed) {
  std::map<std::size_t, TaskTimes> by_folder;
  for (TaskOperand& operand : parsed.operands) {
    formats::TaskDump& task = operand.stored.task;
    if (task.end != 0) continue;
    if (!by_folder.contains(operand.folder)) by_folder[operand.folder] = times_above(operand.file, parsed.skipped);
    const TaskTimes& times = by_folder[operand.folder];
    if (const auto found = times.find({task.core, task.task_id, operand.stored.sequence}); found != times.end()) {
      task.start = found->second.begin;
      task.end = found->second.end;
    }
  }
}

}  // namespace tileprobe::dumps
