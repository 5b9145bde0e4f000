#pragma once

// Runs the stages of a compilation on the same inputs, and finds the first that computes something else, and the node
// at which it does. It knows no language and no compiler: a stage is a graph, and a way to run it.

#include <memory>
#include <optional>

#include "ir/run/interpreter.h"

namespace tileprobe::bisect {

/// As `ir::interpret`. It tells the observers of loops, calls and executed nodes, and may be called on any thread.
using Runner = std::function<Trace(const ir::Graph&, std::span<const ir::Argument>, const ir::RunOptions&)>;

/// What a pass left. The first stage is the program before any pass.
struct Stage {
  std::string name;
  std::shared_ptr<const ir::Graph> graph;  ///< Well formed, with the parameters of the first. Null with an obstacle.
  std::string obstacle;                    ///< Why it cannot be run.
  Runner run;                              ///< Empty for the interpreter.
  int manner = 0;                          ///< Tells runners apart. An equal graph in an equal manner is not run again.
  bool keeps_bits = false;                 ///< The pass promises not even to round differently, but for atomic order.
  bool is_wanted = true;                   ///< Otherwise it is run only to narrow a difference down.
};

enum class Result : std::uint8_t {
  reference,    ///< The first stage that runs.
  unchanged,    ///< The graph of the stage before.
  same,         ///< The same values, but for garbage.
  rounding,     ///< Other values, which fp64 shows to be as right.
  wrong,        ///< The pass changed the meaning.
  still_wrong,  ///< An earlier pass did.
  undecided,    ///< It differs, and nothing shows whose fault that is.
  not_run,
  skipped,  ///< Not wanted, and not needed.
};

/// "same", "still wrong"
std::string_view name(Result result);
inline bool agrees(Result result) { return result <= Result::rounding; }

/// Of one argument after two runs.
struct Difference {
  std::size_t argument = 0;
  std::int64_t count = 0;
  std::int64_t worst = 0;  ///< The row-major index of the element that differs most.
  double before = 0;
  double after = 0;
};

/// A node, as a report shows it.
struct NamedNode {
  std::size_t index = 0;  ///< In the order of its graph's text.
  std::string operation;
  std::optional<std::int64_t> magic;
  std::string text;  ///< Its line of the text form.
  std::vector<Location> lines;
  std::string role;  ///< What it does, as a predicate.
};

struct Culprit {
  NamedNode node;
  bool is_missing = false;  ///< The node is of the stage before, and the wrong stage lacks it.
  std::string moment;       ///< "i=2, call 7"
  std::vector<std::string> inputs;
  std::vector<NamedNode> related;
  std::vector<Location> sources;  ///< Where its inputs were made.
  std::string check;              ///< The code of the check that saw it, if one did.
};

struct Outcome {
  Result result = Result::skipped;
  std::size_t against = 0;  ///< The last stage before it that ran and was not wrong.
  std::string detail;
  std::vector<Tensor> arguments;  ///< After its run. Stages with equal bytes share their memory.
  std::vector<Difference> differences;
  std::optional<Culprit> culprit;  ///< For a wrong stage, unless the search fails.
};

struct Options {
  std::uint32_t garbage = 0;        ///< What undefined memory holds.
  std::function<bool()> may_go_on;  ///< As in `ir::RunOptions`. Only the calling thread calls it.
  /// The passes work on real numbers: in fp64 a stage gives what the one before does, unless it approximates `sin` or
  /// `cos`, and each cast keeps its round mode.
  bool is_strict = false;
};

/// An outcome for each stage. `inputs` are the arguments before a run: row-major, perhaps overlapping, and left as they
/// are. Nodes are matched by what they compute and by their lines; an integer hint `magic` helps where there is one.
std::vector<Outcome> bisect(std::span<const Stage> stages, std::span<const Tensor> inputs, const Options& options);

}  // namespace tileprobe::bisect
