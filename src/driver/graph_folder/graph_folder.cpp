#include "driver/graph_folder/graph_folder.h"

#include <algorithm>

#include "driver/graph_folder/body_check.h"
#include "driver/pass_check.h"
#include "formats/wording.h"
#include "graphs/reading/settings.h"

namespace tileprobe::driver {
namespace {

/// It only calls the kernel.
constexpr std::string_view kProgramEntry = "PROGRAM_ENTRY";

void assume(Report& report, const std::string& sentence) {
  if (std::ranges::count(report.assumptions, sentence) == 0) report.assumptions.push_back(sentence);
}

/// By the magic that ends each name, which is the order of the user's text.
std::vector<std::string> body_names(const graphs::model::KernelFolder& kernel) {
  std::set<std::tuple<std::size_t, std::string, std::string>> sorted;
  for (const graphs::model::PassFolder& pass : kernel.passes) {
    for (const auto& [name, sides] : pass.bodies) {
      const std::string magic = name.substr(name.rfind('_') + 1);
      if (name != kProgramEntry) sorted.emplace(magic.size(), magic, name);
    }
  }
  std::vector<std::string> names;
  for (const auto& [digits, magic, name] : sorted) names.push_back(name);
  return names;
}

std::optional<graphs::model::File> read_program(const graphs::model::KernelFolder& kernel, Report& report) {
  try {
    if (kernel.program) return graphs::model::read_graph_file(*kernel.program);
  } catch (const InputError& error) {
    report.obstacles.push_back({"unreadable", error.what()});
  }
  return std::nullopt;
}

void note_gaps(const graphs::model::KernelFolder& kernel, Report& report) {
  for (std::size_t i = 1; i < kernel.passes.size(); ++i) {
    const graphs::model::PassFolder &earlier = kernel.passes[i - 1], &later = kernel.passes[i];
    if (later.number - 1 > earlier.number) {
      assume(report, formats::printable(
                         fmt::format("the passes between {} and {} have no dumps, and are checked only as a whole",
                                     earlier.path.filename().native(), later.path.filename().native())));
    }
  }
}

void check_kernel(const graphs::model::KernelFolder& kernel, GivenInputs& given, Report& report) {
  const std::optional<graphs::model::File> program = read_program(kernel, report);
  note_gaps(kernel, report);
  const bool is_ours = is_own(kernel);
  if (is_ours) assume(report, std::string(kNotTheVendors));
  if (!is_ours && !kernel.program) assume(report, "there is no program.json, so the ranges of the loops are guessed");
  const graphs::model::Function* entry = program ? graphs::reading::entry_of(*program) : nullptr;
  for (const std::string& name :
       is_ours ? std::vector<std::string>{entry != nullptr ? entry->name : "kernel"} : body_names(kernel)) {
    const Body body = (is_ours ? read_own_kernel : read_body)(kernel, name);
    const TrialPlan plan = plan_trials(body, program ? &*program : nullptr, given);
    check_body(body, plan, report);
    std::vector<std::string> settings;
    for (const BodyTrial& trial : plan.trials) settings.push_back(trial.description);
    settings.erase(std::ranges::unique(settings).begin(), settings.end());
    std::string all;
    for (const std::string& each : settings) all.append(all.empty() ? "" : "; ") += each;
    if (!all.empty()) assume(report, fmt::format("`{}` ran with {}", formats::printable(name), all));
  }
}

}  // namespace

std::optional<Report> bisect_graph_files(const std::string& folder, GivenInputs& given) {
  const std::vector<graphs::model::KernelFolder> kernels = graphs::model::find_kernel_folders(folder);
  Report report{.launches = std::ssize(kernels)};
  for (const graphs::model::KernelFolder& kernel : kernels) {
    const std::size_t first = report.stages.size();
    check_kernel(kernel, given, report);
    // The bodies of different kernels often have one name.
    for (std::size_t i = first; i < report.stages.size() && kernels.size() > 1; ++i)
      report.stages[i].kernel = kernel.path.filename() / report.stages[i].kernel;
  }
  if (report.stages.empty()) return std::nullopt;
  if (report.obstacles.empty()) given.require_all_used();
  for (const std::string& source : given.sources()) assume(report, source);
  assume(report, "inputs that have no file are generated");
  assume(report, "operations run one after another, so flags, barriers and the order of tasks are not checked");
  give_verdict(report);
  return report;
}

}  // namespace tileprobe::driver
