#pragma once

// Tensor Graph verification: watches one run of a kernel as it was captured, and holds its arguments against the
// user's goldens. Nothing of it is on the disk before `finish`.

#include <optional>

#include "verify/operation_dump.h"
#include "verify/probes.h"

namespace tileprobe::verify {

struct Options {
  bool saves_operations = false;
  std::string output;  ///< The kernel's output_*.
  std::string folder;  ///< The parent of verify_*. Empty for `output`.
  ErrorTolerance tolerance;
  PrintOptions printing;
  Printer print;
};

/// A golden for each argument; one that is absent is not compared.
using Goldens = std::vector<std::optional<Tensor>>;

/// Whether each argument passed; absent where there is no golden.
using Verdicts = std::vector<std::optional<bool>>;

/// The same verdicts as `Verification::compare`, with nothing written.
Verdicts judge_all(std::span<const Tensor> arguments, const Goldens& goldens, const ErrorTolerance& tolerance);

class Verification : public ir::Observer {
 public:
  /// Refuses a folder that cannot be written, and so before anything runs.
  Verification(std::shared_ptr<const ir::Graph> graph, const Options& options);

  [[nodiscard]] const ir::Graph& graph() const { return *graph_; }
  // For the verification of the passes, which shares the folder.
  VerifyFolder& folder() { return folder_; }
  [[nodiscard]] const ErrorTolerance& tolerance() const { return tolerance_; }
  [[nodiscard]] bool saves_operations() const { return dump_.has_value(); }

  void executed(ir::Step& step) override;
  void iterating(const ir::Node& loop, std::int64_t index) override;
  void left(const ir::Node& loop) override;

  /// After the run. Nothing is compared unless there are as many goldens as arguments.
  Verdicts compare(std::span<const Tensor> arguments, const Goldens& goldens);
  /// In place of `compare`, for a run that did not reach its end.
  void report_exception(std::string_view reason) { folder_.report_exception(phase_, reason); }
  void finish();
  /// Removes what has not been finished, as the destructor does.
  void discard();

 private:
  bool compare(std::size_t index, const Tensor& argument, const Tensor& golden);

  std::shared_ptr<const ir::Graph> graph_;
  ErrorTolerance tolerance_;
  Phase phase_;
  std::unique_ptr<StagedFolder> output_;  // Null if nothing goes into output_*.
  std::unique_ptr<StagedFolder> apart_;   // The verify folder, where the user gave it another parent.
  VerifyFolder folder_;
  Probes probes_;
  std::optional<OperationDump> dump_;
};

}  // namespace tileprobe::verify
