#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "dumps/parse/shards.h"

namespace tileprobe::dumps {

/// Finds what the interpreter had in the place of each dumped tensor, and judges the two by upstream's rule.
class Matcher {
 public:
  /// Both must outlive it, and the checks that it gives.
  Matcher(const VerifyTable& table, const std::vector<TaskOperand>& operands);

  /// May be called on several threads. `number` is the operand's place among them.
  [[nodiscard]] Check check(std::size_t number) const;
  [[nodiscard]] Check check(const Merge& merge, MergedTensor tensor) const;

 private:
  using Loops = std::map<std::string, std::int64_t>;

  static Loops loops_of(const VerifyRow& row);
  static Loops loops_of(const formats::TaskDump& task);
  [[nodiscard]] std::string key(std::int64_t call, std::int64_t raw, bool is_input, const Shape& offsets,
                                const Loops& loops) const;
  [[nodiscard]] Check check(const TaskOperand& operand, const VerifyRow& row) const;

  const VerifyTable& table_;
  const std::vector<TaskOperand>& operands_;
  std::map<std::int64_t, std::set<std::string>> shared_loops_;  ///< By call: the indices that both sides record.
  std::unordered_map<std::string, std::vector<const VerifyRow*>> copies_;
  std::unordered_map<std::string_view, const VerifyRow*> by_file_;
  std::unordered_map<std::int64_t, std::vector<const VerifyRow*>> raw_tensors_;  ///< Of the Tensor Graph.
  std::vector<std::pair<std::string, std::size_t>> places_;  ///< Each operand's key, and how many had it before.
};

}  // namespace tileprobe::dumps
