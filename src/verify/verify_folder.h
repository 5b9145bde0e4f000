#pragma once

// The verify_* folder. Its tables and logs serve every phase; each phase has a subfolder for its data.

#include <functional>
#include <optional>
#include <string>

#include "verify/pass_rule.h"
#include "verify/staged_folder.h"
#include "verify/table.h"

namespace tileprobe::verify {

/// Takes one line for the terminal, without its end.
using Printer = std::function<void(const std::string&)>;

/// The graph at one stage of its compilation.
struct Phase {
  std::string name;      ///< "tensor_graph"
  std::string function;  ///< "TENSOR_softmax"

  /// What the log calls it.
  [[nodiscard]] std::string key() const {
    return name.starts_with("Pass_") ? "function_" + function + '_' + name : name;
  }
};

/// A tensor that has been saved, or could have been.
struct SavedTensor {
  std::string phase;
  std::string file;
  std::int64_t timestamp = 0;
};

/// One tensor held against its reference.
struct ComparedTensor {
  std::size_t index = 0;  ///< Among the tensors that its phase gives.
  std::size_t of = 0;
  std::string role;  ///< "a2" for argument 2.
  std::string symbol;
  std::size_t magic = 0;
  DType dtype = DType::f32;
  Shape shape;
  SavedTensor reference;
  SavedTensor result;
  std::optional<bool> passed;  ///< Where something other than the pass rule decides.
};

class VerifyFolder {
 public:
  /// It is `path` in `root`. `echo` gets each line of the log, if it is not empty.
  VerifyFolder(StagedFolder& root, std::filesystem::path path, Printer echo);

  void open(const Phase& phase) { root_.make_folder(path_ / phase.name); }
  /// Writes STEM~TIMESTAMP.data, or STEM.data. An empty tensor gets no file.
  SavedTensor save(const Phase& phase, const std::string& stem, const Tensor& tensor, bool is_stamped = true);
  /// The same for a tensor that has been saved before. The two files share their bytes where the disk allows.
  SavedTensor save_again(const Phase& phase, const std::string& stem, const Tensor& tensor, const SavedTensor& earlier);
  void write(const std::filesystem::path& file, std::string_view content) { root_.write(path_ / file, content); }
  /// Adds a row to the table of data files.
  void list(const SavedTensor& saved, Cells cells);

  void log(std::string_view event);
  void report_skipped(const Phase& phase, std::size_t index, std::size_t of);
  void report(const Phase& phase, const ComparedTensor& compared, const ErrorTolerance& tolerance,
              const Judgement& judgement);
  /// Says which node of a phase is the first to be wrong.
  void report_culprit(const Phase& phase, std::string_view text);
  /// The phase did not run to its end.
  void report_exception(const Phase& phase, std::string_view reason);

  /// Writes the tables and the logs.
  void close();

 private:
  void log(std::string_view level, std::string_view text);

  StagedFolder& root_;
  std::filesystem::path path_;
  Printer echo_;
  Table data_files_;
  Table results_;
  std::string log_;
  std::string details_;
};

}  // namespace tileprobe::verify
