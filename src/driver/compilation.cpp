#include "driver/compilation.h"

#include <algorithm>

#include "bisect/same_graph.h"
#include "ir/forms/text.h"
#include "ir/well_formed.h"
#include "passes/does_not_fit.h"

namespace tileprobe::driver {
namespace {

using PassFunction = std::function<ir::Graph(ir::Graph, const Chip&)>;

/// The first node that holds a number keeps it. Its copies and new nodes get numbers that no stage has had.
class Magics {
 public:
  void renew(ir::Graph& graph) {
    std::vector<bool> is_taken(next_);
    ir::walk(graph.body, [&](ir::Node& node) {
      const auto* hint = std::get_if<ir::Expr>(node.attributes.find("magic"));
      const std::int64_t magic = hint != nullptr ? hint->constant().value_or(0) : 0;
      if (magic > 0 && magic < std::ssize(is_taken) && !is_taken[magic]) {
        is_taken[magic] = true;
      } else {
        node.attributes.set("magic", ir::Expr(next_++));
      }
    });
  }

 private:
  std::int64_t next_ = 1;
};

class Compiler {
 public:
  Compiler(const Chip& chip, std::span<const OwnPass> own, const Pipeline& pipeline)
      : done_{chip}, checking_(pipeline.checking) {
    add({.name = std::string(pipeline.first_stage)}, {});
    for (passes::Pass pass : pipeline.passes) {
      const passes::Settled settled = std::max(pass.settles, done_.stages.back().settled);
      add({std::move(pass.name), pass.level, settled, !pass.changes_rounding}, std::move(pass.run));
    }
    for (const OwnPass& pass : own) insert(pass);
  }

  Compilation run(const ir::Graph& captured, bool keeps_stages) {
    ir::Graph graph = captured;
    magics_.renew(graph);
    for (std::size_t i = 0; i < functions_.size(); ++i) {
      if (i > 0 && !advance(graph, i, captured, keeps_stages || i + 1 == functions_.size())) break;
      auto& kept = done_.stages[i].graph;
      if (!keeps_stages) continue;
      const auto& earlier = done_.stages[i > 0 ? i - 1 : 0].graph;
      kept = earlier && bisect::same_graph(*earlier, graph) ? earlier : std::make_shared<ir::Graph>(graph);
    }
    if (!keeps_stages && !done_.failure) done_.stages.back().graph = std::make_shared<ir::Graph>(std::move(graph));
    return std::move(done_);
  }

 private:
  void add(CompiledStage stage, PassFunction function) {
    done_.stages.push_back(std::move(stage));
    functions_.push_back(std::move(function));
  }

  /// Those that follow one of ours run in the order in which they were given.
  void insert(const OwnPass& pass) {
    auto& stages = done_.stages;
    const auto anchor = std::ranges::find(stages, pass.after, &CompiledStage::name);
    if (anchor == stages.end()) refuse("there is no pass `{}` for `{}` to follow", pass.after, pass.name);
    const auto at =
        anchor->own ? anchor + 1 : std::find_if(anchor + 1, stages.end(), [](const auto& each) { return !each.own; });
    functions_.insert(functions_.begin() + (at - stages.begin()),
                      [&pass](const ir::Graph& graph, const Chip&) { return pass.run(graph); });
    stages.insert(at, CompiledStage{pass.name, anchor->level, anchor->settled, pass.keeps_bits, pass.definition});
  }

  /// A check costs as much as a light pass, so only a graph that is kept gets one.
  bool advance(ir::Graph& graph, std::size_t stage, const ir::Graph& captured, bool is_kept) {
    const auto fail = [&](Failure::Kind kind, const char* message) { done_.failure = {kind, stage, message}; };
    try {
      graph = functions_[stage](std::move(graph), done_.chip);
      if (checking_ != Checking::none || done_.stages[stage].own) check(graph, captured, is_kept);
      magics_.renew(graph);
    } catch (const passes::DoesNotFit& error) {
      fail(Failure::Kind::does_not_fit, error.what());
    } catch (const InputError& error) {
      fail(Failure::Kind::limit, error.what());
    } catch (const std::logic_error& error) {
      fail(Failure::Kind::limit, error.what());
    } catch (const std::bad_optional_access& error) {
      fail(Failure::Kind::limit, error.what());
    }
    return !done_.failure;
  }

  void check(const ir::Graph& graph, const ir::Graph& captured, bool is_kept) const {
    if (const auto flaw = is_kept ? ir::find_flaw(graph) : std::nullopt)
      refuse("it leaves a malformed graph: {}", flaw->message);
    if (parameter_types(graph) != parameter_types(captured)) refuse("it changes the kernel's parameters");
    if (checking_ != Checking::roundtrip) return;
    const std::string text = ir::to_text(graph);
    if (ir::to_text(ir::from_text(text)) != text) refuse("it leaves a graph whose text reads back as another");
  }

  Compilation done_;
  Checking checking_;
  std::vector<PassFunction> functions_;
  Magics magics_;
};

/// The first of the user's passes from whose graph ours alone fail. Empty if they fail on the captured graph too.
std::optional<std::size_t> own_pass_at_fault(const Compilation& failed, std::span<const passes::Pass> pipeline) {
  const std::size_t stage = failed.failure->stage;
  for (std::size_t i = 0; i < stage; ++i) {
    if (i > 0 && !failed.stages[i].own) continue;
    ir::Graph graph = *failed.stages[i].graph;
    std::size_t ours =
        std::ranges::count_if(std::span(failed.stages).first(i + 1), [](const auto& each) { return !each.own; }) - 1;
    try {
      for (std::size_t later = i + 1; later <= stage; ++later) {
        if (failed.stages[later].own) continue;
        graph = pipeline[ours++].run(std::move(graph), failed.chip);
        ir::require_well_formed(graph);
      }
    } catch (const std::exception&) {
      return i == 0 ? std::nullopt : std::optional(i);
    }
  }
  return failed.own_pass_before(stage);
}

void assign_blame(Compilation& failed, std::span<const passes::Pass> pipeline) {
  Failure& failure = *failed.failure;
  const std::string& name = failed.stages[failure.stage].name;
  if (failed.stages[failure.stage].own) {
    failure.kind = Failure::Kind::own_pass;
    failure.message = fmt::format("the pass {} fails: {}", name, failure.message);
  } else if (const auto own =
                 failed.own_pass_before(failure.stage) ? own_pass_at_fault(failed, pipeline) : std::nullopt) {
    failure = {
        Failure::Kind::own_pass, *own,
        fmt::format("the pass {} leaves a graph that {} refuses: {}", failed.stages[*own].name, name, failure.message)};
  } else if (failure.kind == Failure::Kind::limit) {
    failure.message = fmt::format("{} cannot compile it: {}", name, failure.message);
  }
}

}  // namespace

std::string Compilation::folder_name(std::size_t stage) const {
  return stage == 0 ? stages[0].name : fmt::format("Pass_{:02}_{}", stage - 1, stages[stage].name);
}

std::optional<std::size_t> Compilation::own_pass_before(std::size_t stage) const {
  while (stage > 0 && !stages[stage].own) --stage;
  return stage > 0 ? std::optional(stage) : std::nullopt;
}

std::vector<ir::Type> parameter_types(const ir::Graph& graph) {
  std::vector<ir::Type> types;
  for (const ir::Value parameter : graph.parameters) types.push_back(graph.type(parameter));
  return types;
}

Compilation compile(const ir::Graph& captured, const Chip& chip, std::span<const OwnPass> own, bool keeps_stages,
                    const Pipeline& pipeline) {
  Compilation compilation = Compiler(chip, own, pipeline).run(captured, keeps_stages || !own.empty());
  if (!compilation.failure) return compilation;
  const std::size_t first_missing = compilation.failure->stage;
  assign_blame(compilation, pipeline.passes);
  for (CompiledStage& stage : std::span(compilation.stages).subspan(first_missing))
    stage.obstacle = compilation.failure->message;
  return compilation;
}

}  // namespace tileprobe::driver
