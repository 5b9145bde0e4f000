#pragma once

// Writes the args dump of one launch. The translator lists a task's arguments at its start and at its end:
//
//     save %memory, argument=1, stage=before, shape=[4, 8], strides=[64, 1], start=%i * 256, declared=In, marked=1
//
// One without `shape` is a scalar.

#include <map>

#include "formats/pl/args_dump.h"
#include "ir/run/interpreter.h"

namespace tileprobe::driver {

class ArgsRecorder : public ir::Observer {
 public:
  /// Level 1 records the marked arguments, 2 all, and 3 all with payloads only for the marked.
  ArgsRecorder(const std::filesystem::path& folder, int level) : writer_(folder, level), level_(level) {}

  void entered(ir::Step& step) override;
  void executed(ir::Step& step) override;

  /// Puts the files in place, and gives the name of each `func_id`.
  std::vector<std::string> finish();

 private:
  struct Kernel {
    std::int64_t id = 0;
    std::map<const ir::Node*, formats::DumpedArg::Role> roles;
  };

  Kernel describe(const ir::Node& task, const ir::Graph& graph);

  formats::ArgsDumpWriter writer_;
  int level_;
  std::vector<ir::Value> owners_;
  std::vector<std::string> names_;
  std::map<std::pair<std::string, Site>, std::int64_t> ids_;
  std::map<const ir::Node*, Kernel> kernels_;
  const Kernel* running_ = nullptr;
  std::uint64_t tasks_ = 0;
};

}  // namespace tileprobe::driver
