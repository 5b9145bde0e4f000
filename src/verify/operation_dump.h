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

  OperationDump(VerifyFolder& folder, Phase phase) : folder_(folder), phase_(std::move(phase)) {}

  void executed(ir::Step& step) override;
  void iterating(const ir::Node& loop, std::int64_t index) override;
  void left(const ir::Node& loop) override;

 private:
  struct Iteration {
    const ir::Node* loop;
    std::int64_t index;
  };

  void save(ir::Step& step, ir::Value value, std::size_t output);
  [[nodiscard]] bool has_room_for(const Tensor& tensor);
  [[nodiscard]] Cells operand_cells(const ir::Step& step) const;
  [[nodiscard]] std::string loop_info(const ir::Graph& graph) const;

  VerifyFolder& folder_;
  Phase phase_;
  std::vector<Iteration> loops_;
  std::unordered_map<const ir::Node*, std::size_t> numbers_;  // In the order of the text.
  std::unordered_map<ir::Value, std::string> latest_files_;
  std::size_t files_ = 0;
  std::size_t bytes_ = 0;
  bool is_full_ = false;
};

}  // namespace tileprobe::verify
