#pragma once

// Takes a captured graph through the pipeline.

#include <memory>
#include <optional>
#include <span>

#include "passes/pipeline.h"

namespace tileprobe::driver {

inline constexpr std::string_view kTensorGraph = "tensor_graph";

/// A user's pass. It refuses with an InputError.
struct OwnPass {
  std::string name;
  std::string after;  ///< One of ours, an earlier one of the user's, or `kTensorGraph`.
  std::function<ir::Graph(const ir::Graph&)> run;
  bool keeps_bits = false;
  Location definition;
};

/// What a pass left, or the captured graph.
struct CompiledStage {
  std::string name;
  passes::Level level = passes::Level::tensor;
  passes::Settled settled = passes::Settled::values;
  bool keeps_bits = false;
  std::optional<Location> own;  ///< Where the user defined it.
  /// Each node has a hint `magic` that no other has. Null if the pass was not reached, or the graph not kept.
  std::shared_ptr<const ir::Graph> graph;
  std::string obstacle;  ///< Why it was not reached.
};

struct Failure {
  enum class Kind : std::uint8_t { does_not_fit, limit, own_pass };
  Kind kind = Kind::limit;
  std::size_t stage = 0;  ///< The one to blame.
  std::string message;
};

struct Compilation {
  Chip chip;
  std::vector<CompiledStage> stages;  ///< The captured graph, and then every pass.
  std::optional<Failure> failure;

  /// "Pass_03_ExpandFunction", or `kTensorGraph`.
  [[nodiscard]] std::string folder_name(std::size_t stage) const;
  /// The last of the user's passes up to a stage.
  [[nodiscard]] std::optional<std::size_t> own_pass_before(std::size_t stage) const;
};

/// What is checked of the graph that each pass leaves.
enum class Checking : std::uint8_t {
  none,       ///< Only after a pass of the user's.
  basic,      ///< That it is well formed, and has the same parameters.
  roundtrip,  ///< Also that its text reads back as the same graph.
};

struct Pipeline {
  std::vector<passes::Pass> passes = passes::pipeline();
  std::string_view first_stage = kTensorGraph;
  Checking checking = Checking::basic;
};

std::vector<ir::Type> parameter_types(const ir::Graph& graph);

/// Without `keeps_stages`, only the last graph is kept. Refuses a pass that is to follow one that is not there.
Compilation compile(const ir::Graph& captured, const Chip& chip, std::span<const OwnPass> own, bool keeps_stages,
                    const Pipeline& pipeline = {});

}  // namespace tileprobe::driver
