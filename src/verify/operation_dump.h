#pragma once

#include <unordered_map>

#include "ir/run/interpreter.h"
#include "verify/verify_folder.h"

namespace tileprobe::verify {

/// Saves what each executed operation gives, and lists it in the folder's table. Past a limit it says so and stops.
class OperationDump : public ir::Observer {
 public:
  static constexpr std::size_t kMaxFiles = 100'000;
  static constexpr std::size_t kMaxGiB = 16;

  /// The limits are shared equally with `sharers` - 1 other phases.
  OperationDump(VerifyFolder& folder, Phase phase, std::size_t sharers = 1)
      : folder_(folder),
        phase_(std::move(phase)),
        most_files_(kMaxFiles / sharers),
        most_bytes_((kMaxGiB << 30) / sharers) {}

  void executed(ir::Step& step) override;
  void iterating(const ir::Node& loop, std::int64_t index) override;
  void left(const ir::Node& loop) override;
  void calling(const ir::Node& call) override { call_ = &call; }

 private:
  struct Iteration {
    const ir::Node* loop;
    std::int64_t index;
  };

  void index(const ir::Graph& graph);
  /// The memory that an alias names, the operand of the call for an argument, and any other value itself.
  [[nodiscard]] ir::Value raw_of(ir::Value value) const;
  void save(ir::Step& step, ir::Value value, std::size_t output);
  [[nodiscard]] bool has_room_for(const Tensor& tensor);
  [[nodiscard]] Cells operand_cells(const ir::Step& step) const;
  [[nodiscard]] std::string loop_info(const ir::Graph& graph) const;

  VerifyFolder& folder_;
  Phase phase_;
  std::size_t most_files_;
  std::size_t most_bytes_;
  std::vector<Iteration> loops_;
  const ir::Node* call_ = nullptr;
  std::unordered_map<const ir::Node*, std::int64_t> numbers_;    // In the order of the text, as in the graph files.
  std::unordered_map<const ir::Node*, std::int64_t> functions_;  // The number of the one that a node lies in.
  std::unordered_map<ir::Value, const ir::Node*> other_names_;   // The `alias` or the `argument` that gives a value.
  std::unordered_map<ir::Value, std::string> latest_files_;
  std::size_t files_ = 0;
  std::size_t bytes_ = 0;
  bool is_full_ = false;
};

}  // namespace tileprobe::verify
