#include <algorithm>
#include <map>

#include "base/error.h"
#include "compare/wording.h"
#include "diagnose/dumped/reports.h"
#include "dumps/listing.h"
#include "formats/wording.h"

namespace tileprobe {
namespace {

using dumps::TaskOperand;

constexpr std::int64_t kMostMergeNotes = 10;

/// One execution of a task, with its operands by time.
struct DumpedTask {
  std::vector<const TaskOperand*> operands;

  [[nodiscard]] const TaskOperand* first_wrong(bool is_input) const {
    const auto found = std::ranges::find_if(operands, [&](const TaskOperand* operand) {
      return operand->stored.is_input == is_input && operand->check.failed();
    });
    return found != operands.end() ? *found : nullptr;
  }

  [[nodiscard]] std::int64_t count_inputs(const auto& applies) const {
    return std::ranges::count_if(operands,
                                 [&](auto* operand) { return operand->stored.is_input && applies(operand->check); });
  }
};

bool agrees(const dumps::Check& check) { return check.result == dumps::Check::Result::pass; }
bool is_inexact(const dumps::Check& check) {
  return !agrees(check) || (check.judgement && check.judgement->absolute.all > 0);
}

/// In the order in which they began.
std::vector<DumpedTask> tasks_of(const std::vector<TaskOperand>& operands) {
  std::map<std::tuple<std::size_t, std::uint32_t, std::int64_t, std::uint32_t>, std::size_t> numbers;
  std::vector<DumpedTask> tasks;
  for (const TaskOperand& operand : operands) {
    const formats::TaskDump& task = operand.stored.task;
    const auto [found, is_new] =
        numbers.try_emplace({operand.folder, task.task_id, operand.stored.sequence, task.call_magic}, tasks.size());
    if (is_new) tasks.emplace_back();
    tasks[found->second].operands.push_back(&operand);
  }
  return tasks;
}

std::string task_words(const TaskOperand& operand) {
  const formats::TaskDump& task = operand.stored.task;
  return formats::printable(fmt::format("task {} (call {} on core {}{}{})", task.task_id, task.call_magic, task.core,
                                        task.loops.empty() ? "" : ", ", task.loop_info()));
}

std::string operand_words(const TaskOperand& operand) {
  return fmt::format("{} {}", operand.stored.is_input ? "input" : "output", operand.stored.index);
}

Finding wrong_operand(const TaskOperand& operand, Report& report) {
  const formats::TaskDump& task = operand.stored.task;
  const dumps::Check& check = operand.check;
  const auto [dumped, reference] = check.load();
  ComparisonResult& result =
      report.comparisons.emplace_back(analyse(dumped, reference, {check.tolerance.rtol, check.tolerance.atol}));
  result.comparison.name = fmt::format("task {}, {}", task.task_id, operand_words(operand));
  return {.cause = Cause::device_data,
          .seen = fmt::format("in its {}, which is {} at {} of raw tensor {}, {}", operand_words(operand),
                              to_string(task.box.shape), to_string(task.offsets), task.raw_magic, check.reason),
          .evidence = {{"task", task.task_id},
                       {"sequence", operand.stored.sequence},
                       {"core", task.core},
                       {"call_magic", task.call_magic},
                       {"function_hash", std::to_string(task.function_hash)},
                       {"loops", formats::printable(task.loop_info())},
                       {"operand", operand.flag()},
                       {"raw_magic", task.raw_magic},
                       {"offsets", to_string(task.offsets)},
                       {"file", formats::printable(operand.file)},
                       {"reference", formats::printable(check.file)}}};
}

void blame_task(const DumpedTask& task, Report& report) {
  const TaskOperand& output = *task.first_wrong(false);
  const std::int64_t unknown = task.count_inputs(std::not_fn(agrees)), agreeing = task.count_inputs(agrees);
  Finding finding = wrong_operand(output, report);
  finding.confirmed = unknown == 0 && agreeing > 0;
  finding.message = fmt::format("{} is the first whose {}", task_words(output),
                                finding.confirmed ? "inputs agree and whose output does not"
                                                  : "output disagrees, and not all its inputs could be checked");
  if (finding.confirmed) {
    finding.experiment =
        fmt::format("against the verify data, its {} {}, and its {} fails", counted(agreeing, "dumped input"),
                    task.count_inputs(is_inexact) == 0 ? "had no error" : "passed", operand_words(output));
  }
  finding.fix =
      fmt::format("look at the code generated for the function with the hash {}", output.stored.task.function_hash);
  report.findings.push_back(std::move(finding));
}

void blame_input(const TaskOperand& input, Report& report) {
  Finding finding = wrong_operand(input, report);
  finding.message =
      fmt::format("{} is the first to read wrong data, and no dumped output before it is wrong", task_words(input));
  finding.fix =
      "check that the device and the verification had the same arguments, that this task waits for the one "
      "that writes this tensor, and that nothing else writes there";
  report.findings.push_back(std::move(finding));
}

/// Inputs that pass may still be off by a little that the task magnifies. So after the first fault, a task is blamed
/// only if its inputs are exact.
void blame_first(const std::vector<DumpedTask>& tasks, Report& report) {
  for (const DumpedTask& task : tasks) {
    const TaskOperand* input = task.first_wrong(true);
    if (input != nullptr && report.findings.empty()) blame_input(*input, report);
    if (input != nullptr || task.first_wrong(false) == nullptr) continue;
    if (report.findings.empty() || (task.count_inputs(is_inexact) == 0 && task.count_inputs(agrees) > 0))
      return blame_task(task, report);
  }
}

std::string merge_words(const dumps::Merge& merge) {
  const std::int32_t magic = merge.shards[0]->stored.task.raw_magic;
  return merge.name.empty() ? fmt::format("raw tensor {}", magic) : merge.name;
}

Finding hole_note(const dumps::Merge& merge) {
  const formats::TaskDump& task = merge.shards[0]->stored.task;
  return {.cause = Cause::unwritten_output,
          .message = fmt::format("{} has a hole: no shard covers {}", merge.name, counted(merge.holes, "element")),
          .seen = fmt::format("the first is {} of {}. The file has zeros there", to_string(merge.first_hole),
                              to_string(task.raw_shape)),
          .fix =
              "see whether a task should have written them; the device also leaves an operand of over 2 MiB out of its "
              "dump",
          .evidence = {{"raw_magic", task.raw_magic}, {"holes", merge.holes}, {"first", to_string(merge.first_hole)}}};
}

Finding conflict_note(const dumps::Merge& merge) {
  const dumps::Conflict& conflict = *merge.first_conflict;
  return {.cause = Cause::core_overlap,
          .message = fmt::format("shards of {} overlap and conflict in {}", merge_words(merge),
                                 counted(merge.conflicting, "element")),
          .seen = fmt::format("{} and then {} wrote different values to {}, and no task read it in between",
                              task_words(*conflict.earlier), task_words(*conflict.later), to_string(conflict.index)),
          .fix = "check their offsets, unless they add atomically or the kernel was launched again",
          .evidence = {{"raw_magic", conflict.later->stored.task.raw_magic},
                       {"conflicts", merge.conflicting},
                       {"first", to_string(conflict.index)},
                       {"earlier_task", conflict.earlier->stored.task.task_id},
                       {"later_task", conflict.later->stored.task.task_id}}};
}

/// Gives what the summary says of them.
std::string note_merges(const std::vector<dumps::Merge>& merges, Report& report) {
  std::int64_t holed = 0, conflicting = 0;
  for (const dumps::Merge& merge : merges) {
    if (merge.holes > 0 && !merge.name.empty() && ++holed <= kMostMergeNotes) report.notes.push_back(hole_note(merge));
    if (merge.first_conflict && ++conflicting <= kMostMergeNotes) report.notes.push_back(conflict_note(merge));
  }
  std::string words = holed > 0 ? fmt::format(" There are holes in {}.", counted(holed, "raw tensor")) : "";
  return conflicting > 0 ? words + fmt::format(" Shards conflict in {}.", counted(conflicting, "raw tensor")) : words;
}

void judge_parsed(const dumps::Parsed& parsed, Report& report) {
  std::int64_t failed = 0, passed = 0, open_outputs = 0;
  const TaskOperand* first_open = nullptr;
  for (const TaskOperand& operand : parsed.operands) {
    if (!operand.check.unreadable.empty()) report.obstacles.push_back({"unreadable", operand.check.unreadable});
    failed += operand.check.failed() ? 1 : 0;
    passed += agrees(operand.check) ? 1 : 0;
    if (operand.check.result != dumps::Check::Result::not_compared) continue;
    open_outputs += operand.stored.is_input ? 0 : 1;
    if (first_open == nullptr) first_open = &operand;
  }
  const std::int64_t open = std::ssize(parsed.operands) - failed - passed;
  report.summary += fmt::format(" Of those, {} PASS, {} FAIL and {} are NO_CMP.", passed, failed, open);
  if (first_open != nullptr) {
    report.assumptions.push_back(fmt::format("nothing is known of {} marked NO_CMP. The first is {} of {}: {}",
                                             counted(open, "operand"), operand_words(*first_open),
                                             task_words(*first_open), first_open->check.reason));
  }
  if (open_outputs > 0 || passed == 0) report.verdict = Verdict::inconclusive;
  blame_first(tasks_of(parsed.operands), report);
  for (const dumps::Merge& merge : parsed.merges) {
    if (!merge.check.unreadable.empty()) report.obstacles.push_back({"unreadable", merge.check.unreadable});
    if (!merge.check.failed() || failed > 0) continue;
    // The Tensor Graph numbers its tensors before the passes, and a dump need not show an atomic sum's last value.
    report.obstacles.push_back({"unverified", fmt::format("no task fails, but {} disagrees with the Tensor Graph: {}",
                                                          merge.name, merge.check.reason)});
  }
  if (report.findings.empty()) return;
  report.verdict = Verdict::bug;
  report.summary = fmt::format("On the device, {}. {}", report.findings[0].message, report.summary);
}

}  // namespace

Report parse_report(const std::string& path, const dumps::ParseOptions& options) {
  const dumps::Parsed parsed = dumps::parse_task_dumps(path, options);
  Report report{.verdict = Verdict::pass,
                .summary = fmt::format("{} {}.", options.writes ? "Extracted" : "Read",
                                       counted(std::ssize(parsed.operands), "operand"))};
  for (const dumps::Skipped& skipped : parsed.skipped) report.obstacles.push_back({"unreadable", skipped.sentence()});
  if (parsed.reference) judge_parsed(parsed, report);
  const auto merged =
      std::ranges::count_if(parsed.merges, [](const dumps::Merge& merge) { return !merge.name.empty(); });
  if (merged > 0) report.summary += fmt::format(" Merged {}.", counted(merged, "raw tensor"));
  report.summary += note_merges(parsed.merges, report);
  if (!parsed.skipped.empty())
    report.summary += fmt::format(" Skipped {}.", counted(std::ssize(parsed.skipped), "file"));
  if (options.writes) report.summary += fmt::format(" The table is {}", formats::printable(parsed.table));
  if (report.verdict == Verdict::pass && !report.obstacles.empty()) report.verdict = Verdict::inconclusive;
  return report;
}

}  // namespace tileprobe
