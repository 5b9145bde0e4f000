#include "driver/pl_dumps/bisect_dumps.h"

#include <chrono>
#include <cmath>
#include <map>

#include "bisect/difference.h"
#include "bisect/run.h"
#include "bisect/tiles/runner.h"
#include "device/graph_launch.h"
#include "device/task_races.h"
#include "driver/pl_dumps/alongside.h"
#include "driver/pl_dumps/dump_finding.h"
#include "driver/pl_dumps/launch.h"
#include "driver/pl_dumps/listing.h"
#include "formats/wording.h"
#include "machine/memory.h"
#include "passes/legalize_tile_cast.h"

namespace tileprobe::driver {
namespace {

using GraphPointer = std::shared_ptr<const ir::Graph>;
using Translated = std::variant<std::shared_ptr<ir::Graph>, DumpFlaw>;
using Clock = std::chrono::steady_clock;

constexpr auto kLeastPatience = std::chrono::seconds(20);
constexpr int kMostSlowdown = 200;

std::string worded(const Dump& dump) {
  const std::string line = dump.flaw->line > 0 ? fmt::format(":{}", dump.flaw->line) : "";
  return fmt::format("{}.py{}: {}", dump.stem, line, dump.flaw->message);
}

bool reads_alike(const Dump& a, const Dump& b) {
  return !a.flaw && a.text == b.text && a.has_moves == b.has_moves && a.has_addresses == b.has_addresses;
}

/// Empty if the platform has no chain for one of them.
std::optional<ir::Graph> with_chains(const ir::Graph& graph, const Chip& chip) {
  try {
    return passes::legalize_tile_cast(graph, chip);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// A cast means the chain that the platform takes for it, in every stage. That is the platform on which the last needs
/// no more chains.
void legalize_casts(std::vector<bisect::Stage>& stages) {
  const auto last = std::find_if(stages.rbegin(), stages.rend(), [](const auto& stage) { return stage.graph; });
  if (last == stages.rend()) return;
  for (const Chip& chip : {find_chip(""), find_chip("Ascend950")}) {
    const std::optional<ir::Graph> final = with_chains(*last->graph, chip);
    if (!final || final->values.size() != last->graph->values.size()) continue;
    GraphPointer given, chained;
    for (bisect::Stage& stage : stages) {
      if (stage.graph && stage.graph != given) {
        std::optional<ir::Graph> made = with_chains(*(given = stage.graph), chip);
        chained = made ? std::make_shared<ir::Graph>(std::move(*made)) : given;
      }
      if (stage.graph) stage.graph = chained;
    }
    return;
  }
}

/// A pass may leave a loop that never ends. The source tells how long a run can take.
bisect::Runner with_patience(bisect::Runner runner, Clock::duration source_time) {
  const Clock::duration patience = kLeastPatience + kMostSlowdown * source_time;
  return [runner = std::move(runner), patience](const ir::Graph& graph, std::span<const ir::Argument> arguments,
                                                const ir::RunOptions& given) {
    ir::RunOptions options = given;
    options.may_go_on = [&given, end = Clock::now() + patience] {
      return (!given.may_go_on || given.may_go_on()) && Clock::now() < end;
    };
    return runner(graph, arguments, options);
  };
}

bool has_while(const ir::Graph& graph) {
  bool found = false;
  ir::walk(graph.body, [&](const ir::Node& node) { found |= node.attributes.has("while"); });
  return found;
}

/// How little a run of the source says about the passes: 0 if it is as good as any.
struct Weakness {
  double share = 0;
  std::string reason;
  bool is_endless = false;
};

Weakness weakness_of(const bisect::Run& run, std::span<const Tensor> inputs) {
  if (!run.obstacle.empty()) return {1, run.obstacle, run.trace.ending == LaunchEnd::out_of_time};
  std::int64_t written = 0, finite = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (bisect::same_bytes(inputs[i], run.arguments[i])) continue;
    const Tensor sides[] = {inputs[i], run.arguments[i]};
    bisect::for_each_sound(sides, {}, [&](std::int64_t, std::span<const double> values) {
      if (values[0] == values[1]) return;
      ++written;
      finite += std::isfinite(values[1]) ? 1 : 0;
    });
  }
  if (finite == 0) return {1, written == 0 ? "it changes none of its tensors" : "none of its results is finite"};
  if (const Fault* fault = bisect::new_fault(run.trace, {})) return {0.5, fault->wording.message};
  if (finite == written) return {};
  return {0.5 * static_cast<double>(written - finite) / static_cast<double>(written),
          fmt::format("{} of its {} results are not finite", written - finite, written)};
}

struct Tryout {
  bisect::Runner runner;
  Weakness weakness{1, "it cannot be translated"};
  std::vector<bisect::EarlyRun> runs;
};

/// Runs the source, and then the last stage: between them, the two make most products that the others need. Either
/// may be null.
Tryout try_out(const DumpLaunch& launch, const GraphPointer& source, const GraphPointer& last,
               const MayGoOn& may_go_on) {
  const bisect::Runner runner = bisect::tile_runner(launch.tensors, watch_task_races);
  Tryout tryout{with_patience(runner, {})};
  if (!source) return tryout;
  const bisect::Placement inputs(launch.tensors);
  const ir::RunOptions options{.garbage = poison_word(0), .tracks = false, .may_go_on = may_go_on};
  const bool may_spin = !launch.assumptions.empty() && has_while(*source);
  const Clock::time_point start = Clock::now();
  tryout.runs.push_back({source, bisect::run_on_copies(*source, may_spin ? tryout.runner : runner, inputs, options)});
  tryout.runner = with_patience(runner, Clock::now() - start);
  tryout.weakness = weakness_of(tryout.runs.front().run, launch.tensors);
  if (last && last != source && tryout.weakness.share == 0)
    tryout.runs.push_back({last, bisect::run_on_copies(*last, tryout.runner, inputs, options)});
  return tryout;
}

class DumpBisection {
 public:
  DumpBisection(const std::filesystem::path& folder, const DumpReader& reader)
      : dumps_(read_dumps(folder)), reader_(reader) {}

  void add_to(Report& report, GivenInputs& given) {
    std::vector<bisect::Outcome> outcomes(dumps_.size(), {.result = bisect::Result::not_run});
    if (find_signature()) {
      choose_launch(given);
      if (weakness_.is_endless) {
        refuse("the source of `{}` does not end on generated inputs; give its own with --inputs ({}:{})",
               signature_.entry, formats::printable(first_->path), signature_.line);
      }
      outcomes =
          bisect::bisect(stages(), launch_.tensors,
                         {.garbage = poison_word(0), .may_go_on = device_may_go_on, .is_strict = true}, early_runs_);
    }
    for (std::size_t i = 0; i < dumps_.size(); ++i) add_stage(report, outcomes, i);
    for (std::string& sentence : launch_.assumptions) report.assumptions.push_back(std::move(sentence));
    if (weakness_.share == 0 || outcomes.front().result == bisect::Result::not_run) return;
    const std::string sentence =
        fmt::format("on these inputs the source of `{}` shows {} of the passes: {}", signature_.entry,
                    weakness_.share < 1 ? "less" : "nothing", weakness_.reason);
    if (weakness_.share < 1) return report.assumptions.push_back(sentence);
    report.obstacles.push_back({"unverified", sentence + "; give others with --inputs"});
  }

 private:
  /// From the first dump that has one.
  bool find_signature() {
    for (Dump& dump : dumps_) {
      if (dump.flaw) continue;
      auto found = reader_.signature(dump);
      if (auto* flaw = std::get_if<DumpFlaw>(&found)) {
        dump.flaw = std::move(*flaw);
        continue;
      }
      signature_ = std::get<DumpSignature>(std::move(found));
      first_ = &dump;
      return true;
    }
    return false;
  }

  /// Null if it has a flaw. The launches of one folder mostly have the same arguments.
  GraphPointer graph_of(const Dump& dump, const DumpLaunch& launch) {
    if (dump.flaw) return nullptr;
    const auto* graph = std::get_if<0>(&translation_of(dump, launch));
    return graph != nullptr ? *graph : nullptr;
  }

  const Translated& translation_of(const Dump& dump, const DumpLaunch& launch) {
    const Dump* original = &dump;
    while (original != dumps_.data() && reads_alike(original[-1], *original)) --original;
    const auto [known, is_new] = translations_.try_emplace({original, launch.arguments});
    if (is_new) known->second = reader_.translate(*original, launch.arguments);
    return known->second;
  }

  /// Inputs on which the source gives no numbers would let any pass agree.
  void choose_launch(GivenInputs& given) {
    for (int recipe = 0; recipe < kInputRecipes; ++recipe) {
      DumpLaunch launch = launch_for(signature_, first_->path, given, recipe);
      const GraphPointer source = graph_of(*first_, launch);
      const GraphPointer last = recipe == 0 ? graph_of(dumps_.back(), launch) : nullptr;
      Tryout tryout;
      alongside([&](const MayGoOn& may_go_on) { tryout = try_out(launch, source, last, may_go_on); },
                [&] {
                  if (recipe > 0) return;
                  for (const Dump& dump : dumps_) graph_of(dump, launch);
                },
                device_may_go_on);
      Weakness& weakness = tryout.weakness;
      const bool is_settled = weakness.share == 0 || weakness.is_endless || launch.assumptions.empty();
      if (recipe == 0 || weakness.share < weakness_.share) {
        launch_ = std::move(launch);
        runner_ = std::move(tryout.runner);
        early_runs_ = std::move(tryout.runs);
        weakness_ = std::move(weakness);
      }
      if (is_settled) return;
    }
  }

  std::vector<bisect::Stage> stages() {
    std::vector<bisect::Stage> all;
    for (Dump& dump : dumps_) {
      const GraphPointer graph = graph_of(dump, launch_);
      if (!graph && !dump.flaw) dump.flaw = std::get<DumpFlaw>(translation_of(dump, launch_));
      all.push_back({.name = dump.stem, .graph = graph, .obstacle = dump.flaw ? worded(dump) : "", .run = runner_});
    }
    legalize_casts(all);
    return all;
  }

  void add_stage(Report& report, std::span<const bisect::Outcome> outcomes, std::size_t stage) const {
    const Dump& dump = dumps_[stage];
    const bisect::Result result = outcomes[stage].result;
    const std::string detail = dump.flaw ? worded(dump) : outcomes[stage].detail;
    report.stages.push_back({signature_.entry, dump.stem, std::string(name(result)), detail});
    if (result == bisect::Result::wrong) report.findings.push_back(dump_finding(signature_, dumps_, outcomes, stage));
    if (result != bisect::Result::not_run && result != bisect::Result::undecided) return;
    // One cause usually stops a whole run of stages.
    const Dump* before = stage > 0 ? &dumps_[stage - 1] : nullptr;
    if (before != nullptr && outcomes[stage - 1].result == result &&
        (!dump.flaw || (before->flaw && dump.flaw->line > 0 && before->flaw->message == dump.flaw->message)))
      return;
    Obstacle& obstacle = report.obstacles.emplace_back(
        "unverified", dump.flaw ? detail : fmt::format("{}.py is not verified: {}", dump.stem, detail));
    if (dump.flaw && dump.flaw->line > 0) obstacle.location = {dump.path, dump.flaw->line};
  }

  std::vector<Dump> dumps_;
  const DumpReader& reader_;
  DumpSignature signature_;
  const Dump* first_ = nullptr;
  DumpLaunch launch_;
  bisect::Runner runner_;
  Weakness weakness_;
  std::vector<bisect::EarlyRun> early_runs_;
  std::map<std::pair<const Dump*, std::vector<DumpArgument>>, Translated> translations_;
};

}  // namespace

std::optional<Report> bisect_pl_dumps(const std::string& folder, GivenInputs& given, const DumpReader& reader) {
  const std::vector<std::filesystem::path> found = find_dump_folders(folder);
  if (found.empty()) return std::nullopt;
  Report report{.launches = std::ssize(found)};
  for (const std::filesystem::path& path : found) {
    const std::filesystem::path whole = std::filesystem::weakly_canonical(path);
    if (whole.filename() == "passes_dump") given.look_in(whole.parent_path());
    DumpBisection(path, reader).add_to(report, given);
  }
  if (report.obstacles.empty() || !given.sources().empty()) given.require_all_used();
  for (std::string& sentence : given.sources()) report.assumptions.push_back(std::move(sentence));

  report.verdict = !report.findings.empty()   ? Verdict::bug
                   : report.obstacles.empty() ? Verdict::pass
                                              : Verdict::inconclusive;
  if (report.verdict == Verdict::pass) {
    report.summary = fmt::format(
        "All {} stages compute the same on these inputs, so every pass agrees. If the device still gives a wrong "
        "result, the next step is device data: mark tensors with pl.dump_tag, run with enable_dump_args=1, and give "
        "that dump to `tileprobe debug --device-data`.",
        report.stages.size());
  } else if (report.verdict == Verdict::bug) {
    report.summary = "T" + report.findings.front().message.substr(1) + '.';
  } else {
    report.summary = "Not every stage is verified: " + report.obstacles.front().message + '.';
  }
  return report;
}

}  // namespace tileprobe::driver
