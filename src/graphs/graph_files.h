#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "passes/pipeline.h"

namespace tileprobe::graphs {

class Names;
class Stage;
struct Part;

/// Writes the files of `compile_debug_mode=1`: a folder `Pass_NN_NAME` for each pass, and program.json.
class GraphFiles {
 public:
  /// Takes a path within the output folder. Through a `verify::StagedFolder`, the files appear whole or not at all.
  using Write = std::function<void(const std::string& path, std::string_view content)>;

  /// Past this, a pass's folder gets only its logs, which say so.
  static constexpr std::size_t kMostGiB = 2;

  /// Only the passes in `wanted` get a folder; all do if it is empty.
  GraphFiles(const ir::Graph& captured, Write write, std::vector<std::string> wanted = {});
  ~GraphFiles();

  /// Tell it of every pass, in order, with the well-formed graph that the pass left.
  void add_pass(std::size_t number, const passes::Pass& pass, const ir::Graph& after);
  /// Instead, for a pass that left none: its folder gets the `Before_` files, and the cause in its logs.
  void add_failed_pass(std::size_t number, const passes::Pass& pass, std::string_view cause);

  /// program.json, for the last graph.
  void add_program();

 private:
  void write_folder(std::size_t number, const std::string& pass_name, Stage* after, std::string_view ending);
  void write_body(const std::string& stem, Stage& stage, const Part& body);

  Write write_;
  std::vector<std::string> wanted_;
  std::unique_ptr<Names> names_;
  std::shared_ptr<Stage> latest_, before_calls_;
  std::size_t bytes_ = 0;
};

}  // namespace tileprobe::graphs
