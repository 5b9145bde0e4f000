#pragma once

// `tileprobe dump parse`: extracts the .tdump files of a run, merges their shards, and holds them against a verify
// folder.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dumps/catalog.h"
#include "dumps/pypto/verify_table.h"
#include "formats/pypto/tdump.h"
#include "verify/pass_rule.h"

namespace tileprobe::dumps {

/// A dumped tensor, held against the interpreter's.
struct Check {
  enum class Result : std::uint8_t { not_asked, pass, fail, not_compared };

  Result result = Result::not_asked;
  std::string reason;              ///< A clause: why it fails or was not compared, or which part was.
  const VerifyRow* row = nullptr;  ///< Of the operation that it was matched to.
  std::string file;                ///< Of the reference.
  Shape shape;
  verify::ErrorTolerance tolerance;
  std::unique_ptr<verify::Judgement> judgement;
  std::string unreadable;  ///< A sentence, if a file could not be read.
  /// The common part of the dump and of its reference, in that order.
  std::function<std::pair<Tensor, Tensor>()> load;

  [[nodiscard]] bool failed() const { return result == Result::fail; }
};

struct TaskOperand {
  std::string file;
  std::size_t folder = 0;  ///< Numbers its folder. Each holds the tasks of one device.
  formats::StoredTaskDump stored;
  Check check;

  /// "o0"
  [[nodiscard]] std::string flag() const;
  /// The name of the file that it is extracted to.
  [[nodiscard]] std::string data_name() const;
  [[nodiscard]] Tensor load() const;
};

/// Two shards that give one element different values, though no task read the tensor in between.
struct Conflict {
  const TaskOperand* earlier = nullptr;
  const TaskOperand* later = nullptr;
  Shape index;
};

/// The output shards of one raw tensor.
struct Merge {
  std::vector<const TaskOperand*> shards;  ///< By time. The later wins where two overlap.
  std::string name;                        ///< Of its file; empty if all the shards lie at one offset.
  std::int64_t holes = 0;
  Shape first_hole;
  std::int64_t conflicting = 0;  ///< Those of them that nothing had read.
  std::optional<Conflict> first_conflict;
  Check check;
};

struct ParseOptions {
  std::optional<std::string> out;     ///< Otherwise the files go beside the dumps, and the table above them.
  std::optional<std::string> verify;  ///< A verify folder.
  bool writes = true;
};

/// Its parts point to one another, so it can be moved and not copied.
struct Parsed {
  std::vector<TaskOperand> operands;  ///< By time.
  std::vector<Merge> merges;
  std::vector<Skipped> skipped;
  std::unique_ptr<VerifyTable> reference;
  std::string table;  ///< The path of verify_task_result_cmp~TIMESTAMP.csv.
};

/// Refuses a path with no .tdump file, a verify folder that cannot be read, and a failure to write.
Parsed parse_task_dumps(const std::string& path, const ParseOptions& options);

}  // namespace tileprobe::dumps
